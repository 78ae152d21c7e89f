"""Sorts a survey of any size and order into a `PointStore`, in one pass and bounded memory."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from cropviewer.core import limits
from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds
from cropviewer.core.progress import Progress
from cropviewer.core.threads import in_threads
from cropviewer.plots.echoes import Tally, counted, packed
from cropviewer.plots.store import STEP_M, TILE_M, PointStore, Records

_POINTS_PER_RUN = 80  # at least, on average, or the index would grow as large as the points
_MOST_HALVINGS = 4


@dataclass(frozen=True)
class Sorted:
    store: PointStore
    points: int
    bounds: Bounds  # by the points, since headers lie
    spacing_m: float  # between neighbouring points, seen from above
    tally: Tally


def sort_points(
    chunks: Iterable[Cloud], expected: int, name: str, path: Path, progress: Progress
) -> Sorted:
    """Each chunk is sorted by cell and written. The index then joins each cell's pieces."""
    corners: list[Floats] = []
    echoes: list[tuple[Ints, bool]] = []

    def checked() -> Iterator[Cloud]:
        for chunk in chunks:
            corners.extend(np.array([end(chunk.x), end(chunk.y)]) for end in (np.min, np.max))
            _check_extent(name, np.array(corners))
            if chunk.echoes:
                echoes.append((counted(chunk.echoes), bool(chunk.echoes.angle_deg.any())))
            yield chunk

    progress(0, f"Reading {name}")
    source = checked()
    first = next(source)
    halvings, found, count = _halvings(first), [], 0
    with path.open("wb") as file:
        for records, runs in in_threads(partial(_by_cell, halvings), chain([first], source)):
            file.write(records.data)
            found.append(runs + (0, 0, count, 0))
            count += len(records)
            progress(min(count / expected, 1), f"Reading {name}")
    runs = _index(np.concatenate(found))
    bounds = _without_outliers(
        runs[:, :2] >> halvings, runs[:, 3], Bounds.around(np.array(corners))
    )
    spacing_m = _spacing_m(runs[:, :2] >> halvings, count, bounds)
    counts, angled = [each for each, _ in echoes], any(each for _, each in echoes)
    tally = Tally.of(np.sum(counts, axis=0), angled) if echoes else Tally()
    return Sorted(PointStore(path, TILE_M / 2**halvings, runs), count, bounds, spacing_m, tally)


def _check_extent(name: str, corners: Floats) -> None:
    if not np.abs(corners).max() <= limits.COORDINATE_KM * 1000:
        raise InputError(
            f"{name} lies over {limits.COORDINATE_KM:,} km from its origin. Check its units."
        )
    if np.ptp(corners, axis=0).max() > limits.SURVEY_KM * 1000:
        (west, south), (east, north) = corners.min(axis=0), corners.max(axis=0)
        raise InputError(
            f"{name} spans over {limits.SURVEY_KM} km, from {west:.0f}, {south:.0f} to {east:.0f}, "
            f"{north:.0f}. Check its units, or crop it to the trial, which removes stray points."
        )


def _halvings(chunk: Cloud) -> int:
    """How often a tile can be halved, for cells that keep enough of each chunk's points."""
    step = len(chunk.x) // 50_000 + 1
    tiles = chunk.x[::step] // TILE_M + 1j * (chunk.y[::step] // TILE_M)
    counts = np.unique(tiles, return_counts=True)[1]
    usual = step * np.average(counts, weights=counts)
    return int(np.clip(math.log(usual / _POINTS_PER_RUN, 4), 0, _MOST_HALVINGS))


def _by_cell(halvings: int, chunk: Cloud) -> tuple[Records, Ints]:
    """The chunk's records in order of cell, and each cell's column, row, first record and count."""
    count = len(chunk.x)
    records, cells = np.zeros((count, 4), np.uint32), []
    for axis, values in enumerate((chunk.x, chunk.y)):
        steps = np.multiply(values, 1 / STEP_M, out=np.empty(count, np.int64), casting="unsafe")
        records[:, axis] = steps  # which keeps the low word
        cells.append(np.right_shift(steps, 32 - halvings, out=steps))
    records[:, 2].view(np.float32)[:] = chunk.z
    if chunk.colors is not None:
        records.view(np.uint8)[:, 12:15] = chunk.colors >> 8
    if chunk.echoes:
        records.view(np.uint8)[:, 15] = packed(chunk.echoes)
    (columns, keys), bits = cells, count.bit_length()
    west, south, width = columns.min(), keys.min(), np.ptp(columns) + 1
    # With its place in its low bits, a key sorts several times faster than by `argsort`.
    keys *= width
    keys += columns
    keys -= south * width + west
    keys <<= bits
    keys += np.arange(count)
    keys.sort()
    order = np.bitwise_and(keys, 2**bits - 1, out=columns)
    keys >>= bits
    firsts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1)
    row, column = np.divmod(keys[firsts], width)
    runs = np.column_stack([column + west, row + south, firsts, np.diff(firsts, append=count)])
    return records.take(order, axis=0), runs


def _index(runs: Ints) -> Ints:
    """The runs in order of cell, each with the count of its whole cell."""
    runs = runs[np.lexsort((runs[:, 0], runs[:, 1]))]
    cell = np.append(0, np.cumsum(np.diff(runs[:, :2], axis=0).any(axis=1)))
    return np.column_stack([runs, np.bincount(cell, runs[:, 3]).astype(np.int64)[cell]])


def _without_outliers(tiles: Ints, counts: Ints, bounds: Bounds) -> Bounds:
    """The bounds less a few points far from all others, which would coarsen every grid."""
    few = np.clip(5 / counts.sum(), 1e-4, 0.01)
    low, high = np.quantile(tiles, [few, 1 - few], axis=0, weights=counts, method="inverted_cdf")
    (west, south), (east, north) = ((low - 5) * TILE_M).tolist(), ((high + 6) * TILE_M).tolist()
    return Bounds(
        max(bounds.west, west),
        max(bounds.south, south),
        min(bounds.east, east),
        min(bounds.north, north),
    )


def _spacing_m(tiles: Ints, points: int, bounds: Bounds) -> float:
    filled = len(np.unique(tiles[:, 0] * 2**32 + tiles[:, 1]))
    area_m2 = min(filled * TILE_M**2, max(bounds.width_m * bounds.height_m, 0.01))
    return math.sqrt(area_m2 / points)
