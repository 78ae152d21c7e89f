"""A tiny rendered flight over a simulated trial, as files. It is made once in a run of the tests.

def test_something(shared_folder):
    flown = tiny_flight(shared_folder)
"""

import csv
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from cropviewer.formats.layouts import read_layout
from cropviewer.formats.poses import read_flight


@dataclass(frozen=True)
class Photographed:
    """Shared by all tests: copy a file before you change it."""

    folder: Path

    @property
    def photos(self):
        return self.folder / "photos"

    @property
    def layout(self):
        return self.folder / "plots.csv"

    @property
    def cameras(self):
        return self.folder / "true_cameras.csv"

    @property
    def surface(self):
        """The true top surface, in colour, with a point every 2.5 cm."""
        return self.folder / "true_surface.laz"

    @property
    def plots(self):
        return read_layout(self.layout).plots

    @property
    def flight(self):
        return read_flight(self.cameras)

    def truth(self, column="height_m"):
        """By plot ID. The other column is height_top_m."""
        with (self.folder / "truth.csv").open() as file:
            return {row["plot_id"]: float(row[column]) for row in csv.DictReader(file)}


def tiny_flight(shared_folder, gps="rtk"):
    """9 photos of 400 x 300 from 8 m, of 3 plots of 2 x 3 m, 101 to 103. The soil is at 200 m.

    The other kinds of GPS are "plain" and "none". All three have the same pictures.
    """
    from cropviewer.workflows.photo_simulation import simulate_photos

    flown = Photographed(shared_folder / f"tiny-flight-{gps}")
    with FileLock(flown.folder.with_suffix(".lock")):
        if not flown.photos.exists():
            simulate_photos(flown.folder, plots=3, photos=9, width_px=400, height_m=8, gps=gps)
    return flown
