"""A survey's heights in terms that last while the crop grows."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter

from cropviewer.core.arrays import Floats
from cropviewer.plots.grid import Grid, Raster

_LOWEST_CROP_M = 0.03
_LEVEL_SAMPLES = 200_000
_EDGE_M = 0.3


def crop_level_m(heights: Raster) -> float:
    """The height of the taller crop, or of the ridges where nothing grows."""
    sample = heights.values.ravel()[:: 1 + heights.values.size // _LEVEL_SAMPLES]
    raised = sample[sample > _LOWEST_CROP_M]
    return max(float(np.percentile(raised, 75)) if len(raised) else 0, 2 * _LOWEST_CROP_M)


@dataclass(frozen=True)
class Looks:
    """Maps on one grid, each 0 where the survey has no points."""

    grid: Grid
    level_m: float
    known: Floats  # 1 where it has points
    cover: Floats  # 1 under crop of any height, so that plots may change rank
    tops: Floats  # 1 under the tallest crop: it tells seedlings from their ridges
    edges: Floats  # positive just inside an outline or on a row, negative just outside

    @classmethod
    def of(cls, heights: Raster, grid: Grid) -> "Looks":
        own, level_m = heights.grid, crop_level_m(heights)
        seen = np.isfinite(heights.values)
        tall = np.where(seen, heights.values / level_m, 0).astype(np.float32)
        x, y = ((np.arange(count) + 0.5) * grid.cell_m for count in grid.shape[::-1])
        span = max(grid.cell_m / own.cell_m, 1)
        rows = _tents((y + grid.south - own.south) / own.cell_m - 0.5, span, own.shape[0])
        columns = _tents((x + grid.west - own.west) / own.cell_m - 0.5, span, own.shape[1])
        weight, cover, relief = (
            np.ascontiguousarray(rows @ values @ columns.T)
            for values in (seen.astype(np.float32), _ramp(tall, 0.15, 0.45), tall.clip(-0.3, 1.6))
        )
        known = (weight > 0).astype(np.float32)
        cover, relief = cover / weight.clip(1e-6), relief / weight.clip(1e-6)
        total, count = (
            gaussian_filter(values, _EDGE_M / grid.cell_m, truncate=2.5)
            for values in (relief, known)
        )
        edges = 0.5 * np.tanh(10 * (relief - total / count.clip(1e-6))) * known
        return cls(grid, level_m, known, cover, _ramp(relief, 0.6, 1), edges)


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return ((values - low) / (high - low)).clip(0, 1)


def _tents(middles: Floats, span: float, cells: int) -> sparse.csr_array:
    """The matrix that sums a line of cells within `span` of each middle, the nearest most."""
    near = np.floor(middles).astype(int)[:, None] + np.arange(-math.ceil(span), math.ceil(span) + 1)
    weights = 1 - abs(near - middles[:, None]) / span
    used = (weights > 0) & (near >= 0) & (near < cells)
    entries = weights[used].astype(np.float32), (used.nonzero()[0], near[used])
    return sparse.csr_array(entries, shape=(len(middles), cells))
