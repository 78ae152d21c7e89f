"""One height for each cell, where the photos agree on it."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from cropviewer.core.arrays import Floats, Mask
from cropviewer.photos.dense.cells import Box
from cropviewer.photos.dense.patches import Patch

_AGREE = 1.5  # cells' sides: what an error of under a pixel does to a height
_BLOCK = 8  # cells
_COMPANY = 60  # cells at a like height, in 5 by 5 blocks
_LAYER = 4  # cells' sides
REACH = 3 * _BLOCK  # how far a cell's fate depends on others


def fuse(patches: Sequence[Patch], box: Box, cell_m: float) -> Floats:
    heights = _agreed(np.array([patch.heights(box) for patch in patches]), _AGREE * cell_m)
    heights[_strays(heights / cell_m)] = np.nan
    return heights


def _agreed(stack: Floats, within_m: float) -> Floats:
    """The mean of the largest group that agrees, if it has two photos and half of them all."""
    offered = np.isfinite(stack).sum(axis=0)
    stack = np.sort(stack, axis=0)[: offered.max()]
    most, total = np.zeros(offered.shape, int), np.zeros(offered.shape, np.float32)
    for heights in stack:
        group = np.abs(stack - heights) <= within_m
        count = group.sum(axis=0)
        total = np.where(count >= most, np.where(group, stack, 0).sum(axis=0), total)
        most = np.maximum(most, count)
    return total / np.where((most >= 2) & (2 * most >= offered), most, np.nan).astype(np.float32)


def _strays(heights: Floats) -> Mask:
    """Cells with too few others at a like height nearby, which two photos matched by chance."""
    strays = np.zeros(heights.shape, bool)
    rows, columns = np.nonzero(np.isfinite(heights))
    if len(rows):
        layers = np.floor(heights[rows, columns] / _LAYER).astype(int)
        places = rows // _BLOCK, columns // _BLOCK, layers - layers.min()
        counts = np.zeros([place.max() + 1 for place in places], np.float32)
        np.add.at(counts, places, np.float32(1))
        company = ndimage.uniform_filter(counts, (5, 5, 3), mode="constant") * 75
        strays[rows, columns] = company[places] < _COMPANY - 0.5
    return strays
