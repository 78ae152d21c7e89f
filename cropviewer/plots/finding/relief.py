"""Heights on a scale where a hedge or a stray point cannot outvote a low crop."""

import numpy as np
from scipy.ndimage import uniform_filter

from cropviewer.core.arrays import Floats

_KNEE_M = 0.25
_DEEPEST_FURROW_M = 0.3
_TALLEST_CROP_M = 6.0


def relief_of(heights_m: Floats | float) -> Floats:
    """In proportion to height near the soil, and its logarithm higher up."""
    return np.arcsinh(np.clip(heights_m, -_DEEPEST_FURROW_M, _TALLEST_CROP_M) / _KNEE_M)


def without_pinholes(values: Floats) -> Floats:
    """Empty cells take the mean of the cells around them; the land outside the survey stays NaN."""
    for _ in range(2):
        seen = np.isfinite(values)
        sums = uniform_filter(np.where(seen, values, 0), 3)
        shares = uniform_filter(seen.astype(np.float32), 3)
        values = np.divide(sums, shares, out=values.copy(), where=~seen & (shares > 0.1))
    return values


def mean_seen(values: Floats, axis: int | None = None) -> Floats:
    """The mean of what is not NaN; NaN, with no warning, where that is nothing."""
    seen = np.isfinite(values)
    counts = seen.sum(axis)
    return np.where(seen, values, 0).sum(axis) / np.where(counts > 0, counts, np.nan)
