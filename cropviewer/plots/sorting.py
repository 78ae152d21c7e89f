"""Sorts a survey of any size and order into a `PointStore`, in two passes and bounded memory."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds
from cropviewer.core.progress import Progress, part
from cropviewer.core.threads import in_threads
from cropviewer.plots.store import STEP_M, TILE_M, PointStore, Records, in_groups

WIDEST_SURVEY_M = 20_000
_POINTS_PER_CELL = 200  # at least, on average, or the index would grow as large as the points
_MOST_HALVINGS = 4


@dataclass(frozen=True)
class Sorted:
    store: PointStore
    points: int
    bounds: Bounds  # by the points, since headers lie
    spacing_m: float  # between neighbouring points, seen from above


def sort_points(
    chunks: Iterable[Cloud], expected: int, name: str, path: Path, progress: Progress
) -> Sorted:
    """Each chunk is first sorted by tile. Then each tile's pieces are joined and sorted by cell."""
    corners: list[Floats] = []

    def checked() -> Iterator[Cloud]:
        for chunk in chunks:
            corners.extend(np.array([end(chunk.x), end(chunk.y)]) for end in (np.min, np.max))
            if not np.ptp(corners, axis=0).max() <= WIDEST_SURVEY_M:
                raise InputError(
                    f"{name} spans over {WIDEST_SURVEY_M // 1000} km. "
                    "Check its units, or crop it to the trial."
                )
            yield chunk

    rough, reading = path.with_suffix(".tiles"), part(progress, 0, 0.8)
    runs = _write(rough, in_threads(_by_tile, checked()), expected, f"Reading {name}", reading)
    tiles, count = PointStore(rough, TILE_M, runs), int(runs[:, 3].sum())
    bounds = _without_outliers(runs, Bounds.around(np.array(corners)))
    spacing_m = _spacing_m(runs, bounds)
    fitting = math.log2(TILE_M / spacing_m / math.sqrt(_POINTS_PER_CELL))
    halvings = int(np.clip(fitting, 0, _MOST_HALVINGS))
    pieces = in_threads(partial(_by_cell, tiles, halvings), in_groups(runs))
    cells = _write(path, pieces, count, f"Sorting {name}", part(progress, 0.8, 1))
    rough.unlink()
    return Sorted(PointStore(path, TILE_M / 2**halvings, cells), count, bounds, spacing_m)


def _write(
    path: Path, pieces: Iterable[tuple[Records, Ints]], count: int, doing: str, progress: Progress
) -> Ints:
    """Writes sorted pieces one after another, and returns all their runs in order of row."""
    found, written = [], 0
    progress(0, doing)
    with path.open("wb") as file:
        for records, runs in pieces:
            file.write(records.data)
            found.append(runs + (0, 0, written, 0))
            written += len(records)
            progress(min(written / count, 1), doing)
    runs = np.concatenate(found)
    return runs[np.lexsort((runs[:, 0], runs[:, 1]))]


def _by_tile(chunk: Cloud) -> tuple[Records, Ints]:
    records = np.zeros((len(chunk.x), 4), np.uint32)
    tiles = []
    for axis, values in enumerate((chunk.x, chunk.y)):
        steps = (values * (1 / STEP_M)).astype(np.int64)
        records[:, axis] = steps  # which keeps the low word
        tiles.append(np.right_shift(steps, 32, out=steps).astype(np.int32))
    records[:, 2].view(np.float32)[:] = chunk.z
    if chunk.colors is not None:
        records.view(np.uint8)[:, 12:15] = chunk.colors >> (8 if chunk.colors.max() > 255 else 0)
    (west, east), (south, _) = ((int(tile.min()), int(tile.max())) for tile in tiles)
    width = east - west + 1
    records, keys, spans = _sorted(records, (tiles[1] - south) * width + (tiles[0] - west))
    return records, np.column_stack([keys % width + west, keys // width + south, spans])


def _by_cell(tiles: PointStore, halvings: int, runs: Ints) -> tuple[Records, Ints]:
    records, side = tiles.records(runs), 2**halvings
    corners, tile = np.unique(runs[:, :2], axis=0, return_inverse=True)
    keys = np.repeat((tile.ravel() * side**2).astype(np.uint32), runs[:, 3])
    if halvings:
        keys += (records[:, 1] >> (32 - halvings) << halvings) + (records[:, 0] >> (32 - halvings))
    records, cells, spans = _sorted(records, keys)
    within = np.column_stack([cells % side, cells // side % side])
    return records, np.column_stack([corners[cells // side**2] * side + within, spans])


def _sorted(records: Records, keys: Ints) -> tuple[Records, Ints, Ints]:
    """The records in order of key, the keys that occur, and each one's first record and count."""
    # Small integers sort by radix, which is several times faster.
    keys = keys.astype(np.min_scalar_type(keys.max()))
    order = np.argsort(keys, kind="stable")
    keys = keys.take(order)
    firsts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1)
    spans = np.column_stack([firsts, np.diff(firsts, append=len(keys))])
    return records.take(order, axis=0), keys[firsts].astype(np.int64), spans


def _without_outliers(runs: Ints, bounds: Bounds) -> Bounds:
    """The bounds less a few points far from all others, which would coarsen every grid."""
    low, high = np.quantile(
        runs[:, :2], [1e-4, 1 - 1e-4], axis=0, weights=runs[:, 3], method="inverted_cdf"
    )
    (west, south), (east, north) = ((low - 5) * TILE_M).tolist(), ((high + 6) * TILE_M).tolist()
    return Bounds(
        max(bounds.west, west),
        max(bounds.south, south),
        min(bounds.east, east),
        min(bounds.north, north),
    )


def _spacing_m(runs: Ints, bounds: Bounds) -> float:
    tiles = 1 + np.count_nonzero(np.diff(runs[:, :2], axis=0).any(axis=1))
    area_m2 = min(tiles * TILE_M**2, max(bounds.width_m * bounds.height_m, 0.01))
    return math.sqrt(area_m2 / runs[:, 3].sum())
