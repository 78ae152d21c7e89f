"""The quick biomass methods: their cost, and what thinning, shuffled cuts and uncut dates do.

python -m benchmarks.biomass [speed thinning shuffled dates potato] [--folder FOLDER]

All but potato use the simulated trials of seed 0. Potato needs CROPVIEWER_TEST_DATA.
"""

import argparse
import math
import os
import statistics
import tempfile
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from pathlib import Path

import laspy
import numpy as np

from benchmarks.timing import timed
from cropviewer.biomass.comparing import Effort, compare
from cropviewer.biomass.model import ModelFile
from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.biomass import DATE_MEAN, QUICK
from cropviewer.core.plots import TraitOptions
from cropviewer.core.progress import silent, unwatched
from cropviewer.formats.cuts import read_cuts
from cropviewer.learning.metrics import coverage, mare
from cropviewer.workflows.batch import Trial, TrialFiles
from cropviewer.workflows.biomass_fitting import Wishes, fit_model
from cropviewer.workflows.biomass_samples import Fieldwork, gather_samples
from cropviewer.workflows.biomass_simulation import SENSORS, SimulatedTrial, simulate_biomass
from cropviewer.workflows.biomass_tasks import biomass_tasks, run_biomass_tasks
from cropviewer.workflows.plot_tasks import Visit
from tests.accuracy import potato_r2

_THINNED = *QUICK, "bionet"
_REPEATS = 3


@cache
def trial_of(folder: Path, crop: str) -> SimulatedTrial:
    return simulate_biomass(folder / crop, crop=crop, sensors=SENSORS)


def visited(surveys: list[Path], made: SimulatedTrial) -> AbstractContextManager[list[Visit]]:
    out = made.layout.with_name("unused.csv")
    return Trial.read(TrialFiles(surveys, made.layout), out).visited(out, TraitOptions(), silent)


def estimates(visits: list[Visit], made: SimulatedTrial, model: Path) -> Floats:
    """(surveys, plots, 4): the estimate, its interval, and 1 if the cloud is flagged as unlike."""
    tasks = list(biomass_tasks(visits, made.plots, ModelFile.of(model)).values())
    found = run_biomass_tasks(tasks, silent).values()
    unlike = {"other_sensor", "other_thinning"}
    values = [
        (b.biomass_g_m2, b.biomass_low_g_m2, b.biomass_high_g_m2, bool(unlike & {*b.flags}))
        for b in found
    ]
    return np.array(values, float).reshape(len(visits), -1, 4)


def speed(folder: Path) -> None:
    cases = {}
    for crop in "cotton", "maize":
        made = trial_of(folder, crop)
        cases[crop] = [*made.surveys["lidar"], "--plots", made.layout], ["--cuts", made.cuts]
    if data := os.environ.get("CROPVIEWER_TEST_DATA"):
        potato = Path(data, "trials/potato")
        cases["potato"] = (
            [potato / "potato_canopy.laz", "--plots", potato / "potato_plot_endpoints.csv"],
            ["--cuts", potato / "fieldData.csv", "--value-column", "Yield", "--unit", "g/m2"],
        )
    for name, (files, cuts) in cases.items():
        measure = "plots", "measure", *files, "--out", folder / "plots.csv"
        fit = "biomass", "fit", *files, *cuts, "--methods", "quick", "--out", folder / "fit"
        runs = [(timed(*measure)[0], timed(*fit)[0]) for _ in range(_REPEATS)]
        plots_s, fit_s = map(statistics.median, zip(*runs, strict=True))
        print(f"{name}: plots measure {plots_s:.1f} s, fit {fit_s:.1f} s ({fit_s / plots_s:.2f}x)")


def kept_points(cloud: laspy.LasData, how: str) -> Ints:
    count = len(cloud.points)
    if how == "at random":
        return np.flatnonzero(np.random.default_rng(0).random(count) < 0.25)
    if how == "every fourth":
        return np.arange(0, count, 4)
    cells = ((cloud.xyz - cloud.header.mins) / 0.08).astype(int)
    return np.unique(np.ravel_multi_index(cells.T, cells.max(axis=0) + 1), return_index=True)[1]


