"""Compares the biomass methods on simulated trials, by the same files and steps as a user's."""

import datetime
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cropviewer.biomass.comparing import Effort
from cropviewer.biomass.standings import Standings
from cropviewer.core.arrays import Floats
from cropviewer.core.errors import CropviewerError, InputError
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output, scratch_in
from cropviewer.learning.metrics import coverage, mare
from cropviewer.learning.runs import usual_work
from cropviewer.parallel.pieces import NETWORKS, SCANNING
from cropviewer.parallel.spreading import spread
from cropviewer.workflows.batch import TrialFiles
from cropviewer.workflows.biomass import fit_biomass
from cropviewer.workflows.biomass_fitting import Wishes
from cropviewer.workflows.biomass_simulation import SENSORS, SimulatedTrial, simulate_biomass
from cropviewer.workflows.rows import Row

TABLES = "methods", "uncut_plots"
MOST_TRIALS = 1000
_AT_ONCE = max(20, os.cpu_count() or 1)  # trials on the disk
_ESTIMATES = "biomass_g_m2", "biomass_low_g_m2", "biomass_high_g_m2"
_DECIMALS = {
    "mae": 1,
    "mare": 3,
    "rmse": 1,
    "r2": 3,
    "r2_within_dates": 2,
    "spearman_within_dates": 2,
}


@dataclass(frozen=True)
class Design:
    """What is None is as usual for the crop."""

    plots: int | None = None
    cuts: int | None = None  # plots that are cut
    dates: int | None = None
    length_m: float | None = None


# The paper's 24 plots are cut, and 8 more are grown to test on.
_DESIGNS = {"cotton": Design(32, 24)}


@dataclass(frozen=True)
class _Outcome:
    sensor: str
    standings: Standings
    uncut: Floats  # (rows, 5): the estimate, its interval, what a cut would give, and the truth


def compare_biomass(
    out: Path,
    *,
    crop: str = "cotton",
    sensors: Sequence[str] = SENSORS,
    methods: Sequence[str] = (),
    trials: int = 1,
    seed: int = 0,
    design: Design | None = None,
    work: Path | None = None,
    progress: Progress = silent,
) -> dict[str, list[Row]]:
    """Writes each table into the folder `out`, as a CSV file of its name."""
    if not 1 <= trials <= MOST_TRIALS:
        raise InputError(f"Simulate from 1 to {MOST_TRIALS:,} trials.")
    wishes = Wishes(methods, cut_outside=True, effort=Effort(seed))
    for name in TABLES:
        check_output(out / f"{name}.csv", [])
    sizes, work = vars(design or _DESIGNS.get(crop, Design())), work or usual_work()
    # A trial takes minutes, too long to try one first. On macOS, Open3D must be kept from torch.
    apart = trials > 1 or sys.platform == "darwin"
    scanning, fitting = (replace(needs, apart=apart) for needs in (SCANNING, NETWORKS))
    outcomes: list[_Outcome] = []
    for first in range(0, trials, _AT_ONCE):
        numbers = range(first, min(first + _AT_ONCE, trials))
        here = part(progress, numbers.start / trials, numbers.stop / trials)
        with scratch_in(work) as scratch:
            alike = {"crop": crop, "sensors": sensors, **sizes}
            growing = [partial(_grow, scratch / str(n), seed + n, alike) for n in numbers]
            grown = spread(growing, scanning, "Simulating trials", part(here, 0, 0.3))
            fits = [partial(_outcome, one, s, wishes) for one in grown for s in one.surveys]
            outcomes += spread(fits, fitting, "Comparing the methods", part(here, 0.3, 1))
    by_sensor = [[one for one in outcomes if one.sensor == s] for s in dict.fromkeys(sensors)]
    found = {
        TABLES[0]: [row for own in by_sensor for row in _method_rows(crop, own)],
        TABLES[1]: [_uncut_row(crop, own) for own in by_sensor],
    }
    for name, rows in found.items():
        write_csv(out / f"{name}.csv", list(rows[0]), rows)
    return found


def _grow(out: Path, seed: int, alike: Mapping[str, Any], progress: Progress) -> SimulatedTrial:
    return simulate_biomass(out, seed=seed, progress=progress, **alike)


def _outcome(trial: SimulatedTrial, sensor: str, wishes: Wishes, progress: Progress) -> _Outcome:
    files, out = (
        TrialFiles(trial.surveys[sensor], trial.layout),
        trial.layout.parent / f"{sensor}-fit",
    )
    fit, report = fit_biomass(files, trial.cuts, out, wishes=wishes, progress=progress)
    if {*wishes.tried(len(fit.standings.samples))} - {*fit.standings.estimates}:
        raise CropviewerError(" ".join(fit.card.notes[1:]))  # a study needs every method
    uncut = []
    for row in report.rows:
        if row["plot_id"] not in trial.cut_plots and row.get("biomass_g_m2") is not None:
            known = trial.harvests[datetime.date.fromisoformat(str(row["date"]))][
                str(row["plot_id"])
            ]
            uncut.append([*(row[name] for name in _ESTIMATES), known.cut_g_m2, known.biomass_g_m2])
    return _Outcome(sensor, fit.standings, np.array(uncut, float).reshape(-1, 5))


def _method_rows(crop: str, outcomes: Sequence[_Outcome]) -> list[Row]:
    """Out of fold, against the cuts. Each figure is the mean over the trials."""
    rows, chosen = [], [one.standings.chosen for one in outcomes]
    for method in [*outcomes[0].standings.estimates, "chosen"]:
        scores = [
            one.standings.score(own if method == "chosen" else method)
            for one, own in zip(outcomes, chosen, strict=True)
        ]
        row: Row = {"crop": f"simulated {crop}", "sensor": outcomes[0].sensor, "method": method}
        for name, decimals in _DECIMALS.items():
            known = [value for score in scores if np.isfinite(value := getattr(score, name))]
            row[name] = round(float(np.mean(known)), decimals) if known else None
        row["worst_mare"] = round(max(score.mare for score in scores), 3)
        row["n"] = round(float(np.mean([score.n for score in scores])))
        rows.append(row | {"times_chosen": chosen.count(method) if method != "chosen" else None})
    return rows


def _uncut_row(crop: str, outcomes: Sequence[_Outcome]) -> Row:
    """Of the chosen method's model, pooled over the trials."""
    estimates, low, high, cuts, truth = np.vstack([one.uncut for one in outcomes]).T
    figures = {
        "mare_of_cuts": mare(estimates, cuts),
        "cuts_covered": coverage(low, high, cuts),
        "mare_of_truth": mare(estimates, truth),
        "truth_covered": coverage(low, high, truth),
        "half_interval": float(np.median((high - low) / 2 / estimates)),
    }
    row: Row = {"crop": f"simulated {crop}", "sensor": outcomes[0].sensor, "trials": len(outcomes)}
    return row | {"n": len(cuts)} | {name: round(value, 3) for name, value in figures.items()}
