"""Scores estimates against the exact LAI of an exam's plots."""

import numpy as np

from cropviewer.core.arrays import Arrays, Floats
from cropviewer.lai.estimates import Estimates
from cropviewer.lai.model import LaiModel
from cropviewer.lai.tiles import per_plot
from cropviewer.learning.cards import Comparison
from cropviewer.learning.metrics import coverage, r_squared, rmse
from cropviewer.learning.verdicts import contest

_VERDICTS = {
    "better": "The new model is better on these simulated plots.",
    "worse": "Keep the current model: the new one is worse on these simulated plots.",
    "unclear": "Keep the current model: the new one is not clearly better.",
    "too few": "There are too few plots to tell which model is better.",
}


def truth_of(exam: Arrays) -> Floats:
    return per_plot(exam, exam["lai"])


def answers(model: LaiModel, exam: Arrays) -> Estimates:
    return model.estimate(exam, per_plot(exam, exam["unseen"]))


def errors(lai: Floats, truth: Floats) -> dict[str, float]:
    figures = {
        "rmse": rmse(lai, truth),
        "r2": r_squared(lai, truth),
        "bias": float(np.mean(lai - truth)),
    }
    return {name: round(value, 3) for name, value in figures.items()}


def covered_pct(found: Estimates, truth: Floats) -> float:
    return round(100 * coverage(found.low, found.high, truth), 1)


def scores(model: LaiModel, exam: Arrays, scenes: int) -> dict[str, float]:
    found, truth = answers(model, exam), truth_of(exam)
    return {
        "test_plots": scenes,
        "measured_pct": round(100 * len(truth) / scenes, 1),
        **errors(found.lai, truth),
        "interval_covers_pct": covered_pct(found, truth),
        "beer_lambert_rmse": errors(per_plot(exam, exam["plot_beer_lambert"]), truth)["rmse"],
    }


def against(model: LaiModel, rival: LaiModel, rival_id: str, exam: Arrays) -> Comparison:
    truth = truth_of(exam)
    current, new = (answers(each, exam).lai for each in (rival, model))
    figures = {
        name: (was, errors(new, truth)[name]) for name, was in errors(current, truth).items()
    }
    before, after = ((lai - truth) ** 2 for lai in (current, new))
    found = contest("simulated test plots", np.arange(len(truth)), before, after, figures)
    return Comparison(rival_id, (found,), _VERDICTS[found.outcome])
