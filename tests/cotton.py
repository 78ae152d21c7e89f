"""A small simulated trial of cotton with cuts, as files. It is made once in a run of the tests.

def test_something(shared_folder):
    trial = cotton_trial(shared_folder)
"""

import csv
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from cropviewer.formats.layouts import read_layout

DATES = "2026-01-25", "2026-02-23", "2026-04-03"


@dataclass(frozen=True)
class Flown:
    """Shared by all tests: copy a file before you change it."""

    folder: Path

    def surveys(self, sensor="lidar"):
        """One for each of DATES, at 300 points per m². The other sensor is "photos"."""
        return [self.folder / sensor / f"cotton_{date}.laz" for date in DATES]

    @property
    def layout(self):
        return self.folder / "plots.csv"

    @property
    def cuts(self):
        """plot_id, date and biomass_g_m2, for every plot on every date."""
        return self.folder / "cuts.csv"

    @property
    def plots(self):
        return read_layout(self.layout).plots

    def truth(self, column="biomass_g_m2"):
        """By plot ID and ISO date. The other column is cut_g_m2."""
        with (self.folder / "truth.csv").open() as file:
            return {(r["plot_id"], r["date"]): float(r[column]) for r in csv.DictReader(file)}


def cotton_trial(shared_folder):
    """16 plots of 2 x 3 m, 101 to 208, with about 35, 400 and 1,200 g/m² on the three dates."""
    from cropviewer.workflows.biomass_simulation import SENSORS, simulate_biomass

    trial = Flown(shared_folder / "cotton-trial")
    with FileLock(trial.folder.with_suffix(".lock")):
        if not trial.surveys(SENSORS[-1])[-1].exists():
            simulate_biomass(
                trial.folder, sensors=SENSORS, plots=16, dates=3, points_per_m2=300, length_m=3
            )
    return trial
