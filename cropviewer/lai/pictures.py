"""A tile seen from above, as maps of where pulses were stopped and where they got through.

A few hundred points cannot show whether leaves lie one over another. A map of every pulse can.
"""

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.plots import Bounds
from cropviewer.lai.returns import CUT_M, Gaps, Keeps, Returns
from cropviewer.plots.grid import Grid

SIDE_M, CELLS = 2.0, 48
COARSE_CELLS = 12  # of the maps of leaf area that a network draws from it
# A picture's channels are these, then what the soil and each storey stopped, then a tripod's light.
INSIDE, TOP_M, BOTTOM_M = 0, 1, 2
STOREYS = 3


def grid_of(tile: Bounds, cells: int = CELLS) -> Grid:
    """The tile lies in its middle."""
    west, south = (tile.west + tile.east - SIDE_M) / 2, (tile.south + tile.north - SIDE_M) / 2
    return Grid(west, south, SIDE_M / cells, (cells, cells))


def cells_in(grid: Grid, along: Floats, across: Floats) -> Ints:
    """Of places in the tile. Those on its edge are not lost to rounding."""
    cells = grid.shape[0]
    row, column = (
        (offsets / grid.cell_m).astype(np.intp).clip(0, cells - 1)
        for offsets in (across - grid.south, along - grid.west)
    )
    return row * cells + column


def picture_of(tile: Bounds, returns: Returns, gaps: Gaps, top_m: float, keeps: Keeps) -> Floats:
    """(channels, CELLS, CELLS)"""
    grid, height = grid_of(tile), returns.height
    cell, leafy = cells_in(grid, returns.along, returns.across), height > CUT_M
    tops, bottoms = np.zeros(grid.size, np.float32), np.full(grid.size, np.inf, np.float32)
    np.maximum.at(tops, cell[leafy], height[leafy])
    np.minimum.at(bottoms, cell[leafy], height[leafy])
    storey = leafy * (1 + (height * (STOREYS / top_m)).astype(np.intp).clip(0, STOREYS - 1))
    stopped_m2 = np.bincount(
        storey * grid.size + cell, returns.share * gaps.beam_m2, (1 + STOREYS) * grid.size
    )
    stopped = np.log1p(stopped_m2 / grid.cell_m**2).reshape(-1, *grid.shape)
    inside = _inside(tile, grid) * keeps(*grid.centers())
    heights = np.stack([tops, np.minimum(bottoms, tops)]).reshape(-1, *grid.shape)
    lights = gaps.lights.repeat(CELLS // COARSE_CELLS, 1).repeat(CELLS // COARSE_CELLS, 2)
    return np.concatenate([inside[None], heights, stopped, lights], dtype=np.float32)


def _inside(tile: Bounds, grid: Grid) -> Floats:
    """The share of each cell that the tile covers."""
    from_middle = np.abs(np.arange(CELLS) + 0.5 - CELLS / 2)
    across, along = (
        (side_m / 2 / grid.cell_m - from_middle + 0.5).clip(0, 1)
        for side_m in (tile.height_m, tile.width_m)
    )
    return np.outer(across, along)
