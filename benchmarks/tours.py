"""Walks through every screen of the window, and stops at each to have it looked at."""

import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from benchmarks import scenery
from benchmarks.guide import Guide
from benchmarks.scenery import PATIENCE_S, rest
from cropviewer.gui.ears.ball_dialog import ask_diameter_mm
from cropviewer.gui.simulation.mesh_dialog import MeshDialog
from tests import known_sizes
from tests.window.driver import LEFT
from tests.zed import FakeZed

_FAR_CORNERS = ("108", -0.75), ("101", 0.75)
_TOOLS = "find", "line", "adjust", "exclude", "units", "match", "sensor"


def first_screen(guide: Guide) -> None:
    window = guide.app.window
    guide.stop("welcome")
    for name in ("keys", "zed", "doctor", "simulate_cuts", "simulate_flight", "cluster"):
        guide.command(name)
        guide.leave(name)
    guide.command("simulate")
    guide.leave("designer")
    MeshDialog(Path("plant.obj"), window).open()
    guide.leave("mesh")
    window.session.open(guide.scratch / "new project", create=True)
    for page in window.workspaces:
        window.go_to(page)
        guide.stop(f"empty {page}")
    window.go_to("Field")
    window.builder.notice.show_stopped("north", "Too few photos overlap. Fly with 70% or more.")
    window.banner.tell("layout.csv has the ID 101 twice. Give each plot its own.")
    guide.stop("notices")
    window.builder.notice.hide()


def ears(guide: Guide) -> None:
    app, ears = guide.app, guide.app.window.ears
    guide.visit(scenery.demo)
    app.press("N")
    app.settle()
    app.click_photo(640, 380)
    rest(app)
    guide.stop("marking")
    app.press("Return", "A")
    app.settle()
    app.click_row(ears.table, 2)
    app.zoom(ears.photo, (640, 330), 1)
    rest(app)
    guide.stop("ears")
    guide.tabs("ears", ears.tables)
    guide.menus("File", "Edit", "View", "Ears", "Help")
    for name in ("tie", "camera"):
        guide.command(name)
        guide.leave(name)
    app.press("Ctrl+3")
    guide.stop("models")
    guide.tabs("models", app.window.models.pages)
    guide.forms("models ears")
    app.window.models.score.click()
    guide.leave("score")


def suggesting(guide: Guide) -> None:
    app = guide.app
    guide.visit(scenery.demo)
    app.press("N", "S")
    app.wait(lambda: app.marker.is_reviewing, PATIENCE_S)
    app.settle()
    guide.stop("suggesting")
    app.press("S")


def checking(guide: Guide) -> None:
    app, readings = guide.app, guide.scratch / "calipers.csv"
    app.drop(known_sizes.misjudged_project(guide.scratch))
    rows = (
        f"c{number // 4},{number % 4 + 1},{length_mm},{width_mm}"
        for number, (length_mm, width_mm) in enumerate(known_sizes.EAR_SIZES_MM)
    )
    readings.write_text("\n".join(["capture,ear,length_mm,width_mm", *rows, "c9,1,150,40"]))
    app.drop(readings)
    guide.leave("calipers")
    guide.command("scale")
    guide.leave("scale")
    with mock.patch.object(QDialog, "exec", lambda one: one.show() or guide.leave("ball", one)):
        ask_diameter_mm(app.window, 40, 1)
    with pytest.MonkeyPatch.context() as patch:
        FakeZed(guide.scratch, patch)
        guide.command("zed")
        camera = app.front()
        app.wait(lambda: camera.view.preview)
        guide.leave("zed-camera", camera)


def training(guide: Guide) -> None:
    app, models = guide.app, guide.app.window.models
    guide.visit(scenery.demo)
    app.press("Ctrl+3")
    form = models.ears.simulation
    models.show_form(form)
    form.views.setValue(100)
    form.steps.setValue(60)
    QTest.mouseClick(form.train, LEFT)
    app.wait(lambda: len(models.training.chart.checks) >= 5, PATIENCE_S)
    guide.stop("training")
    QTest.mouseClick(models.training.cancel, LEFT)
    rest(app)  # or closing the window would ask whether to stop it


