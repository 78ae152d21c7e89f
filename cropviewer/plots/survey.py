"""A survey made ready for measuring. Its file is read once; the cache serves from then on."""

import math
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from cropviewer.core.plots import Bounds, SurveySummary
from cropviewer.core.progress import Progress, part
from cropviewer.formats.clouds import read_header
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.store import TILE_M, PointStore, sort_into_tiles
from cropviewer.plots.terrain import lower_envelope, lowest_points


@dataclass(frozen=True)
class Survey:
    summary: SurveySummary
    store: PointStore
    lows: Raster
    terrain: Raster
    color_scale: int  # divides its colours to 8 bits


@dataclass(frozen=True)
class _Index:
    summary: SurveySummary
    lows: Grid
    terrain: Grid
    color_scale: int


_INDEX = TypeAdapter(_Index)


def is_prepared(folder: Path) -> bool:
    return all((folder / name).exists() for name in ("index.json", "points.bin", "grids.npz"))


def prepare_survey(source: Path, folder: Path, progress: Progress) -> Survey:
    """The survey in `folder`, put there first if need be. It appears whole or not at all."""
    if not is_prepared(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="partial-", dir=folder.parent) as scratch:
            draft = Path(scratch) / "survey"
            draft.mkdir()
            _build(source, draft, progress)
            if not is_prepared(folder):  # another worker may have finished it meanwhile
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    index = _INDEX.validate_json((folder / "index.json").read_bytes())
    with np.load(folder / "grids.npz") as grids:
        return Survey(
            index.summary,
            PointStore(folder / "points.bin", grids["runs"]),
            Raster(index.lows, grids["lows"]),
            Raster(index.terrain, grids["terrain"]),
            index.color_scale,
        )


def _build(source: Path, folder: Path, progress: Progress) -> None:
    header = read_header(source)
    store, bounds, brightest = sort_into_tiles(
        source, header.points, folder / "points.bin", part(progress, 0, 0.6)
    )
    bounds = _without_outliers(store, bounds)
    spacing_m = _spacing_m(store, bounds)
    progress(0.6, "Finding the ground")
    lows = lowest_points(store, bounds, spacing_m)
    terrain = lower_envelope(lows, part(progress, 0.8, 1))
    summary = SurveySummary(header.points, bounds, header.crs, brightest > 0, spacing_m)
    index = _Index(summary, lows.grid, terrain.grid, 256 if brightest > 255 else 1)
    np.savez(folder / "grids.npz", runs=store.runs, lows=lows.values, terrain=terrain.values)
    (folder / "index.json").write_bytes(_INDEX.dump_json(index))


def _without_outliers(store: PointStore, bounds: Bounds) -> Bounds:
    """The bounds less a few points far from all others, which would coarsen every grid."""
    weights = store.runs[:, 3]
    low, high = np.quantile(
        store.runs[:, :2], [1e-4, 1 - 1e-4], axis=0, weights=weights, method="inverted_cdf"
    )
    (west, south), (east, north) = ((low - 5) * TILE_M).tolist(), ((high + 6) * TILE_M).tolist()
    return Bounds(
        max(bounds.west, west),
        max(bounds.south, south),
        min(bounds.east, east),
        min(bounds.north, north),
    )


def _spacing_m(store: PointStore, bounds: Bounds) -> float:
    tiles = len(np.unique(store.runs[:, :2], axis=0))
    area_m2 = min(tiles * TILE_M**2, max(bounds.width_m * bounds.height_m, 0.01))
    return math.sqrt(area_m2 / store.runs[:, 3].sum())