def thinning(folder: Path) -> None:
    made = trial_of(folder, "cotton")
    for sensor, surveys in made.surveys.items():
        models = {method: folder / f"{method}.safetensors" for method in _THINNED}
        with visited(surveys, made) as visits:
            work = Fieldwork([read_cuts(made.cuts)], visits, made.plots)
            for method, model in models.items():
                fit_model(work, Wishes([method], method, cut_outside=True), model, silent)
            whole = {method: estimates(visits, made, model) for method, model in models.items()}
        for how in "at random", "every fourth", "to 8 cm voxels":
            (thin := folder / f"{sensor} {how}").mkdir()
            for survey in surveys:
                cloud = laspy.read(survey)
                cloud[kept_points(cloud, how)].write(thin / survey.name)
            with visited(sorted(thin.iterdir()), made) as visits:
                for method, model in models.items():
                    change = (found := estimates(visits, made, model))[..., 0] / whole[method][
                        ..., 0
                    ] - 1
                    sizes, dates = np.abs(change), np.abs(change.mean(axis=1))
                    print(
                        f"{sensor}, {how}, {method}: mean {sizes.mean():.1%}, 95th percentile "
                        f"{np.quantile(sizes, 0.95):.1%}, most {sizes.max():.1%}, most for a "
                        f"date's mean {dates.max():.1%}, flagged {found[..., 3].mean():.0%}"
                    )


def shuffled(folder: Path) -> None:
    for crop in "cotton", "maize":
        made = trial_of(folder, crop)
        with visited(made.surveys["lidar"], made) as visits:
            work = Fieldwork([read_cuts(made.cuts)], visits, made.plots)
            sampled = gather_samples(work, 0, True, math.inf, silent)
        claims, cuts = 0, sampled.lessons
        for seed in range(100):
            grams, rng = cuts.grams.copy(), np.random.default_rng(seed)
            for date in np.unique(cuts.dates):
                grams[cuts.dates == date] = rng.permutation(grams[cuts.dates == date])
            samples = [replace(s, value=v) for s, v in zip(sampled.samples, grams, strict=True)]
            given = samples, replace(cuts, grams=grams), QUICK, Effort(seed)
            claims += compare(*given, silent, unwatched, lambda _: None).chosen != DATE_MEAN
        print(f"{crop}: some method claimed skill in {claims} of 100 shuffles within dates")


def dates(folder: Path) -> None:
    """Cuts on every second or fourth date, scored on the others."""
    made = trial_of(folder, "cotton")
    known = np.array(
        [[(h.biomass_g_m2, h.cut_g_m2) for h in own.values()] for own in made.harvests.values()]
    )
    with visited(made.surveys["lidar"], made) as visits:
        for step in 2, 4:
            cuts, kept = read_cuts(made.cuts), list(made.harvests)[::step]
            rows = tuple(row for row in cuts.readings.rows if row.date in kept)
            work = Fieldwork(
                [replace(cuts, readings=replace(cuts.readings, rows=rows))], visits, made.plots
            )
            fit, _ = fit_model(
                work, Wishes(QUICK, cut_outside=True), folder / "dates.safetensors", silent
            )
            uncut = np.arange(len(visits)) % step > 0
            found, low, high, _ = estimates(visits, made, folder / "dates.safetensors")[uncut].T
            truth, cut = known[uncut].T
            print(
                f"cuts on {len(kept)} dates, {fit.method}: on the others, MARE of the truth "
                f"{mare(found, truth):.3f}, cuts covered {coverage(low, high, cut):.0%}, half "
                f"interval {np.median((high - low) / 2 / found):.0%}"
            )


def potato(folder: Path) -> None:
    for bare_soil in True, False:
        found = potato_r2(Path(os.environ["CROPVIEWER_TEST_DATA"]), bare_soil, folder)
        chosen = dict(Counter(method for method, _ in found))
        print(f"potato, bare soil {bare_soil}: R² {np.mean([*found.values()]):.3f}, by {chosen}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, thinning, shuffled, dates, potato)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for name in options.parts:
            parts[name](Path(scratch))
