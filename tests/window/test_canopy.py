"""The canopy designer."""

from unittest import mock

import laspy
import pytest
from PySide6.QtTest import QTest

from cropviewer.core.meshes import Organ
from cropviewer.core.plots import Plot
from cropviewer.formats.obj import read_obj
from cropviewer.gui import dialogs
from cropviewer.gui.simulation.designer import JOB, PREVIEW, CanopyDesigner
from cropviewer.gui.simulation.mesh_dialog import MeshDialog
from tests.conftest import read_csv
from tests.window.driver import LEFT


def finish(app):
    app.wait(lambda: not any(map(app.window.session.background.is_running, (PREVIEW, JOB))))


def choose(combo, key):
    combo.setCurrentIndex(combo.findData(key))
    combo.activated.emit(combo.currentIndex())


def press(app, pushed, **answers):
    """`answers` are the user's to the file dialogs."""
    with mock.patch.multiple(dialogs, **{n: mock.Mock(return_value=a) for n, a in answers.items()}):
        QTest.mouseClick(pushed, LEFT)
    finish(app)


@pytest.fixture
def designer(app):
    QTest.mouseClick(app.window.welcome.simulate, LEFT)
    dialog = app.window.findChild(CanopyDesigner)
    assert QTest.qWaitForWindowExposed(dialog)
    dialog.activateWindow()
    assert QTest.qWaitForWindowActive(dialog)
    return dialog


def test_the_view_follows_the_newest_settings_and_is_what_gets_exported(
    app, designer, typed, tmp_path
):
    boxes, view = designer.maize.boxes, designer.view
    choose(designer.maize.stage, "V5")
    for density in "12", "9", "2,5":
        app.type(boxes["plants_per_m2"], density)
    app.type(boxes["weed_lai"], "0.01")
    assert designer.isVisible() and not view.figures.isEnabled()
    finish(app)
    assert Organ.WEED in view.shown.patch.organs and "weed" in view.key.text()
    assert view.shown.height_m == pytest.approx(0.33, abs=0.02)

    press(app, designer.load, choose_file=typed("stage,height\nV7,60"))
    assert "which unit height is in" in designer.banner.text.text()
    press(app, designer.load, choose_file=typed("stage,height_cm\nV7,80\nV7,100"))
    assert (designer.maize.stage.chosen, boxes["height_m"].value()) == ("V7", 0.9)
    assert boxes["plants_per_m2"].value() == 2.5 and not designer.banner.isVisible()
    assert view.shown.height_m == pytest.approx(0.9, abs=0.04)

    press(app, designer.export, choose_new_file=tmp_path / "maïs.obj")
    mesh, origin = read_obj(tmp_path / "maïs.obj", "m", "z")
    centers, areas = mesh.blades.centers, mesh.blades.areas
    lai = areas[Plot("", (0, -3), (0, 3), 8.5).covers(centers + origin)].sum() / (8.5 * 6)
    assert view.figures.text().startswith(f"LAI {lai:.2f},")

    QTest.mouseClick(designer.maize.finer.fold, LEFT)
    app.pause(0.05)
    assert designer.width() <= 1366 and designer.height() <= 730
    assert designer.maize.width() <= designer.maize.parentWidget().width()


def test_scanning_a_mesh_then_the_field_then_a_trial_that_opens_in_field(app, designer, tmp_path):
    choose(designer.maize.stage, "V5")
    (tmp_path / "leaf.obj").write_text("v 0 0 0\nv 100 0 0\nv 0 50 0\nf 1 2 3\n")
    press(app, designer.own, choose_file=tmp_path / "leaf.obj")
    asked = designer.findChild(MeshDialog)
    choose(asked.unit, "cm")
    assert not asked.scan.isEnabled()
    choose(asked.up, "y")
    press(app, asked.scan, choose_new_file=tmp_path / "leaf.laz")
    assert "area is 0.2500 m²" in designer.news.toPlainText()
    assert laspy.read(tmp_path / "leaf.laz").header.point_count > 10_000

    choose(designer.scanner.kind, "tripod")
    designer.scanner.step.setValue(2)
    designer.plots.setValue(2)
    press(app, designer.scan, choose_folder=tmp_path / "field")
    [reading] = read_csv(tmp_path / "field" / "readings.csv")
    assert float(reading["lai"]) == pytest.approx(designer.view.shown.lai, abs=0.0001)

    QTest.mouseClick(designer.trial, LEFT)
    app.wait(lambda: app.project.surveys)
    project = app.project
    assert app.window.pages.currentWidget() is app.window.field
    assert project.folder.name == "simulated-maize-1" and list(project.plots) == ["101", "102"]
    assert {
        survey.date.isoformat(): survey.sensing.position for survey in project.surveys.values()
    } == {
        row["date"]: tuple(float(row[axis]) for axis in "xyz")
        for row in read_csv(project.folder / "data" / "surveys.csv")
    }
    assert len(project.surveys) == 2 and len(project.lai_readings["readings.csv"].rows) == 4
    assert project.settings.lai_crop == "maize"
    assert app.window.field.coloring.currentText() == "Plots: LAI"
