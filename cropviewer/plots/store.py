"""A survey's points, sorted into tiles on disk, so that any patch is read without the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cropviewer.core.arrays import Ints
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds
from cropviewer.core.progress import Progress
from cropviewer.formats.clouds import Cloud, read_chunks

TILE_M = 4.0
WIDEST_SURVEY_M = 20_000
_RECORD = np.dtype([("x", "f8"), ("y", "f8"), ("z", "f4"), ("color", "u2", 3)])
_STREAM_POINTS = 2_000_000

Points = NDArray[np.void]  # records of x, y, z and color


@dataclass(frozen=True)
class PointStore:
    path: Path
    runs: Ints  # (runs, 4): tile column, tile row, first record, count

    def within(self, bounds: Bounds) -> Iterator[Points]:
        """The points of every tile that touches the bounds, a few million at a time."""
        column, row = self.runs[:, 0], self.runs[:, 1]
        wanted = (column >= bounds.west // TILE_M) & (column <= bounds.east // TILE_M)
        wanted &= (row >= bounds.south // TILE_M) & (row <= bounds.north // TILE_M)
        runs = self.runs[wanted, 2:]
        groups = np.flatnonzero(np.diff(np.cumsum(runs[:, 1]) // _STREAM_POINTS)) + 1
        with self.path.open("rb") as file:
            for group in np.split(runs, groups):
                points = np.empty(group[:, 1].sum(), _RECORD)
                space = points.view(np.uint8).data
                for first, size in (group * _RECORD.itemsize).tolist():
                    file.seek(first)
                    space = space[file.readinto(space[:size]) :]
                if len(space):
                    raise InputError(f"{self.path} is damaged. Delete the cache folder.")
                yield points

    def patch(self, bounds: Bounds) -> Points:
        return np.concatenate(list(self.within(bounds)))


def sort_into_tiles(
    source: Path, count: int, path: Path, progress: Progress
) -> tuple[PointStore, Bounds, int]:
    """The store, the true bounds of the points (headers lie), and the largest colour value."""
    runs, corners, brightest, written = [], [], 0, 0
    with path.open("wb") as file:
        for chunk in read_chunks(source):
            progress(written / count, f"Reading {source.name}")
            corners += [(chunk.x.min(), chunk.y.min()), (chunk.x.max(), chunk.y.max())]
            if not np.ptp(corners, axis=0).max() <= WIDEST_SURVEY_M:
                raise InputError(
                    f"{source.name} spans over {WIDEST_SURVEY_M // 1000} km. Crop it to the trial."
                )
            points, chunk_runs = _by_tile(chunk)
            file.write(points.view(np.uint8).data)
            runs.append(chunk_runs + (0, 0, written, 0))
            brightest = max(brightest, 0 if chunk.colors is None else int(chunk.colors.max()))
            written += len(points)
    return PointStore(path, np.concatenate(runs)), Bounds.around(np.array(corners)), brightest


def _by_tile(chunk: Cloud) -> tuple[Points, Ints]:
    column, row = (np.floor(values / TILE_M).astype(np.int64) for values in (chunk.x, chunk.y))
    tile = (column - column.min()) * (np.ptp(row) + 1) + row - row.min()
    # Small integers sort by radix, which is several times faster.
    order = np.argsort(tile.astype(np.min_scalar_type(tile.max())), kind="stable")
    points = np.zeros(len(order), _RECORD)
    points["x"], points["y"], points["z"] = chunk.x[order], chunk.y[order], chunk.z[order]
    if chunk.colors is not None:
        points["color"] = chunk.colors.take(order, axis=0)
    firsts = np.flatnonzero(np.diff(tile[order], prepend=-1))
    counts = np.diff(firsts, append=len(order))
    return points, np.column_stack([column[order[firsts]], row[order[firsts]], firsts, counts])
