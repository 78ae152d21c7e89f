import datetime
import sys
from unittest import mock

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from cropviewer.gui import dialogs
from tests.conftest import read_csv
from tests.cotton import DATES, cotton_trial
from tests.saving import save_workbook
from tests.window.driver import LEFT

UNCUT = "103", "106", "204", "207"


@pytest.fixture
def cotton(app, shared_folder, monkeypatch):
    trial = cotton_trial(shared_folder)
    monkeypatch.setattr("cropviewer.gui.background._LONG_JOB_NICENESS", 0)
    for name in ("torch", "open3d", "sklearn"):  # the window's own process must do without
        for module in [name, *(m for m in sys.modules if m.startswith(f"{name}."))]:
            monkeypatch.setitem(sys.modules, module, None)
    return trial


def click(app, button, path=None):
    assert button.isVisible() and button.isEnabled()
    with (
        mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(path), "")),
        mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(path)),
        mock.patch.object(dialogs, "choose_new_file", return_value=path),
    ):
        QTest.mouseClick(button, LEFT)
    app.settle()


def import_and_fit(app, cuts, folder, *more_rows):
    rows = [["Cotton trial, hand cuts"], [], ["Plot", "Harvest date", "Dry matter (t/ha)"]]
    rows += [[int(p), datetime.date.fromisoformat(d), g / 100] for (p, d), g in cuts.items()]
    biomass = app.window.models.biomass
    click(app, biomass.cuts.add, save_workbook(folder, [*rows, *more_rows]))
    dialog = app.window.files.tables.cuts.dialog
    assert QTest.qWaitForWindowExposed(dialog)
    click(app, dialog.confirm)
    app.activate()
    click(app, biomass.cuts.start)
    return biomass.standings


def wait_for_the_fit(app):
    app.wait(lambda: not app.window.models.biomass.fitter.activity)
    app.settle()


def test_from_a_workbook_of_cuts_to_exported_biomass(app, cotton, tmp_path):
    app.drop(*cotton.surveys(), cotton.layout)
    field, models, truth = app.window.field, app.window.models, cotton.truth()
    cuts = {key: grams for key, grams in cotton.truth("cut_g_m2").items() if key[0] not in UNCUT}
    app.open_tab(field.tables, "Cuts")
    click(app, field.cuts.others[0])
    app.type(app.tool.count, "4")
    click(app, app.tool.confirm, tmp_path / "next.csv")
    suggested = [row["plot_id"] for row in read_csv(tmp_path / "next.csv")]
    assert suggested == [plot.id for plot in app.tool.preview.plots] and len(suggested) == 4
    last = [grams for (_, date), grams in truth.items() if date == DATES[-1]]
    assert np.ptp([truth[plot, DATES[-1]] for plot in suggested]) > 0.6 * np.ptp(last)
    app.press("Esc")

    app.window.commands["fit_biomass"].trigger()
    assert "No biomass model is shipped" in models.card.toPlainText()
    assert not models.biomass.cuts.start.isEnabled()
    app.type(models.biomass.cuts.days, "3")
    view = import_and_fit(app, cuts, tmp_path, [999, datetime.date(2026, 4, 3), 9.5])
    wait_for_the_fit(app)
    assert "beats the date's mean" in view.verdict.text.text() and "is in use" in view.state.text()
    assert "line 40: The layout has no plot 999" in view.words.toPlainText()
    [chosen] = [row for row in view.table.rows if row["standing"] == "Chosen"]
    x, y = np.hstack([item.getData() for item in view.chart.axes.listDataItems()[1:]])
    assert sorted(x) == pytest.approx(sorted(cuts.values()))
    assert np.mean(np.abs(y - x)) == pytest.approx(chosen["mae"])

    app.press("Ctrl+2")
    assert field.map.heat.scale.title == "Dry biomass (g/m²)"
    assert {plot.id for plot in cotton.plots} - field.map.cuts.now == {*UNCUT}
    app.click_row(field.table, 0)
    assert f"Your cut: {cuts['101', DATES[-1]]:,.0f} g/m² dry" in field.panel.biomass.text()
    app.export(tmp_path / "out")
    rows = {(row["plot_id"], row["date"]): row for row in read_csv(tmp_path / "out/biomass.csv")}
    unseen = [key for key in truth if key not in cuts]
    assert np.mean([abs(float(rows[k]["biomass_g_m2"]) / truth[k] - 1) for k in unseen]) < 0.15
    assert {key for key, row in rows.items() if "was_cut" in row["flags"]} == {*cuts}
    app.open_tab(field.panel.views, "Growth")
    exported = [float(rows["101", date]["biomass_g_m2"]) for date in DATES]
    assert list(field.panel.growth.curves["101"]) == exported
    assert "Blue dots are your cuts" in field.panel.growth.note.text()

    app.press("Ctrl+Z")
    assert "biomass_g_m2" not in field.table.rows[0] and field.map.cuts.now
    app.press("Ctrl+Y")
    app.window.commands["remove_cuts"].trigger()
    assert "The cuts have changed" in field.biomass_notice.text.text()
    app.press("Ctrl+Z")
    assert not field.biomass_notice.isVisible()
    app.type(field.surveys.date, "2026-04-04")
    app.press("Ctrl+3")
    assert "have changed since this comparison" in view.verdict.text.text()
    app.press("Ctrl+Z")
    assert "beats the date's mean" in view.verdict.text.text()

    folder = app.project.folder
    app.press("Ctrl+3")
    click(app, models.save, tmp_path / "cotton.safetensors")
    app.window.session.open(tmp_path / "other", create=True)
    assert models.biomass.cuts.days.value() == 7
    app.press("Ctrl+3")
    click(app, models.add, tmp_path / "cotton.safetensors")
    assert "36 dry cuts in 12 plots" in models.card.toPlainText()
    click(app, models.use)
    assert app.project.settings.biomass_model.startswith("cotton")

    app.drop(folder)
    app.press("Ctrl+3")
    assert models.biomass.cuts.days.value() == 3
    assert "37 dry cuts, 36 have a plot" in models.biomass.cuts.about.toPlainText()
    app.open_tab(models.pages, "Against my cuts")
    click(app, view.export, tmp_path / "comparison")
    [kept] = [r for r in read_csv(tmp_path / "comparison/comparison.csv") if r["chosen"] == "yes"]
    assert float(kept["mae"]) == pytest.approx(chosen["mae"], abs=0.05)


