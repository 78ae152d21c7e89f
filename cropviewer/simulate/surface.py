"""The cloud that photogrammetry makes of a scene: a smooth skin over it, and nothing beneath."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Bounds

if TYPE_CHECKING:
    from cropviewer.simulate.lidar.tracing import Scene

_CELLS_CLOSED, _CELLS_LOST = 3, 2  # gaps and tops narrower than these are not seen
_FINEST_M = 0.015
_NOISE_SPAN_M = 0.25  # over which the error stays much the same
_OWN_NOISE = 0.3  # each point's own error, as a share of that which it has with its neighbours


def surface_cloud(
    scene: "Scene",
    area: Bounds,
    points_per_m2: float,
    rng: Generator,
    smoothing_m: float = 0.04,
    noise_m: float = 0.012,
) -> Floats:
    """Points (n, 3) over the area.

    `smoothing_m` is the standard deviation of the blur. Gaps under about three times that are
    closed, and tops under twice that are lost. `noise_m` is the standard deviation of elevation.
    """
    cell_m = max(smoothing_m, _FINEST_M)
    seen = area.grown(5 * cell_m)
    x, y = np.arange(seen.west, seen.east, cell_m), np.arange(seen.south, seen.north, cell_m)
    tops = ndimage.grey_closing(scene.tops(*np.meshgrid(x, y, indexing="ij")), _CELLS_CLOSED)
    skin = ndimage.gaussian_filter(ndimage.grey_opening(tops, _CELLS_LOST), smoothing_m / cell_m)

    places = _spread(area, points_per_m2, rng)
    offsets_m = (places - (seen.west, seen.south)).T
    knots = rng.standard_normal([int(m / _NOISE_SPAN_M) + 2 for m in (seen.width_m, seen.height_m)])
    # Interpolating between the knots leaves two thirds of their spread.
    shared = 1.5 * ndimage.map_coordinates(knots, offsets_m / _NOISE_SPAN_M, order=1)
    errors = (shared + _OWN_NOISE * rng.standard_normal(len(places))) / math.hypot(1, _OWN_NOISE)
    z = ndimage.map_coordinates(skin, offsets_m / cell_m, order=1) + noise_m * errors
    return np.column_stack([places, z])


def _spread(area: Bounds, points_per_m2: float, rng: Generator) -> Floats:
    """A point anywhere in each square of a grid, as the pixels of depth maps give them."""
    size_m = np.array([area.width_m, area.height_m])
    counts = np.maximum(np.round(size_m * math.sqrt(points_per_m2)), 1).astype(int)
    squares = np.indices(counts).reshape(2, -1).T
    return (squares + rng.random(squares.shape)) * size_m / counts + (area.west, area.south)
