"""Small ray-traced scans of maize, as files. Each is made once in a run of the tests.

def test_something(shared_folder):
    trial = maize_trial(shared_folder)
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from cropviewer.core.clouds import Cloud
from cropviewer.core.plots import Bounds
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.clouds.scan_out import write_scan
from cropviewer.formats.layouts import read_layout, write_layout

TRIPOD = (-0.3, 0.1, 1.7)


@dataclass(frozen=True)
class Scanned:
    """Shared by all tests: copy a file before you change it."""

    folder: Path

    @property
    def airborne(self):
        """500 pulses per m², with several returns, scan angles and GPS time."""
        return self.folder / "airborne_2026-07-01.laz"

    @property
    def tripod(self):
        """From TRIPOD, in steps of 0.8°. Only `maize_field` has it."""
        return self.folder / "tripod_2026-07-01.laz"

    @property
    def photos(self):
        """The canopy's smoothed top, with colours."""
        return self.folder / "photos_2026-07-01.laz"

    @property
    def layout(self):
        return self.folder / "layout.csv"

    @property
    def readings(self):
        """plot_id and the true lai."""
        return self.folder / "readings.csv"

    @property
    def plots(self):
        return read_layout(self.layout).plots

    @property
    def lai(self):
        with self.readings.open() as file:
            return {row["plot_id"]: float(row["lai"]) for row in csv.DictReader(file)}


def maize_trial(shared_folder):
    """24 plots of 1.5 x 2.4 m, 101 to 308, in ranges that alleys part; LAI about 0.3 to 3."""
    return _once(shared_folder / "maize-trial", _trial)


def maize_field(shared_folder):
    """A field of 4.5 x 4.5 m at V9, with one plot "1" of 2.25 x 2.4 m about the origin."""
    return _once(shared_folder / "maize-field", _field)


def _once(folder, make):
    with FileLock(folder.with_suffix(".lock")):
        if not Scanned(folder).readings.exists():
            make(Scanned(folder), np.random.default_rng(1))
    return Scanned(folder)


def _trial(files, rng):
    from cropviewer.simulate.maize.canopy import grow_trial
    from cropviewer.simulate.maize.design import Maize

    stages = rng.permutation(["V7", "V9", "V11"] * 8)
    stands = [
        Maize.typical(str(stage), row_m=0.75, plants_per_m2=rng.uniform(3, 8), relief_m=0.03)
        for stage in stages
    ]
    _write(files, *grow_trial(stands, 8, (1.5, 2.4), 1.2, rng), rng)


def _field(files, rng):
    from cropviewer.core.plots import Plot
    from cropviewer.simulate.lidar.scanners import Tripod
    from cropviewer.simulate.maize.canopy import grow_canopy
    from cropviewer.simulate.maize.design import Maize

    canopy = grow_canopy(Maize.typical("V9", row_m=0.75, plants_per_m2=7), (4.5, 4.5), rng)
    plots = [Plot("1", (0, -1.2), (0, 1.2), 2.25)]
    _write(files, canopy, plots, rng, Tripod(position=TRIPOD, step_deg=0.8))


def _write(files, canopy, plots, rng, tripod=None):
    from cropviewer.simulate.lidar.scanners import Airborne
    from cropviewer.simulate.lidar.tracing import Scene

    scene, area = Scene(canopy.mesh, 1), Bounds.around(canopy.whole.corners()).grown(1)
    scan = scene.scan(Airborne(pulses_per_m2=500), area, rng)
    write_scan(files.airborne, scan)
    write_cloud(files.photos, _surface(scan.points, area, rng))
    if tripod:
        write_scan(files.tripod, scene.scan(tripod, area, rng))
    write_layout(files.layout, plots)
    lines = [f"{plot.id},{canopy.lai(plot):.3f}" for plot in plots]
    files.readings.write_text("\n".join(["plot_id,lai", *lines, ""]))


def _surface(points, area, rng, cell_m=0.05):
    from scipy.ndimage import gaussian_filter, grey_closing

    from cropviewer.plots.grid import Grid

    grid = Grid.over(area, cell_m)
    tops = np.full(grid.size + 1, points[:, 2].min())
    np.maximum.at(tops, grid.cells_of(points[:, 0], points[:, 1]), points[:, 2])
    z = gaussian_filter(grey_closing(tops[:-1].reshape(grid.shape), 3), 1).ravel()
    x, y = (each.ravel() + rng.uniform(-0.02, 0.02, grid.size) for each in grid.centers())
    colors = np.where(z[:, None] > 0.2, (60, 130, 50), (120, 90, 60))
    return Cloud(x, y, z, (colors + rng.integers(0, 20, colors.shape)) * 256)
