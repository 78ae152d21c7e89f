"""Cuts that are so far from their date's others that they must be mistyped or misplaced."""

import numpy as np

from cropviewer.biomass.lessons import Lessons
from cropviewer.core.arrays import Floats

_FEWEST_CUTS = 5  # of a date
_TIMES, _DEVIATIONS = 4, 5
_MOST_SHARE = 0.1  # more than this are no slips, but a table that does not fit the field


def slips(cuts: Lessons) -> dict[int, float]:
    """By row, how many times its date's median each is. One would bend the whole date's level.

    A plot that is as unusual in size is no slip. Nor is a zero, whose pull is bounded.
    """
    found: dict[int, float] = {}
    bulks_m = np.array([canopy.structure.bulk_m for canopy in cuts.canopies])
    for day in np.unique(cuts.days):
        rows = np.flatnonzero((cuts.days == day) & (cuts.grams > 0))
        if len(rows) >= _FEWEST_CUTS:
            own, for_size = _apart(cuts.grams[rows]), _apart(cuts.grams[rows] / bulks_m[rows])
            far = max(np.log(_TIMES), _DEVIATIONS * 1.48 * np.median(np.abs(for_size)))
            odd = (np.abs(own) > np.log(_TIMES)) & (for_size * np.sign(own) > far)
            if odd.sum() <= max(1, _MOST_SHARE * len(rows)):
                found |= zip(rows[odd].tolist(), np.exp(own[odd]).tolist(), strict=True)
    return found


def _apart(values: Floats) -> Floats:
    return np.log(values / np.median(values))
