"""A plot's traits from its points."""

import math

import numpy as np

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.plots import Bounds, Plot, PlotScene, PlotTraits
from cropviewer.plots.ground import ALLEY_WITHIN_M, Ground, Strip
from cropviewer.plots.survey import Survey

_TOP_CELL_M = 0.05
_POINTS_PER_CELL = 2  # on average, or the cells grow
_VOXEL_M = 0.13
_LAYER_M = 0.01
_STRAY_GAP_M = 0.5
_STRAY_SHARE = 0.01
_FEW_POINTS = 50
_SHOWN_POINTS = 20_000


def measure_plot(survey: Survey, ground: Ground, plot: Plot, cut_m: float) -> PlotTraits:
    strip, inside = _crop(survey, plot)
    if not inside.any():
        return PlotTraits(points=0, flags=("off_cloud",))
    heights, flags = ground.heights(strip)
    return traits_of(plot, strip.along[inside], strip.across[inside], heights[inside], cut_m, flags)


def plot_scene(survey: Survey, ground: Ground, plot: Plot) -> PlotScene:
    strip, inside = _crop(survey, plot)
    if not inside.any():
        return PlotScene(plot, np.empty((0, 3)), np.empty(0))
    heights = ground.heights(strip)[0]
    kept = np.flatnonzero(inside)[_not_stray(heights[inside])]
    shown = np.random.default_rng(0).permutation(kept)[:_SHOWN_POINTS]
    level = np.mean((strip.z - heights)[shown])
    points = np.column_stack([strip.along[shown], strip.across[shown], strip.z[shown] - level])
    return PlotScene(plot, points, heights[shown])


def traits_of(
    plot: Plot, along: Floats, across: Floats, heights: Floats, cut_m: float, flags: tuple[str, ...]
) -> PlotTraits:
    points, kept = len(heights), _not_stray(heights)
    along, across, heights = along[kept], across[kept], heights[kept]

    def cells(size_m: float) -> tuple[Ints, int]:
        """Each point's cell, and how many tile the plot. They stretch a little to fit it."""
        rows, lanes = (max(round(side / size_m), 1) for side in (plot.length_m, plot.width_m))
        row = np.minimum(along / plot.length_m * rows, rows - 1).astype(int)
        lane = np.minimum((across / plot.width_m + 0.5) * lanes, lanes - 1).astype(int)
        return row * lanes + lane, rows * lanes

    spacing_m = math.sqrt(plot.area_m2 / len(heights))
    patch, patches = cells(max(0.3, 3 * spacing_m))
    whole = len(np.unique(patch)) >= 0.9 * patches
    cell, count = cells(max(_TOP_CELL_M, math.sqrt(_POINTS_PER_CELL) * spacing_m))
    tops = np.full(count, -np.inf)
    np.maximum.at(tops, cell, heights)
    tops = tops[np.isfinite(tops)]

    canopy = heights > cut_m
    grown = canopy.sum() >= max(3, _STRAY_SHARE * len(heights))
    column, columns = cells(_VOXEL_M)
    voxels = np.unique((heights[canopy] / _VOXEL_M).astype(int) * columns + column[canopy])
    raised = {
        "partly_off_cloud": not whole,
        "few_points": points < _FEW_POINTS,
        "no_canopy": not grown,
    }
    return PlotTraits(
        points=points,
        height_m=float(np.percentile(heights[canopy], 95)) if grown else None,
        height_mean_m=float(heights[canopy].mean()) if grown else None,
        height_top_m=float(np.percentile(tops, 95)) if grown else None,
        cover=float(np.mean(tops > cut_m)),
        volume_m3=float(np.mean(tops * (tops > cut_m)) * plot.area_m2) if whole else None,
        index_3dvi=len(voxels) / columns if whole else None,
        index_3dpi=_profile_index(heights[canopy], len(heights)),
        flags=(*flags, *(flag for flag, is_raised in raised.items() if is_raised)),
    )


def _crop(survey: Survey, plot: Plot) -> tuple[Strip, Mask]:
    points = survey.store.patch(Bounds.around(plot.corners(ALLEY_WITHIN_M)))
    along, across = plot.to_local(np.column_stack([points["x"], points["y"]])).T
    kept = np.abs(along - plot.length_m / 2) < plot.length_m / 2 + ALLEY_WITHIN_M
    kept &= np.abs(across) <= plot.width_m / 2
    x, y, z = (points[name][kept].astype(float) for name in "xyz")
    strip = Strip(plot, x, y, z, along[kept], across[kept])
    return strip, (strip.along >= 0) & (strip.along <= plot.length_m)


def _not_stray(heights: Floats) -> Mask:
    """Leaves out the few points that empty air parts from all the rest, above or below."""
    ordered = np.sort(heights)
    few = math.ceil(_STRAY_SHARE * len(ordered)) if len(ordered) >= _FEW_POINTS else 0
    gaps = np.flatnonzero(np.diff(ordered) > _STRAY_GAP_M)
    top = ordered[gaps[gaps >= len(ordered) - 1 - few].min(initial=len(ordered) - 1)]
    return (heights <= top) & (heights >= min(-_STRAY_GAP_M, ordered[few]))


def _profile_index(canopy_heights: Floats, all_points: int) -> float:
    """3DPI with k = 1: each layer's share of the points, weighted by the share above it."""
    shares = np.bincount((canopy_heights / _LAYER_M).astype(int))[::-1] / all_points
    return float(np.sum(shares * np.exp(np.cumsum(shares) - shares)))
