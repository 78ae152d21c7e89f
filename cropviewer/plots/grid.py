"""Square cells over a piece of land. Row 0 is the southernmost."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, map_coordinates

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.plots import Bounds


@dataclass(frozen=True)
class Grid:
    west: float
    south: float
    cell_m: float
    shape: tuple[int, int]

    @classmethod
    def over(cls, bounds: Bounds, cell_m: float) -> "Grid":
        shape = math.floor(bounds.height_m / cell_m) + 1, math.floor(bounds.width_m / cell_m) + 1
        return cls(bounds.west, bounds.south, cell_m, shape)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def bounds(self) -> Bounds:
        north, east = np.multiply(self.shape, self.cell_m) + (self.south, self.west)
        return Bounds(self.west, self.south, float(east), float(north))

    def cells_of(self, x: Floats, y: Floats) -> Ints:
        """Each point's cell, counted row by row. Points outside get `size`, one past the last."""
        row, column = (
            np.floor((y - self.south) / self.cell_m),
            np.floor((x - self.west) / self.cell_m),
        )
        inside = (row >= 0) & (row < self.shape[0]) & (column >= 0) & (column < self.shape[1])
        return np.where(inside, row * self.shape[1] + column, self.size).astype(np.int64)

    def centers(self) -> tuple[Floats, Floats]:
        row, column = np.indices(self.shape) + 0.5
        return self.west + column * self.cell_m, self.south + row * self.cell_m


@dataclass(frozen=True)
class Raster:
    grid: Grid
    values: Floats  # at the cells' centres

    def at(self, x: Floats, y: Floats) -> Floats:
        grid = self.grid
        places = [(y - grid.south) / grid.cell_m - 0.5, (x - grid.west) / grid.cell_m - 0.5]
        return np.asarray(map_coordinates(self.values, places, order=1, mode="nearest"))


def cell_medians(cells: Ints, values: Floats, size: int) -> Floats:
    """The median of the values in each of `size` cells; NaN in an empty one."""
    ordered = np.append(values[np.lexsort((values, cells))], np.nan)
    counts = np.bincount(cells, minlength=size)[:size]
    firsts = np.cumsum(counts) - counts
    middles = (ordered[firsts + (counts - 1) // 2] + ordered[firsts + counts // 2]) / 2
    return np.where(counts > 0, middles, np.nan)


def nearest_filled(empty: Mask) -> tuple[Floats, tuple[Ints, ...]]:
    """For every cell, how many cells away the nearest filled one is, and its index."""
    distances, index = distance_transform_edt(empty, return_indices=True)
    return distances, tuple(index)
