"""The ground under a plot, as its own pulses show it.

Plots' heights rely on alleys, since photos show no soil under a crop. But seedlings at a plot's
end can pass for ridges, and a field may have no alleys. Gaps suffer more from that than heights do.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from cropviewer.core.arrays import Floats
from cropviewer.plots.grid import Raster
from cropviewer.plots.ground import soil_level
from cropviewer.plots.strip import Patch, Strip

_LANE_M, _STEP_M = 0.06, 0.01
_DEEPEST_M, _HIGHEST_M = 0.15, 0.3  # of soil, from the terrain
_LAYER_M = 0.035  # to either side of the ground
_FEWEST_IN_LANE, _FEWEST_IN_LAYER = 6, 5
_MOST_POINTS = 6000
_CLEARLY_BETTER = 1.03


def best_ground(strip: Strip, given: Raster, terrain: Raster) -> Raster:
    """The given ground, unless the plot's lowest returns lie closer on the survey's terrain."""
    low = strip.sample[(strip.sample.along >= 0) & (strip.sample.along <= strip.plot.length_m)]
    low = low[np.arange(len(low)) % (len(low) // _MOST_POINTS + 1) == 0]
    places = strip.places()
    level = Raster(strip.grid, terrain.at(places[..., 0], places[..., 1]).astype(np.float32))
    raised = low.above(level)
    lanes, profile = _profile(raised, strip.plot.width_m)
    best, fit = given, _fit(low.above(given).z)
    for soil in (np.full_like(profile, soil_level(raised.z)), profile):
        if (other := _fit(raised.z - np.interp(raised.across, lanes, soil))) > fit + _edge(fit):
            relief = np.interp(strip.grid.centers()[1][:, :1], lanes, soil).astype(np.float32)
            best, fit = Raster(strip.grid, level.values + relief), other
    return best


def layering(heights: Floats) -> float:
    """How many times more returns lie on the ground than just off it. Leaves give about 1.

    The heights are in order.
    """
    edges = _LAYER_M * np.array([-3, -1, 1, 3], heights.dtype)
    under, layer, over = np.diff(np.searchsorted(heights, edges).tolist())
    return float(layer / (under + over + 1)) if layer >= _FEWEST_IN_LAYER else 0


def _edge(fit: int) -> float:
    return (_CLEARLY_BETTER - 1) * abs(fit) + 3


def _fit(heights: Floats) -> int:
    """Nothing lies under true soil."""
    return int(np.sum(np.abs(heights) < 0.025) - 2 * np.sum(heights < -0.05))


def _profile(raised: Patch, width_m: float) -> tuple[Floats, Floats]:
    """Lanes along the plot, and the level of the lowest dense layer in each."""
    count, steps = max(round(width_m / _LANE_M), 1), round((_DEEPEST_M + _HIGHEST_M) / _STEP_M)
    raised = raised[(raised.z > -_DEEPEST_M) & (raised.z < _HIGHEST_M - _STEP_M)]
    lane = ((raised.across / width_m + 0.5) * count).astype(np.intp).clip(0, count - 1)
    cells = lane * steps + ((raised.z + _DEEPEST_M) / _STEP_M).astype(np.intp)
    counts = np.bincount(cells, minlength=count * steps).reshape(count, steps).astype(float)
    layers = 5 * uniform_filter1d(counts, 5, mode="constant")
    first = (layers >= np.maximum(layers.max(axis=1, keepdims=True) / 3, 1)).argmax(axis=1)
    within = counts * (np.abs(np.arange(steps) - first[:, None] - 1) <= 4)
    known = within.sum(axis=1) >= _FEWEST_IN_LANE
    lanes = ((np.arange(count) + 0.5) / count - 0.5) * width_m
    if not known.any():
        return lanes, np.zeros(count)
    levels = within[known] @ (np.arange(steps) + 0.5) / within[known].sum(axis=1)
    return lanes, np.interp(lanes, lanes[known], levels * _STEP_M - _DEEPEST_M)
