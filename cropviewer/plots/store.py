"""A survey's points, sorted into cells on disk, so that any patch is read without the rest.

A record is 32-bit words: x and y within the point's 4 m tile, z, and colour with the echo. A word
divides the tile into nanometres, which is all that float64 holds of a UTM coordinate.
"""

import bisect
import math
import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cropviewer.core.arrays import Floats, Ints, Picture
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds
from cropviewer.core.threads import in_threads

TILE_M = 4.0
STEP_M = TILE_M / 2**32
_GROUP_POINTS = 1_000_000
_GOLDEN = 0.6180339887

Records = NDArray[np.uint32]  # (n, 4)


@dataclass(frozen=True)
class Points:
    x: Floats
    y: Floats
    z: Floats
    colors: Picture  # (n, 3)
    echoes: Ints  # packed


@dataclass(frozen=True)
class PointStore:
    path: Path
    cell_m: float  # a tile, halved some number of times
    # A run is points of one cell that lie together in the file. In order of row, each has its
    # cell's column and row, its first record, its count, and the count of its whole cell.
    runs: Ints

    @property
    def is_whole(self) -> bool:
        return self.path.stat().st_size >= 16 * int((self.runs[:, 2] + self.runs[:, 3]).max())

    def select(self, bounds: Bounds) -> Ints:
        """The runs of the cells that touch the bounds."""
        rows = bounds.south // self.cell_m, bounds.north // self.cell_m + 1
        first, last = (_first_at(self.runs[:, 1], row) for row in rows)
        runs = self.runs[first:last]
        west, east = bounds.west // self.cell_m, bounds.east // self.cell_m
        return runs.take(np.flatnonzero((runs[:, 0] >= west) & (runs[:, 0] <= east)), axis=0)

    def points(self, runs: Ints, most_per_m2: float = math.inf) -> Points:
        """The runs' points. Cells that are denser than asked for are thinned evenly."""
        shares = np.minimum(max(most_per_m2 * self.cell_m**2, 1) / runs[:, 4], 1)
        return self._thinned(runs, shares)

    def sample(self, count: int) -> Points:
        """About that many points of the whole survey, each as likely as any other."""
        return self._thinned(self.runs, min(count / self.runs[:, 3].sum(), 1))

    def within(self, bounds: Bounds, most_per_m2: float = math.inf) -> Iterator[Points]:
        """The points of every cell that touches the bounds, about a million at a time."""
        runs = self.select(bounds)
        groups = np.split(runs, np.flatnonzero(np.diff(np.cumsum(runs[:, 3]) // _GROUP_POINTS)) + 1)
        return in_threads(lambda group: self.points(group, most_per_m2), groups)

    def _thinned(self, runs: Ints, shares: Floats | float) -> Points:
        # Rounding by the golden ratio keeps the share even where a run gives under one point.
        counts = (runs[:, 3] * shares + _fraction(np.arange(len(runs)) * _GOLDEN)).astype(np.int64)
        runs, counts = runs[counts > 0], np.minimum(counts, runs[:, 3])[counts > 0]
        records = self._records(_spread(runs[:, 2], runs[:, 3], counts))
        corners = runs[:, :2] * self.cell_m // TILE_M * TILE_M
        x, y = (records[:, axis] * STEP_M for axis in (0, 1))
        x += np.repeat(corners[:, 0], counts)
        y += np.repeat(corners[:, 1], counts)
        octets = records.view(np.uint8)
        return Points(x, y, records[:, 2].view(np.float32), octets[:, 12:15], octets[:, 15])

    def _records(self, indexes: Ints) -> Records:
        # The file is mapped anew each time, or every page ever read would count as our memory.
        try:
            with self.path.open("rb") as file:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return np.frombuffer(mapped, np.uint32).reshape(-1, 4).take(indexes, axis=0)
        except (ValueError, IndexError) as error:
            raise InputError(f"{self.path} is damaged. Delete the cache folder.") from error


def _first_at(ordered: Ints, value: float) -> int:
    return bisect.bisect_left(ordered, value)  # numpy's search would first copy the column


def _fraction(values: Floats) -> Floats:
    return values - np.floor(values)  # many times faster than % 1


def _spread(firsts: Ints, counts: Ints, kept: Ints) -> Ints:
    """The indexes of `kept` records from each run, spread over the whole run."""
    starts = np.cumsum(kept) - kept
    if np.array_equal(counts, kept):
        return np.repeat(firsts - starts, kept) + np.arange(kept.sum())
    serial = np.arange(kept.sum(), dtype=float)
    # Even steps would pick whole columns of a raster. Those of the golden ratio never line up.
    places = serial - np.repeat(starts, kept) + _fraction(serial * _GOLDEN)
    return np.repeat(firsts, kept) + (places * np.repeat(counts / kept, kept)).astype(np.int64)
