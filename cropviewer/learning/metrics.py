"""How well estimates agree with the truth."""

import math

import numpy as np

from cropviewer.core.arrays import Floats, Ints


def rmse(estimates: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.mean((estimates - truth) ** 2)))


def r_squared(estimates: Floats, truth: Floats) -> float:
    """The share of the variance that is explained, about the 1:1 line. NaN if there is none."""
    variance = float(np.var(truth))
    return 1 - rmse(estimates, truth) ** 2 / variance if variance > 1e-24 else np.nan


def coverage(low: Floats, high: Floats, truth: Floats) -> float:
    return float(np.mean((low <= truth) & (truth <= high)))


def r_squared_within(estimates: Floats, truth: Floats, groups: Ints) -> float:
    """The share of the variance about each group's own mean that is explained.

    A crop grows so much that knowing the date alone gives a high R². It gives 0 here.
    """
    _, group = np.unique(groups, return_inverse=True)
    means = (np.bincount(group, truth) / np.bincount(group))[group]
    return r_squared(estimates - means, truth - means)


def covering(misses: Floats) -> float:
    """The bound that a new case's miss stays under 9 times in 10, or the greatest so far."""
    rank = math.ceil(0.9 * (len(misses) + 1))
    return float(np.sort(misses)[min(rank, len(misses)) - 1])


def mare(estimates: Floats, truth: Floats) -> float:
    """The mean absolute relative error. A truth of zero has none, and is left out."""
    kept = truth != 0
    return float(np.mean(np.abs(estimates[kept] / truth[kept] - 1))) if kept.any() else np.nan
