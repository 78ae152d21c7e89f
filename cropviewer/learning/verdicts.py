"""Says whether a new model is better than the current one, and no more than the cases can show."""

from collections.abc import Mapping

import numpy as np
from scipy import stats

from cropviewer.core.arrays import Floats, Ints
from cropviewer.learning.cards import Contest

FEWEST_CASES = 3


def contest(
    cases: str,
    case_of: Ints,
    current: Floats,
    new: Floats,
    figures: Mapping[str, tuple[float, float]],
) -> Contest:
    """Both models' errors on the same examples. The examples of one case count as one."""
    changes = np.array([(new - current)[case_of == case].mean() for case in np.unique(case_of)])
    interval = None
    if len(changes) >= FEWEST_CASES:
        margin = stats.t.ppf(0.975, len(changes) - 1) * stats.sem(changes)
        interval = float(changes.mean() - margin), float(changes.mean() + margin)
    return Contest(cases, len(changes), dict(figures), interval)
