"""How well estimates agree with the truth."""

import numpy as np

from cropviewer.core.arrays import Floats


def rmse(estimates: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.mean((estimates - truth) ** 2)))


def r_squared(estimates: Floats, truth: Floats) -> float:
    """The share of the variance that is explained, about the 1:1 line. NaN if there is none."""
    variance = float(np.var(truth))
    return 1 - rmse(estimates, truth) ** 2 / variance if variance else np.nan


def coverage(low: Floats, high: Floats, truth: Floats) -> float:
    return float(np.mean((low <= truth) & (truth <= high)))
