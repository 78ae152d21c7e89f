"""How well estimates put the cases in order, which is what a breeder selects on."""

import numpy as np
from scipy import stats

from cropviewer.core.arrays import Floats, Ints

FEWEST_TO_RANK = 3


def rank_correlation(estimates: Floats, truth: Floats) -> float:
    """Spearman's. NaN for too few cases, or if either side is constant."""
    if len(truth) < FEWEST_TO_RANK or not np.ptp(estimates) or not np.ptp(truth):
        return np.nan
    return float(np.corrcoef(stats.rankdata(estimates), stats.rankdata(truth))[0, 1])


def rank_correlation_within(estimates: Floats, truth: Floats, groups: Ints) -> float:
    """The mean of each group's own, weighted by its cases."""
    members = [groups == group for group in np.unique(groups)]
    found = np.array([(rank_correlation(estimates[m], truth[m]), m.sum()) for m in members])
    found = found[np.isfinite(found[:, 0])]
    return float(np.average(found[:, 0], weights=found[:, 1])) if len(found) else np.nan
