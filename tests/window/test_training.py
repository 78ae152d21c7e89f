from unittest import mock

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from cropviewer.learning.cards import read_card
from tests.conftest import read_csv
from tests.own_crop import LENGTHS_M, make_project
from tests.window.driver import LEFT


@pytest.fixture(autouse=True)
def _eager(monkeypatch):
    """Training gets its share of a busy machine, and the window may close while it runs."""
    monkeypatch.setattr("cropviewer.gui.background._LONG_JOB_NICENESS", 0)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.Yes)


def step(app):
    activity = app.window.session.background.activity("train")
    return activity.curves.step if activity and activity.curves else -1


def test_fine_tune_on_a_few_captures_resume_stop_early_and_measure(refusing_hub, app, tmp_path):
    app.drop(make_project(tmp_path / "my crop"))
    app.press("Ctrl+3")
    form = app.window.models.ears.crop
    app.wait(form.train.isEnabled)
    assert "to learn from: 5." in form.about.toPlainText()
    assert "Left out leafy ear 1: Something hides part of it." in form.about.toPlainText()
    QTest.mouseClick(form.advanced.fold, LEFT)
    app.type(form.views, "50")
    app.type(form.steps, "75")
    QTest.mouseClick(form.train, LEFT)
    app.wait(lambda: step(app) >= 1)

    folder = app.project.folder
    app.close()
    app.start()
    app.drop(folder.rename(tmp_path / "moved"))
    app.press("Ctrl+3")
    models = app.window.models
    panel = models.training
    assert "interrupted at step" in panel.state.text()
    QTest.mouseClick(panel.resume, LEFT)
    app.wait(lambda: step(app) >= 0)
    assert step(app) >= 1
    app.wait(lambda: len(panel.chart.checks) >= 3 and panel.stop.isEnabled())
    QTest.mouseClick(panel.stop, LEFT)
    app.wait(lambda: panel.isHidden())

    [path] = app.project.models.glob("*.safetensors")
    assert not (app.project.models / "unfinished").exists()
    for words in ("of 75 steps", "Too few ears to tell", "3 ears from the project my crop"):
        assert words in models.card.toPlainText()
    assert "No step improved" not in models.card.toPlainText()
    assert {row["model"][:6] for row in app.window.ears.table.rows} == {"maize-"}
    QTest.mouseClick(models.use, LEFT)
    app.settle()
    rows = {row["capture"]: row for row in app.window.ears.table.rows}
    assert {row["model"] for row in rows.values()} == {read_card(path).id}
    lengths = [rows[f"p{plant}"]["length_mm"] / 1000 for plant in range(1, 5)]
    assert lengths == pytest.approx(LENGTHS_M[1:], rel=0.05)


def test_the_comparison_is_brief_by_default_and_shows_its_means(refusing_hub, app, tmp_path):
    app.window.session.open(tmp_path / "project", create=True)
    app.press("Ctrl+3")
    models, out = app.window.models, tmp_path / "table.csv"
    assert models.ears.simulation.effort.currentText().startswith("Briefly")
    app.open_tab(models.forms.currentWidget(), "Compare networks")
    form = models.ears.comparison
    QTest.mouseClick(form.advanced.fold, LEFT)
    app.tick(form.only.boxes["box"])
    app.type(form.test_ears, "10")
    with mock.patch("cropviewer.gui.dialogs.choose_new_file", return_value=out):
        QTest.mouseClick(form.start, LEFT)
    app.wait(lambda: form.table.rows or app.problem)
    [shown], written = form.table.rows, read_csv(out)[0]
    assert (shown["method"], shown["length_pct"]) == ("The fragment's box", float(written["mean"]))
    assert form.table.isVisible()


def test_scans_wait_for_their_unit_and_a_refused_run_leaves_nothing(refusing_hub, app, tmp_path):
    (tmp_path / "empty").mkdir()
    app.window.session.open(tmp_path / "project", create=True)
    app.press("Ctrl+3")
    form = app.window.models.ears.crop
    assert not form.train.isEnabled()
    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=f"{tmp_path}/empty"):
        app.choose(form.source, "A folder of scans…")
    assert not form.train.isEnabled()
    app.choose(form.unit, "Millimetres")
    QTest.mouseClick(form.train, LEFT)
    app.wait(lambda: app.problem)
    assert "holds no scans" in app.problem
    assert app.window.models.training.isHidden()
    assert not list(app.project.models.glob("*"))
