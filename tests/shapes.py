"""Crops of simple shapes, whose traits are known without measuring."""

import numpy as np

from cropviewer.core.clouds import Cloud
from cropviewer.core.plots import Plot, TraitOptions

EAST, NORTH = 500_000, 5_800_000
USUAL = TraitOptions()
BLOCK_PLOT = Plot("1", (EAST + 3, NORTH + 5), (EAST + 7, NORTH + 5), 2)


def shaped(heights):
    """A 10 m square of sloping soil, under a crop whose height is a function of x and y."""
    x, y = (values.ravel() + 0.0125 for values in np.mgrid[0:10:0.025, 0:10:0.025])
    return Cloud(x + EAST, y + NORTH, 100 + 0.05 * y + heights(x, y))


def block(height_m=0.8):
    """A flat-topped crop over the western half of BLOCK_PLOT."""
    return shaped(lambda x, y: height_m * ((x > 3) & (x < 5) & (abs(y - 5) < 1)))


def rows(places=(4.5, 5.5), top=lambda x, row: 0.8):
    """Rows 0.4 m wide along the whole of BLOCK_PLOT."""
    return shaped(
        lambda x, y: sum((abs(y - row) < 0.2) * top(x, row) for row in places) * (abs(x - 5) < 2)
    )