def plots(guide: Guide) -> None:
    app, field = guide.app, guide.app.window.field
    guide.visit(scenery.demo)
    app.press("Ctrl+2")
    app.click_row(field.table, 4)
    rest(app)
    guide.stop("field")
    guide.menus("Field")
    guide.command("about_survey")
    guide.leave("about the survey")
    guide.tabs("pane", field.panel.views)
    guide.tabs("field", field.tables)
    app.choose(field.coloring, "Plots: Height (m)")
    app.open_tab(field.panel.views, "Growth")
    app.choose(field.panel.growth.by, "variety")
    guide.stop("season")
    app.choose(field.panel.growth.by, "plot")
    app.choose(field.coloring, "Survey: colour")
    for tool in _TOOLS:
        guide.command(tool)
        rest(app)
        guide.stop(f"tool {tool}")
    field.tools.name_plots(Path("map.xlsx"), [[f"{row}{n}" for n in range(8)] for row in "ABC"])
    guide.stop("tool field map")
    app.press("Esc")
    layout = app.project.plots
    corners = [layout["101"].corners()[3], layout["108"].corners()[0]]
    corners += [layout[plot].to_world(np.array([14.4, side])) for plot, side in _FAR_CORNERS]
    app.press("Ctrl+A", "Del", "G")
    app.click_map(*corners)
    app.type(app.tool.alleys, "1.2")
    app.tick(app.tool.serpentine)
    guide.stop("grid")


def lai(guide: Guide) -> None:
    app, field = guide.app, guide.app.window.field
    guide.visit(scenery.maize)
    app.click_row(field.table, 2)
    app.open_tab(field.panel.views, "Growth")
    guide.stop("lai")
    app.open_tab(field.panel.views, "3D")
    app.open_tab(field.tables, "LAI readings")
    guide.stop("lai table")
    guide.command("improve")
    models = app.window.models
    QTest.mouseClick(models.lai.readings.start, LEFT)
    rest(app)
    guide.stop("lai-readings")
    guide.tabs("lai", models.pages)
    guide.forms("models lai")


def biomass(guide: Guide) -> None:
    app, field, models = guide.app, guide.app.window.field, guide.app.window.models
    guide.visit(scenery.cotton)
    app.click_row(field.table, 2)
    app.open_tab(field.panel.views, "Growth")
    guide.stop("biomass")
    app.open_tab(field.panel.views, "3D")
    app.open_tab(field.tables, "Cuts")
    guide.stop("biomass cuts")
    guide.command("next_cuts")
    rest(app)
    guide.stop("tool next cuts")
    app.press("Esc")
    app.window.files.tables.cuts.read(app.project.folder / "data" / "cuts.csv")
    guide.leave("cuts")
    guide.command("fit_biomass")
    models.pages.setCurrentWidget(next(iter(models.biomass.reports.values())))
    guide.stop("biomass-fit")
    guide.tabs("biomass", models.pages)
    guide.forms("models biomass")


def photos(guide: Guide) -> None:
    app, field = guide.app, guide.app.window.field
    guide.visit(scenery.flight)
    app.choose(field.coloring, "Survey: colour")
    app.click_row(field.table, 0)
    app.open_tab(field.panel.views, "Photos")
    app.pause(0.3)
    rest(app)
    guide.stop("plot-photos")
    QTest.mouseClick(field.photos.pane.ruling, LEFT)
    guide.stop("plot-photos rule")
    guide.command("views")
    views = app.front()
    app.wait(lambda: views.easel.picture is not None)
    guide.leave("plot-views")
    for name in ("cameras", "export_views"):
        guide.command(name)
        guide.leave(name)
    flown = app.project.folder / "data" / "simulated" / "photos"
    app.drop(shutil.copytree(flown, guide.scratch / "north field" / "photos"))
    building = guide.dialog()
    guide.stop("photo-build", building)
    for name, marking in (
        ("control", building.scale.mark_control),
        ("ends", building.scale.mark_ends),
    ):
        marking.click()
        guide.leave(f"marking {name}")
    building.reject()
    guide.visit(scenery.built)
    guide.command("build_report")
    guide.leave("build-report")


TOURS = {
    tour.__name__: tour
    for tour in (first_screen, ears, suggesting, checking, training, plots, lai, biomass, photos)
}
