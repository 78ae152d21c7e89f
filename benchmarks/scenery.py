"""The projects that the tours visit. Each is made once in a cache, and a tour works on a copy."""

import csv
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtTest import QTest

from cropviewer.gui.photos.report import ReportDialog
from cropviewer.gui.simulation.maize_form import MaizeForm
from cropviewer.gui.simulation.scanner_form import ScannerForm
from cropviewer.workflows.demo import make_demo
from cropviewer.workflows.photo_simulation import simulate_photos
from cropviewer.workflows.photo_simulation_project import make_flight_project
from cropviewer.workflows.simulated_project import make_biomass_project, make_trial_project
from tests.window.driver import LEFT, App

PATIENCE_S = 1800


def visit(app: App, make: Callable[[App, Path], None], cache: Path, scratch: Path) -> None:
    kept, session = cache / make.__name__, app.window.session
    if not kept.exists():
        make(app, scratch / f"making {kept.name}")
        rest(app)
        made = app.project.folder
        session.open(scratch / f"after {kept.name}", create=True)  # which closes that one
        shutil.move(made, kept)
    session.open(Path(shutil.copytree(kept, Path(tempfile.mkdtemp(dir=scratch), kept.name))))
    app.activate()
    rest(app)


def rest(app: App) -> None:
    app.settle()
    app.wait(lambda: app.window.session.background.idle, PATIENCE_S)
    app.settle()


def demo(app: App, folder: Path) -> None:
    _work(app, partial(make_demo, folder))
    app.drop(folder)


def maize(app: App, folder: Path) -> None:
    """With readings of its LAI."""
    scanner = ScannerForm()
    scanner.density.setValue(300)
    _work(app, partial(make_trial_project, folder, MaizeForm().trial(12), scanner.preset))
    app.window.session.open(next(folder.iterdir()))
    rest(app)
    app.drop(_readings_of_a_leafier_crop(app.project.folder / "data"))


def cotton(app: App, folder: Path) -> None:
    """With a model fitted to its cuts."""
    biomass = app.window.models.biomass
    _work(app, partial(make_biomass_project, folder))
    app.window.session.open(folder)
    rest(app)
    app.window.go_to("Models")
    QTest.mouseClick(biomass.cuts.start, LEFT)
    app.wait(lambda: not biomass.fitter.activity, PATIENCE_S)


def flight(app: App, folder: Path) -> None:
    """With the new views of its first plot trained."""
    field = app.window.field
    _work(app, partial(make_flight_project, folder, plots=3, width_px=600, height_m=8))
    app.window.session.open(folder)
    rest(app)
    app.click_row(field.table, 0)
    app.window.commands["views"].trigger()
    dialog = app.front()
    QTest.mouseClick(dialog.train, LEFT)
    app.wait(lambda: not field.views.studio.activity, PATIENCE_S)
    dialog.reject()


def built(app: App, folder: Path) -> None:
    """A survey that was built from a small flight's photos."""
    flown = folder / "data" / "north"
    _work(app, partial(simulate_photos, flown, plots=3, photos=9, width_px=400, height_m=8))
    app.window.session.open(folder, create=True)
    app.drop(flown / "photos")
    dialog = app.front()
    app.wait(dialog.build.isEnabled)
    QTest.keyClicks(dialog.quality, "Q")
    QTest.mouseClick(dialog.build, LEFT)
    app.wait(lambda: app.project.surveys, PATIENCE_S)
    app.window.findChild(ReportDialog).reject()


def _work(app: App, work: Callable[..., object]) -> None:
    """In a worker, since this process must not load torch."""
    done, failed = [], []
    app.window.session.background.run(None, work, done.append, failed.append)
    app.wait(lambda: done or failed, PATIENCE_S)
    assert not failed, failed[0].message


def _readings_of_a_leafier_crop(data: Path) -> Path:
    """A quarter more than the exact values, with errors of 6%, so that there is work to do."""
    rng, lines = np.random.default_rng(0), ["plot_id,date,lai,kind"]
    for row in csv.DictReader((data / "readings.csv").read_text("utf-8-sig").splitlines()):
        lai = float(row["lai"]) * 1.25 * rng.normal(1, 0.06)
        lines.append(f"{row['plot_id']},{row['date']},{lai:.2f},true")
    (data / "readings.csv").write_text("\n".join(lines))
    return data / "readings.csv"
