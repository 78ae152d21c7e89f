"""Scores against answers known in another way. The tests and the benchmarks share them."""

import math

import numpy as np

from cropviewer.biomass.comparing import Effort, compare
from cropviewer.core.biomass import QUICK
from cropviewer.core.cuts import CutChoices
from cropviewer.core.plots import TraitOptions
from cropviewer.core.progress import silent, unwatched
from cropviewer.ears.measure import measure_ear
from cropviewer.formats.cuts import read_cuts
from cropviewer.learning.cards import shipped_model
from cropviewer.workflows.batch import Trial, TrialFiles
from cropviewer.workflows.biomass_samples import Fieldwork, gather_samples
from cropviewer.workflows.ear_tasks import load_model
from tests.conftest import read_csv
from tests.foreign import random_case, see


def foreign_errors(count, end_hidden):
    """Mean errors of size, and median errors of pose, on the unrelated generator's ears."""
    rng, model = np.random.default_rng(5), load_model(shipped_model("maize"))
    means, medians = [], []
    for _ in range(count):
        ear, leaves = random_case(rng, end_hidden)
        result = measure_ear(*see(ear, rng, leaves), model).result
        found = result.measurement
        sizes = abs(found.length_m / ear.length_m - 1), abs(found.width_m / ear.width_m - 1)
        covered = found.length_range_m[0] <= ear.length_m <= found.length_range_m[1]
        means.append((*sizes, "end_hidden" in result.flags, covered))
        turn = np.degrees(np.arccos(np.array(found.rotation)[:, 0] @ ear.axis))
        medians.append((np.linalg.norm(np.subtract(found.center_m, ear.center)), turn))
    names = "length", "width", "flagged", "length_covered", "center_m", "axis_deg"
    return dict(zip(names, [*np.mean(means, axis=0), *np.median(medians, axis=0)], strict=True))


def banana_error(rows):
    [row] = rows
    return float(row["length_mm"]) / 196 - 1


def apple_figures(rows, data):
    truth = {(t["capture"], t["ear"]): t for t in read_csv(data / "captures/apples/truth.csv")}
    ratios, balls = {"YES": [], "NO": []}, {"60.0": [], "120.0": []}
    for row in (row for row in rows if row["length_mm"]):
        true = truth[row["capture"], row["ear"]]
        size = float(row["length_mm"]) + float(row["width_mm"])
        ratios[true["occluded"]].append(
            size / (float(true["axis_1_mm"]) + float(true["axis_2_mm"]))
        )
        balls.get(true["axis_1_mm"], []).append(size)
    return {
        "sized": sum(map(len, ratios.values())) / len(truth),
        "unhidden": np.median(ratios["NO"]),
        "hidden_to_unhidden": np.median(ratios["YES"]) / np.median(ratios["NO"]),
        "balls": np.mean(balls["120.0"]) / np.mean(balls["60.0"]),
    }


def check_apples(rows, data):
    figures = apple_figures(rows, data)
    assert figures["sized"] >= 0.9
    assert 0.95 <= figures["unhidden"] <= 1.2
    assert 0.94 <= figures["hidden_to_unhidden"] <= 1.06
    assert 1.8 <= figures["balls"] <= 2.25


def potato_correlation(rows, data):
    assert len(rows) == 126
    yields = {row["Plot"]: row["Yield"] for row in read_csv(data / "trials/potato/fieldData.csv")}
    pairs = [(float(r["height_m"]), float(yields[r["plot_id"]])) for r in rows if r["height_m"]]
    assert len(pairs) >= 120
    return np.corrcoef(np.transpose(pairs))[0, 1]


def potato_r2(data, bare_soil, scratch):
    """The chosen method's out-of-fold R² of yield, by its name and the seed of the folds."""
    potato, found = data / "trials/potato", {}
    ground = potato / "potato_bare_soil.laz" if bare_soil else None
    files = TrialFiles([potato / "potato_canopy.laz"], potato / "potato_plot_endpoints.csv", ground)
    trial = Trial.read(files, scratch / "unused.csv")
    cuts = read_cuts(potato / "fieldData.csv", CutChoices("Yield", "g/m2"))
    with trial.visited(scratch / "unused.csv", TraitOptions(), silent) as visits:
        sampled = gather_samples(Fieldwork([cuts], visits, trial.plots), 7, False, math.inf, silent)
    assert len(sampled.samples) >= 120
    for seed in range(10):
        standings = compare(
            sampled.samples, sampled.lessons, QUICK, Effort(seed), silent, unwatched, lambda _: None
        )
        found[standings.chosen, seed] = standings.score(standings.chosen).r2
    return found
