"""How often surveys are aligned, refused or wrongly moved, and how long it takes.

python -m benchmarks.alignment [PAIRS]    (real input is read from CROPVIEWER_TEST_DATA)
"""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cropviewer.core.plots import Plot
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds import write_cloud
from cropviewer.plots.alignment import align_season, find_shift
from cropviewer.simulate.trial import CRS, ORIGIN, Flight, TrialDesign, simulate_season
from tests import seasons

_SEED = 2027  # not one that the method was developed on
_WRONG_M = 0.15

Outcome = tuple[Sequence[Plot], Shift, Shift | None]  # the plots, the error and its correction


def show(title: str, outcomes: Sequence[Outcome]) -> None:
    for kind, shifted in (("shifted", True), ("in register", False)):
        cases = [case for case in outcomes if bool(case[1]) == shifted]
        misses = np.array([seasons.worst_miss_m(*case) for case in cases if case[2] is not None])
        line = f"{title}, {kind}: {len(cases)} surveys, {len(cases) - len(misses)} refused"
        if not shifted:
            line += f", {np.count_nonzero(misses)} moved"
        elif len(misses):
            line += f", {np.sum(misses > _WRONG_M)} more than {_WRONG_M} m off; worst plot's miss: "
            line += f"median {np.median(misses):.3f} m, largest {misses.max():.3f} m"
        if cases:
            print(line, flush=True)


def varied_pairs(pairs: int) -> None:
    for number, event in enumerate(seasons.EVENTS):
        outcomes = []
        for index in range(pairs * (4 if event == "none" else 1)):
            rng = np.random.default_rng([_SEED, number, index])
            field, error, first, second = seasons.random_pair(rng, event, shifted=index % 2)
            outcomes.append((field.plots, error, find_shift(first, second)))
        show(f"Simulated pairs, event: {event}", outcomes)


def simulated_seasons(folder: Path) -> None:
    rng, outcomes = np.random.default_rng(_SEED), []
    for season, radius_m in enumerate((0.3, 0.4, 0.5, 0.6)):
        design = TrialDesign(4, 12, plant_radius_m=radius_m, points_per_m2=400, strays=1e-3)
        errors = [Shift(*rng.uniform(-0.5, 0.5, 2), turn, ORIGIN) for turn in (0, 0.5, 0)]
        flights = [
            *(Flight(0.2, errors[0]), Flight(0.4), Flight(0.6, errors[1]), Flight(0.8)),
            *(Flight(1, errors[2], lodged=0.2), Flight(1, lodged=0.4)),
        ]
        trials, maps = simulate_season(design, flights, rng), {}
        for date, trial in enumerate(trials):
            write_cloud(path := folder / f"season{season}_{date}.las", trial.cloud, CRS)
            maps[str(date)] = seasons.heights_of(path, folder)
        shifts = align_season(maps.__getitem__, list(maps), "1", silent)
        del shifts["1"]
        outcomes += [(trials[0].plots, flights[int(d)].shift, shifts[d]) for d in shifts]
    show("Simulated seasons of clouds", outcomes)


def large_trial() -> None:
    rng, field = np.random.default_rng(_SEED), seasons.Field(ranges=20, columns=20, rows=4)
    error = field.error(0.3, -0.4, 0.5)
    first, second = seasons.survey(field, 0.5, rng), seasons.survey(field, 1, rng, error)
    start = time.process_time()
    shift = find_shift(first, second)
    show(f"400 plots in {time.process_time() - start:.2f} s of CPU", [(field.plots, error, shift)])


def potato(trial: Path, folder: Path) -> None:
    rng, path = np.random.default_rng(_SEED), trial / "potato_canopy.laz"
    canopy, outcomes = seasons.heights_of(path, folder), []
    land = canopy.grid.bounds
    diagonal = Plot("all", (land.west, land.south), (land.east, land.north), 1)
    for turn_deg in (0, 0, 0, 0.3, -0.6, 0.9):
        error = Shift(*rng.uniform(-0.7, 0.7, 2), turn_deg, diagonal.middle)
        copy = seasons.thinned_copy(path, error, folder, rng)
        outcomes.append(([diagonal], error, find_shift(canopy, copy)))
    show("Potato canopy against thinned copies", outcomes)
    soil = seasons.heights_of(trial / "potato_bare_soil.laz", folder)
    show("Potato canopy against bare soil", [([diagonal], Shift(), find_shift(canopy, soil))])


if __name__ == "__main__":
    large_trial()
    varied_pairs(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
    with tempfile.TemporaryDirectory() as scratch:
        simulated_seasons(Path(scratch))
        if data := os.environ.get("CROPVIEWER_TEST_DATA"):
            potato(Path(data, "trials", "potato"), Path(scratch))
