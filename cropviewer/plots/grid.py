"""Square cells over a piece of land. Row 0 is the southernmost."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt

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

    @classmethod
    def at_most(cls, cells: int, bounds: Bounds, cell_m: float) -> "Grid":
        """Cells of `cell_m`, or as much larger as keeps their number near `cells`."""
        return cls.over(bounds, max(cell_m, math.sqrt(bounds.width_m * bounds.height_m / cells)))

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
        north, east = ((np.arange(count) + 0.5) * self.cell_m for count in self.shape)
        x, y = np.broadcast_arrays(self.west + east, self.south + north[:, None])
        return x, y


@dataclass(frozen=True)
class Raster:
    grid: Grid
    values: Floats  # at the cells' centres

    def at(self, x: Floats, y: Floats) -> Floats:
        """Blends the four nearest cells. Past the edge, the edge's values hold."""
        grid, (rows, columns) = self.grid, self.values.shape
        row, north = _between((y - grid.south) / grid.cell_m - 0.5, rows)
        column, east = _between((x - grid.west) / grid.cell_m - 0.5, columns)
        flat, corner = self.values.ravel(), row * columns + column
        right, up = int(columns > 1), columns * (rows > 1)
        low, high = flat.take(corner), flat[up:].take(corner)
        low += (flat[right:].take(corner) - low) * east
        high += (flat[up + right :].take(corner) - high) * east
        return low + (high - low) * north

    def on(self, grid: Grid) -> Floats:
        """The values at another grid's centres, a row at a time so that a large one fits."""
        x = grid.west + (np.arange(grid.shape[1]) + 0.5) * grid.cell_m
        y = grid.south + (np.arange(grid.shape[0]) + 0.5) * grid.cell_m
        return np.array([self.at(x, np.full_like(x, north)) for north in y], np.float32)


class CellLevels:
    """Each cell's heights in order, from one sort of them all."""

    _SPAN_M = 2.0**15  # sets each cell's heights apart from the next cell's

    def __init__(self, cells: Ints, heights: Floats, size: int) -> None:
        """Heights in cell `size`, outside the grid, are left out."""
        self._bases = np.arange(size + 1) * self._SPAN_M
        near = np.clip(heights, 1 - self._SPAN_M / 2, self._SPAN_M / 2 - 1)
        self._keys = np.append(np.sort(cells * self._SPAN_M + near), np.inf)
        edges = np.searchsorted(self._keys, self._bases - self._SPAN_M / 2)
        self._firsts, self.counts = edges[:-1], np.diff(edges)

    def nth(self, rank: Ints | int) -> Floats:
        """The height with `rank` others beneath it, or the highest there is; NaN if none."""
        keys = self._keys[self._firsts + np.minimum(rank, self.counts - 1)]
        return np.where(self.counts > 0, keys - self._bases[:-1], np.nan)

    def count_under(self, levels: Floats) -> Ints:
        keys = self._bases[:-1] + np.nan_to_num(levels)
        return np.searchsorted(self._keys, keys) - self._firsts

    def medians(self) -> Floats:
        return (self.nth((self.counts - 1) // 2) + self.nth(self.counts // 2)) / 2


def nearest_filled(empty: Mask) -> tuple[Floats, tuple[Ints, ...]]:
    """For every cell, how many cells away the nearest filled one is, and its index."""
    distances, index = distance_transform_edt(empty, return_indices=True)
    return distances, tuple(index)


def _between(places: Floats, count: int) -> tuple[Ints, Floats]:
    """The index before each place, and the share of the way from it to the next."""
    places = np.clip(places, 0, count - 1)
    before = np.minimum(np.floor(places), max(count - 2, 0))
    return before.astype(np.intp), places - before
