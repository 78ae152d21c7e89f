"""How far each range lies to one side, since no tractor drives a straight line."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from cropviewer.core.arrays import Floats, Ints

# From one range to the next. More could slip by a whole row.
_MOST_DRIFT_M = 0.3
_MEMORY = 0.6
_BETTER = 0.05  # in the sum of two correlations


def drifts(profiles: Floats, cell_m: float) -> Ints:
    """In cells, for the section across each range, from where most of them lie."""
    patterns = _patterns(profiles, cell_m)
    reach = max(round(_MOST_DRIFT_M / cell_m), 1)
    steps = np.arange(-reach, reach + 1)
    found, earlier = [0], patterns[0]
    for pattern in patterns[1:]:
        lags = round(np.mean(found[-2:])) + steps
        fits = np.array([(np.roll(pattern, -lag, axis=1) * earlier).sum() for lag in lags])
        found.append(int(lags[(fits - _BETTER * abs(steps) ** 0.5).argmax()]))
        earlier = _MEMORY * earlier + (1 - _MEMORY) * np.roll(pattern, -found[-1], axis=1)
    return np.array(found) - round(np.median(found))


def _patterns(profiles: Floats, cell_m: float) -> Floats:
    """(ranges, 2, cells): slopes, which match rows, and their sizes, which match steps."""
    slopes = np.nan_to_num(gaussian_filter1d(profiles, max(0.06 / cell_m, 0.7), axis=1, order=1))
    patterns = np.stack([slopes, abs(slopes) - abs(slopes).mean(axis=1, keepdims=True)], axis=1)
    return patterns / np.linalg.norm(patterns, axis=2, keepdims=True).clip(1e-9)


def straightened(values: Floats, cells: Ints) -> Floats:
    """Each range's values, whose last axis runs across, moved back by its drift."""
    return np.array([np.roll(part, -by, axis=-1) for part, by in zip(values, cells, strict=True)])
