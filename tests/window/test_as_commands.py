"""Forms and drops that stand for a command's options. Long jobs are caught as they set out."""

import shutil
from dataclasses import replace
from unittest import mock

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QMessageBox
from safetensors.numpy import load_file

from cropviewer.cli.app import run
from cropviewer.core.builds import BuildOptions
from cropviewer.core.shift import Shift
from cropviewer.learning.cards import read_card, save_model, shipped_model
from cropviewer.project.photo_sets import BuildOrder, PhotoSet
from tests.window.driver import LEFT


@pytest.fixture
def models(app, tmp_path):
    app.window.session.open(tmp_path / "project", create=True)
    app.press("Ctrl+3")
    app.settle()
    return app.window.models


def job_of(app, button, folder=None):
    with (
        mock.patch.object(app.window.session.background, "run") as started,
        mock.patch("cropviewer.gui.dialogs.choose_folder", return_value=folder),
    ):
        QTest.mouseClick(button, LEFT)
    return started.call_args.args[1]


def call_of(workflow, *words):
    """That a command makes."""
    with mock.patch(f"cropviewer.workflows.{workflow}", side_effect=OSError) as called:
        run(list(map(str, words)), open_window=None)
    return called.call_args


def unfolded(app, form):
    app.window.models.show_form(form)
    QTest.mouseClick(form.advanced.fold, LEFT)
    return form


def test_a_colleagues_model_is_dropped_scored_patched_and_deleted(app, models, tmp_path):
    card, path = read_card(shipped_model("maize")), tmp_path / "theirs.safetensors"
    card = replace(card, name="theirs", settings=card.settings | {"preset": "compact"})
    card = save_model(path, load_file(shipped_model("maize")), card)
    (tmp_path / "torn.safetensors").write_bytes(path.read_bytes()[:-4] + b"\1\0\0\0")
    app.press("Ctrl+1")
    app.drop(tmp_path / "torn.safetensors")
    assert "torn.safetensors is damaged" in app.problem
    app.drop(path, path.with_suffix(".json"))
    [copy] = app.project.models.glob("*")
    assert models.isVisible() and card.id in models.card.toPlainText()
    assert copy.read_bytes() == path.read_bytes() and not app.project.settings.model

    QTest.mouseClick(models.score, LEFT)
    asking = app.front()
    app.fill(asking.count, "40")
    job = job_of(app, asking.confirm)
    call = call_of(
        "models.evaluate_ears", "ears", "evaluate", "--model", copy, "--ears", 40, "--seed", 1
    )
    assert job.args == call.args and job.keywords.items() <= call.kwargs.items()

    app.activate()
    form = unfolded(app, models.ears.simulation)
    app.choose(form.preset, f"Add patches to {card.id}")
    job = job_of(app, form.train)
    assert (job.keywords["patch_for"], job.keywords["preset"]) == (copy, None)

    app.press("Ctrl+1")
    copy.unlink()
    app.press("Ctrl+3")
    assert {row["origin"] for row in models.table.rows} == {"cropviewer"}
    assert form.preset.count() == 3 and card.id not in models.card.toPlainText()


def test_comparisons_get_what_their_commands_would(app, models, tmp_path):
    form, words = unfolded(app, models.lai.comparison), ["--tables", "methods"]
    app.tick(form.only.boxes["methods"])
    for number, name in enumerate(("scenes", "steps", "test_scenes", "tuning_steps", "seed"), 11):
        app.type(getattr(form, name), str(number))
        words += f"--{name.replace('_', '-')}", number
    call = call_of("lai_comparison.compare_lai", "lai", "compare", "--out", tmp_path, *words)
    job = job_of(app, form.start, tmp_path)
    assert all(job.keywords[name] == call.kwargs[name] for name in ("tables", "study"))

    form = unfolded(app, models.biomass.comparison)
    for method in "3dvi", "dgcnn":
        app.tick(form.only.boxes[method])
    assert job_of(app, form.start, tmp_path).keywords["methods"] == ["3dvi", "dgcnn"]
    assert not form.methods.isEnabled()


def test_the_designer_plans_the_season_that_the_command_does(app, tmp_path):
    with mock.patch.object(app.window.session.background, "run"):  # no previews
        app.window.commands["simulate"].trigger()
        designer = app.front()
        QTest.mouseClick(designer.maize.finer.fold, LEFT)
        app.tick(designer.maize.stages.boxes["V5"])
        app.type(designer.maize.across, "3")
        app.type(designer.scanner.angles, "-20, 80")
        QTest.mouseClick(designer.trial, LEFT)
        assert "Scan angles are from straight down" in designer.banner.text.text()
        app.type(designer.scanner.angles, "-20, 7,5")
    words = ["--stages", "V5,V13", "--size", "3", "6", "--scan-angle", "-20", "--scan-angle", "7.5"]
    call = call_of("simulation.simulate_lai", "lai", "simulate", "--out", tmp_path, *words)
    _, season, preset = job_of(app, designer.scan, tmp_path).args
    assert season == call.args[1] and preset.scanner() == call.args[2].scanner()
    designer.reject()


def test_a_survey_is_described_left_unaligned_and_laid_out_by_any_column(
    app, field, capsys, tmp_path
):
    cloud, layout = field / "crop_2026-07-01.laz", field / "layout.csv"
    head, *lines = layout.read_text(encoding="utf-8-sig").splitlines()
    layout.write_text("\n".join([f"{head},tag", *(f"{x},T{n}" for n, x in enumerate(lines))]))
    app.drop(cloud, shutil.copy(cloud, tmp_path / "again.laz"))
    with mock.patch.multiple(
        "cropviewer.gui.dialogs", choose_file=lambda *_: layout, ask_text=lambda *_: "Tag"
    ):
        app.window.commands["layout_by"].trigger()
    app.wait(lambda: app.project.plots)
    assert list(app.project.plots) == [f"T{n}" for n in range(len(lines))]
    app.window.commands["unalign_all"].trigger()
    assert [(a.shift, a.by_hand) for a in app.project.alignments.values()] == [(Shift(), True)]

    app.window.commands["about_survey"].trigger()
    shown = [label.text() for label in app.front().findChildren(QLabel)]
    run(["cloud", "info", str(cloud)], open_window=None)
    printed = capsys.readouterr().out.splitlines()
    assert shown[2:] == [part.strip() for line in printed for part in (line[:8], line[8:])]
    app.front().reject()
    app.drop(field / "bare.laz")
    assert app.window.field.surveys.as_ground.isVisible()


def test_giving_up_a_build_deletes_its_working_files_and_no_earlier_survey(app, models):
    order, flight = BuildOrder("north", None, BuildOptions()), app.project.folder / "data/flights/1"
    for name in "work/.work/features.db", "build-1/cloud.laz":
        (flight / name).parent.mkdir(parents=True)
        (flight / name).touch()
    begun = PhotoSet("photos", {}, orders=(order, order), unfinished=True)
    app.window.session.store([app.project.photo_sets.put("1", begun)])
    app.window.session.opened.emit()
    notice = app.window.builder.notice
    for answer, left in (QMessageBox.No, ["build-1", "work"]), (QMessageBox.Yes, ["build-1"]):
        with mock.patch.object(QMessageBox, "question", return_value=answer):
            QTest.mouseClick(notice.discard, LEFT)
        assert sorted(path.name for path in flight.iterdir()) == left
    assert not notice.isVisible()