def test_shuffled_cuts_are_said_to_show_no_skill_and_their_model_is_not_used(app, cotton, tmp_path):
    app.drop(*cotton.surveys()[:2], cotton.layout)
    real, rng, plots = cotton.truth("cut_g_m2"), np.random.default_rng(0), cotton.plots
    cuts = {
        (plot.id, date): real[plots[other].id, date]
        for date in DATES[:2]
        for plot, other in zip(plots, rng.permutation(len(plots)), strict=True)
    }
    app.window.commands["fit_biomass"].trigger()
    biomass = app.window.models.biomass
    app.choose(biomass.cuts.methods, "The quick methods and the networks (minutes)")
    view = import_and_fit(app, cuts, tmp_path)
    app.wait(lambda: view.losses.checks and view.table.rows or not biomass.fitter.activity)
    assert view.table.rows[4]["n"] == 32 and view.table.rows[-1]["standing"] == "To come…"
    click(app, view.stop)
    wait_for_the_fit(app)
    assert "stopped before it had tried" in view.words.toPlainText()
    assert (
        view.verdict.isVisible() and "No method beats the date's mean" in view.verdict.text.text()
    )
    assert {row["standing"] for row in view.table.rows[1:]} == {"No clear skill"}
    assert not app.project.settings.biomass_model and view.use.text() == "Use it anyway"
    click(app, view.use)
    app.press("Ctrl+2")
    assert "does not tell the plots" in app.window.field.biomass_notice.text.text()
    assert all("no_skill" in row["flags"] for row in app.window.field.table.rows)


def test_too_few_cuts_then_enough_and_a_network_that_crashes(app, cotton, tmp_path):
    app.drop(cotton.surveys()[-1], cotton.layout)
    cuts = [(key, grams) for key, grams in cotton.truth("cut_g_m2").items() if DATES[-1] in key]
    app.window.commands["fit_biomass"].trigger()
    biomass, importer = app.window.models.biomass, app.window.files.tables.cuts
    view = import_and_fit(app, dict(cuts[:6]), tmp_path)
    wait_for_the_fit(app)
    assert "Too few cuts" in biomass.cuts.about.toPlainText()

    # Dropped anywhere else, a table with these headings is a field book.
    rows = [[plot, "Sicot", grams] for (plot, _), grams in cuts]
    app.drop(save_workbook(tmp_path, [["Plot", "Variety", "DM (g/m2)"], *rows]))
    assert QTest.qWaitForWindowExposed(importer.dialog)
    click(app, importer.dialog.confirm)
    app.activate()
    assert "Too few cuts" not in biomass.cuts.about.toPlainText()

    app.choose(biomass.cuts.methods, "The quick methods and the networks (minutes)")
    click(app, biomass.cuts.start)
    app.wait(lambda: biomass.fitter.to_come)
    app.window.session.background._requests["fit biomass"].worker._process.kill()
    wait_for_the_fit(app)
    assert [row["n"] for row in view.table.rows] == [16] * 5 and "is in use" in view.state.text()
    assert "failed, so only the quick methods are kept" in biomass.cuts.about.toPlainText()
