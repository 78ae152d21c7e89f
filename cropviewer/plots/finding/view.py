"""The field turned so that its rows run down the array and its alleys across it."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.ndimage import affine_transform

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Point
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.grid import Raster

_FINE_CELL_M = 0.05
_MOST_CELLS = 16e6
# Long enough for the leaves of one piece to say nothing about the next.
_PIECE_M = 0.5


@dataclass(frozen=True)
class Span:
    """A stretch of one of a view's axes, in metres."""

    first: float
    last: float

    @property
    def size(self) -> float:
        return self.last - self.first

    @property
    def middle(self) -> float:
        return (self.first + self.last) / 2

    def scaled(self, by: float) -> "Span":
        return self.resized(self.size * by)

    def resized(self, size: float) -> "Span":
        return Span(self.middle - size / 2, self.middle + size / 2)

    def cells(self, cell_m: float) -> slice:
        first = max(round(self.first / cell_m), 0)
        return slice(first, max(round(self.last / cell_m), first) + 1)


@dataclass(frozen=True)
class View:
    values: Floats  # (along, across); NaN outside the survey
    cell_m: float
    origin: Floats  # where the first cell's centre is in the survey
    axes: Floats  # (2, 2): unit vectors along and across, which need not be square

    @classmethod
    def of(cls, raster: Raster, along: Floats, across: Floats) -> "View":
        grid, axes = raster.grid, np.array([along, across])
        corners = np.array(list(product((0, grid.shape[1] - 1), (0, grid.shape[0] - 1))))
        places = corners * grid.cell_m @ np.linalg.inv(axes)
        start, size = places.min(axis=0) @ axes, np.ptp(places, axis=0)
        cell_m = min(grid.cell_m, max(_FINE_CELL_M, float(np.sqrt(size.prod() / _MOST_CELLS))))
        values = affine_transform(
            raster.values,
            axes.T[::-1] * cell_m / grid.cell_m,
            start[::-1] / grid.cell_m,
            tuple((size / cell_m).astype(int) + 1),
            order=1,
            cval=np.nan,
        )
        return cls(values, cell_m, start + grid.cell_m / 2 + (grid.west, grid.south), axes)

    def transposed(self) -> "View":
        return replace(self, values=self.values.T, axes=self.axes[::-1])

    def between(self, first: int, last: int) -> "View":
        """Only these cells across."""
        origin = self.origin + first * self.cell_m * self.axes[1]
        return replace(self, values=self.values[:, first:last], origin=origin)

    def point(self, along_m: float, across_m: float) -> Point:
        east, north = self.origin + np.array([along_m, across_m]) @ self.axes
        return float(east), float(north)

    def profile(self, along: Span) -> Floats:
        """The mean section across a stretch."""
        return mean_seen(self.values[along.cells(self.cell_m)], axis=0)

    def sections(self, along: Span, count: int | None = None) -> Floats:
        """The profiles of a stretch's pieces. Where they agree, a feature is no accident."""
        values = self.values[along.cells(self.cell_m)]
        pieces = np.array_split(values, count or pieces_in(along.size))
        return np.array([mean_seen(piece, axis=0) for piece in pieces])


def pieces_in(size_m: float) -> int:
    return max(round(size_m / _PIECE_M), 3)
