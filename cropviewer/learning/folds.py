"""Cross-validation in which the cases of a group, such as one plot's dates, stay together."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import stats

from cropviewer.core.arrays import Floats, Ints

FOLDS = 5
_CHANCE = 0.05


def numbered(labels: Sequence[str]) -> Ints:
    """A number for each label, which does not depend on their order."""
    return np.unique(labels, return_inverse=True)[1]


def grouped_folds(groups: Ints, seed: int | Sequence[int]) -> Ints:
    """Each case's fold. The groups are shuffled, and dealt out like cards."""
    distinct, group = np.unique(groups, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[group] % FOLDS


def out_of_fold(folds: Ints, predict: Callable[[Ints, Ints], Floats]) -> Floats:
    """`predict` is given the cases that it may learn from, and then those to answer for."""
    estimates = np.empty(len(folds))
    for fold in np.unique(folds):
        tested = np.flatnonzero(folds == fold)
        estimates[tested] = predict(np.flatnonzero(folds != fold), tested)
    return estimates


def group_means(values: Floats, groups: Ints, known: Ints, asked: Ints) -> Floats:
    """For each case asked, the mean of the known ones in its group or, failing them, of all."""
    alike = (known[groups[known] == group] for group in groups[asked])
    return np.array([values[rows if len(rows) else known].mean() for rows in alike])


def clearly_worse(
    errors: Floats, rival_errors: Floats, groups: Ints, chance: float = _CHANCE
) -> bool:
    """By a one-sided paired test of squared errors, in which a group's cases count as one."""
    _, group = np.unique(groups, return_inverse=True)
    rises = np.bincount(group, errors**2 - rival_errors**2)
    margin = stats.t.ppf(1 - chance, len(rises) - 1) * stats.sem(rises)
    return bool(rises.mean() > margin)
