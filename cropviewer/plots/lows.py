"""The bottom layer of points in each cell of a survey, which is where soil may be."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import SurveySummary
from cropviewer.plots.grid import CellLevels, Grid
from cropviewer.plots.store import Points, PointStore

_CELL_M = 0.25
_MOST_CELLS = 1_000_000
_POINTS_PER_CELL = 40  # more would only gather more strays
_MOST_POINTS = 12_000_000
_STRAYS_PER_CELL = 2
_DENSE_CELL = 10  # points, from which the lowest few may be strays
_LAYER_M = 0.06
_NEIGHBOURS = [(north, east) for north in range(7) for east in range(7) if (north, east) != (3, 3)]
_SUPPORTERS = 3
_LEAST_FIRMNESS = 0.03
_CLEAR_AIR_M, _BEYOND_CHANCE = 0.15, 6


@dataclass(frozen=True)
class Lows:
    grid: Grid
    levels: Floats  # NaN in an empty cell
    firmness: Floats  # near 1 for a surface, and near 0 for the ragged underside of a canopy
    lone: Floats  # the level of a pulse that may have found the soil through leaves; mostly NaN


def find_lows(
    store: PointStore, summary: SurveySummary, height_of: Callable[[Points], Floats]
) -> Lows:
    """`height_of` may give NaN for points that are not to count."""
    grid = Grid.at_most(_MOST_CELLS, summary.bounds, max(_CELL_M, summary.spacing_m))
    filled_m2 = summary.points * summary.spacing_m**2
    density = min(_POINTS_PER_CELL / grid.cell_m**2, _MOST_POINTS / filled_m2)
    cells, heights = [], []
    for points in store.within(summary.bounds, density):
        found = height_of(points).astype(np.float32)
        cell = np.where(np.isnan(found), grid.size, grid.cells_of(points.x, points.y))
        cells.append(cell.astype(np.int32))
        heights.append(np.nan_to_num(found))
    levels = CellLevels(np.concatenate(cells), np.concatenate(heights), grid.size)

    bottom = _lowest_supported(levels, grid) - 1e-4
    under, layer, next_layer = (levels.count_under(bottom + n * _LAYER_M) for n in range(3))
    # A layer's middle does not sink with noise, as its lowest point does.
    middles = levels.nth((under + layer - 1) // 2)
    firmness = ((layer - under) - (next_layer - layer)) / np.maximum(levels.counts, 1)
    firmest = max(np.quantile(np.append(firmness[levels.counts > 0], 0), 0.95), _LEAST_FIRMNESS)
    firmness = np.clip(firmness / firmest, _LEAST_FIRMNESS, 1) ** 2
    lone = _lone_returns(levels).reshape(grid.shape)
    return Lows(grid, middles.reshape(grid.shape), firmness.reshape(grid.shape), lone)


def _lone_returns(levels: CellLevels) -> Floats:
    """The level of a bottom layer with more clear air above it than chance would leave."""
    lowest, tops = levels.nth(0), levels.nth(levels.counts - 2)
    layer = levels.count_under(lowest + _LAYER_M).clip(1)
    air_m = levels.nth(layer) - lowest
    # Returns thin out downwards in a canopy, so its lowest often lies some way under the next.
    thinning_m = np.maximum(tops - lowest - air_m, _LAYER_M) / np.log(levels.counts.clip(2))
    clear = (air_m > np.maximum(_CLEAR_AIR_M, _BEYOND_CHANCE * thinning_m)) & (
        levels.counts - layer >= 6
    )
    return np.where(clear, levels.nth(layer // 2), np.nan)


def _lowest_supported(levels: CellLevels, grid: Grid) -> Floats:
    """Each cell's lowest point, passing over a few that no neighbouring cells are level with."""
    rows, columns = grid.shape
    lowest = levels.nth(0).reshape(grid.shape).astype(np.float32)
    around = np.pad(lowest, 3, constant_values=np.nan)
    support = np.zeros(grid.shape, np.uint8)
    for north, east in _NEIGHBOURS:
        support += np.abs(around[north : north + rows, east : east + columns] - lowest) < _LAYER_M
    doubtful = (support.ravel() < _SUPPORTERS) & (levels.counts >= _DENSE_CELL)
    return levels.nth(doubtful * _STRAYS_PER_CELL)
