"""Takes the manual's screenshots from the real window: those that are named, or else all.

python -m benchmarks.screenshots [NAME...]

The names: ears field season grid designer lai lai-readings biomass-fit biomass plot-photos
photo-build
"""

import csv
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from PySide6.QtTest import QTest

from benchmarks.stage import window, window_and_demo
from cropviewer.gui.field.photos.import_dialog import CamerasDialog
from cropviewer.gui.simulation import designer
from cropviewer.workflows.photo_simulation import simulate_photos
from cropviewer.workflows.simulated_project import make_biomass_project
from tests.window.driver import LEFT, App

IMAGES = Path(__file__).parents[1] / "docs" / "images"
_FAR_CORNERS = ("108", -0.75), ("101", 0.75)
_PATIENCE_S = 900


def tour_the_demo(app: App, demo: Path) -> Iterator[str]:
    """Stops at each picture, with its name."""
    app.drop(demo)
    app.press("N")
    app.settle()
    app.click_photo(640, 380)
    app.press("Return", "A")
    app.settle()
    app.click_row(app.window.ears.table, 2)
    app.zoom(app.window.ears.photo, (640, 330), 1)
    app.wait(lambda: app.window.session.background.idle)
    yield "ears"

    app.press("Ctrl+2")
    app.click_row(app.window.field.table, 4)
    yield "field"

    field = app.window.field
    app.choose(field.coloring, "Plots: Height (m)")
    app.open_tab(field.panel.views, "Growth")
    app.choose(field.panel.growth.by, "variety")
    yield "season"

    app.choose(field.coloring, "Survey: colour")
    plots = app.project.plots
    corners = [plots["101"].corners()[3], plots["108"].corners()[0]]
    corners += [plots[plot].to_world(np.array([14.4, side])) for plot, side in _FAR_CORNERS]
    app.press("Ctrl+A", "Del", "G")
    app.click_map(*corners)
    app.type(app.tool.alleys, "1.2")
    app.tick(app.tool.serpentine)
    yield "grid"


def tour_lai(app: App, scratch: Path) -> Iterator[str]:
    background, field, models = app.window.session.background, app.window.field, app.window.models
    QTest.mouseClick(app.window.welcome.simulate, LEFT)
    dialog = app.window.findChild(designer.CanopyDesigner)
    dialog.activateWindow()
    QTest.qWaitForWindowActive(dialog)
    app.wait(lambda: not background.is_running(designer.PREVIEW))
    yield "designer"

    app.type(dialog.scanner.density, "300")
    with mock.patch.object(designer, "projects_folder", return_value=scratch):
        QTest.mouseClick(dialog.trial, LEFT)
    app.wait(lambda: app.project.surveys, _PATIENCE_S)
    app.activate()
    app.wait(lambda: all("lai" in row for row in field.table.rows), _PATIENCE_S)
    app.settle()
    app.click_row(field.table, 2)
    app.open_tab(field.panel.views, "Growth")
    yield "lai"

    app.drop(_readings_of_a_leafier_crop(app.project.folder / "data" / "readings.csv", scratch))
    app.press("Ctrl+3")
    QTest.mouseClick(models.lai.readings.start, LEFT)
    app.wait(lambda: not models.lai.tuner.is_running, _PATIENCE_S)
    yield "lai-readings"


def _readings_of_a_leafier_crop(exact: Path, folder: Path) -> Path:
    """A quarter more than the exact values, with errors of 6%, so that there is work to do."""
    rng, lines = np.random.default_rng(0), ["plot_id,date,lai,kind"]
    for row in csv.DictReader(exact.read_text(encoding="utf-8-sig").splitlines()):
        lai = float(row["lai"]) * 1.25 * rng.normal(1, 0.06)
        lines.append(f"{row['plot_id']},{row['date']},{lai:.2f},true")
    (folder / exact.name).write_text("\n".join(lines))
    return folder / exact.name


def tour_biomass(app: App, scratch: Path) -> Iterator[str]:
    field, biomass = app.window.field, app.window.models.biomass
    session, make = app.window.session, partial(make_biomass_project, scratch / "cotton")
    session.background.run(None, make, session.open)
    app.wait(lambda: app.project.surveys, _PATIENCE_S)
    app.settle()
    app.press("Ctrl+3")
    QTest.mouseClick(biomass.cuts.start, LEFT)
    app.wait(lambda: not biomass.fitter.activity, _PATIENCE_S)
    app.settle()
    yield "biomass-fit"

    app.press("Ctrl+2")
    app.click_row(field.table, 2)
    app.open_tab(field.panel.views, "Growth")
    yield "biomass"


def tour_plot_photos(app: App, scratch: Path) -> Iterator[str]:
    field, session, made = app.window.field, app.window.session, scratch / "flight"
    session.background.run(None, partial(simulate_photos, made))
    app.wait(lambda: session.background.idle, _PATIENCE_S)
    session.open(scratch / "project", create=True)
    cloud = (made / "true_surface.laz").rename(made / "simulated_2026-03-08.laz")
    app.drop(cloud, made / "plots.csv", made / "true_cameras.csv")
    dialog = app.window.findChild(CamerasDialog)
    app.wait(dialog.confirm.isEnabled)
    dialog.photos.setText(str(made / "photos"))
    QTest.mouseClick(dialog.confirm, LEFT)
    app.wait(lambda: app.project.flights)
    app.activate()
    app.choose(field.coloring, "Survey: colour")
    app.click_row(field.table, 1)
    app.wait(lambda: field.photos.pane.picture.photo)
    QTest.mouseClick(field.photos.pane.ruling, LEFT)
    field.photos.pane.strip.setCurrentRow(4)
    app.pause(0.3)
    app.wait(lambda: session.background.idle)
    yield "plot-photos"


def tour_photo_build(app: App, scratch: Path) -> Iterator[str]:
    session, made = app.window.session, scratch / "north field"
    flight = partial(simulate_photos, made, plots=3, photos=9, width_px=400, height_m=8)
    session.background.run(None, flight)
    app.wait(lambda: session.background.idle, _PATIENCE_S)
    session.open(scratch / "project", create=True)
    app.drop(made / "photos")
    app.wait(lambda: session.background.idle)
    yield "photo-build"


_TOURS = {
    ("photo-build",): (window, tour_photo_build),
    ("plot-photos",): (window, tour_plot_photos),
    ("ears", "field", "season", "grid"): (window_and_demo, tour_the_demo),
    ("designer", "lai", "lai-readings"): (window, tour_lai),
    ("biomass-fit", "biomass"): (window, tour_biomass),
}


def take(wanted: set[str]) -> None:
    if unknown := wanted.difference(*_TOURS):
        sys.exit(f"There is no picture called {', '.join(sorted(unknown))}.\n{__doc__}")
    for names, (stage, tour) in _TOURS.items():
        if wanted <= set(names):
            with stage() as (app, folder):
                for name in tour(app, folder):
                    if name in wanted:
                        app.screenshot(IMAGES / f"{name}.png")
                        wanted.remove(name)
                    if not wanted:
                        return
        elif own := wanted.intersection(names):  # a process can have only one QApplication
            subprocess.run([sys.executable, "-m", "benchmarks.screenshots", *own], check=True)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    take(set(sys.argv[1:]) or {name for names in _TOURS for name in names})
