"""Follows alleys and margins up over a rise, where a stiff sheet would pass beneath them.

Soil runs on smoothly and ends at a step up to the crop. A canopy ends at a step down.
"""

import numpy as np
from scipy import sparse
from scipy.ndimage import minimum_filter
from scipy.sparse.csgraph import connected_components

from cropviewer.core.arrays import Floats, Mask

_STEP_M = 0.1  # between neighbouring cells
_SMOOTH_M = 0.05


def open_soil(cells: Floats, seeds: Mask) -> Mask:
    """The cells that are reached smoothly from known soil, and stand on no step."""
    # Taking the lowest of its neighbours for each cell joins the furrows across the ridges.
    levels = np.where(np.isnan(cells), np.nan, minimum_filter(np.nan_to_num(cells, nan=np.inf), 3))
    free = np.isfinite(levels) & ~_raised(levels) & ~_raised(levels.T).T
    index = np.arange(levels.size).reshape(levels.shape)
    start, rest, same = slice(None, -1), slice(1, None), slice(None)
    sides = [((same, start), (same, rest)), ((start, same), (rest, same))]
    sides += [((start, start), (rest, rest)), ((start, rest), (rest, start))]
    links = []
    for one, other in sides:
        joined = free[one] & free[other] & (np.abs(levels[one] - levels[other]) < _SMOOTH_M)
        links.append(np.array([index[one][joined], index[other][joined]]))
    pairs = np.hstack(links)
    graph = sparse.coo_array((np.ones(pairs.shape[1], bool), pairs), shape=(levels.size,) * 2)
    patches = connected_components(graph, directed=False)[1].reshape(levels.shape)
    return free & (cells - levels < _SMOOTH_M) & np.isin(patches, patches[seeds & free])


def _raised(levels: Floats) -> Mask:
    """Whether the nearest step to either side of a cell, along its row, leads down."""
    rises = np.nan_to_num(np.diff(levels, axis=1))
    steps = np.pad(np.sign(rises) * (np.abs(rises) > _STEP_M), ((0, 0), (1, 1)))

    def latest(signs: Floats) -> Floats:
        places = np.maximum.accumulate((signs != 0) * np.arange(signs.shape[1]), axis=1)
        return np.take_along_axis(signs, places, axis=1)[:, :-1]

    return (latest(steps) > 0) | (latest(steps[:, ::-1])[:, ::-1] < 0)
