"""A plot's traits from its points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.flags import raised
from cropviewer.core.plots import Plot, PlotTraits, TraitOptions
from cropviewer.plots.ground import Ground
from cropviewer.plots.stand import SHORTEST_STRETCH_M, row_tops
from cropviewer.plots.strip import MOST_STRAYS, Patch, crop_strip
from cropviewer.plots.survey import Survey

_TOP_CELL_M = 0.05
_POINTS_PER_CELL = 2  # on average, or the cells grow
_LAYER_M = 0.01
_STRAY_GAP_M = 0.5
_THIN_AIR = 0.003  # the share of the points under which that much air counts as empty
_LEAST_CANOPY = 0.01
_FEW_POINTS, _TOO_FEW_POINTS = 50, 5
LEAST_KEPT = 0.1


def measure_plot(
    survey: Survey, ground: Ground, plot: Plot, options: TraitOptions, excluded: Sequence[Plot] = ()
) -> PlotTraits:
    return read_plot(survey, ground, Land(plot, excluded), options)[0]


def read_plot(
    survey: Survey, ground: Ground, land: "Land", options: TraitOptions
) -> tuple[PlotTraits, Patch | None]:
    """Its traits, and the points that they are of, with z as their height above the ground."""
    try:
        strip = crop_strip(survey.store, land.plot)
    except UnmeasurableError as error:
        return PlotTraits(flags=(error.flag,)), None
    if not strip.inside:
        return PlotTraits(points=0, flags=("off_cloud",)), None
    surface, flags = ground.under(strip)
    traits, points = _traits_of(land, strip.inside.above(surface), options)
    return replace(traits, flags=(*flags, *traits.flags)), points


@dataclass(frozen=True)
class Land:
    """A plot less its excluded areas, cut into cells that stretch a little to fit it."""

    plot: Plot
    excluded: Sequence[Plot]

    def keeps(self, along: Floats, across: Floats) -> Mask:
        kept = np.ones(along.shape, bool)
        for area in self.excluded:
            kept &= ~area.covers(self.plot.to_world(np.stack([along, across], axis=-1)))
        return kept

    @cached_property
    def kept_share(self) -> float:
        return float(self.cells(max(0.02, math.sqrt(self.plot.area_m2 / 1e6))).mean())

    def cells(self, size_m: float, at: tuple[float, float] = (0.5, 0.5)) -> Mask:
        """Whether each cell, (along, across), is kept `at` that share of its sides."""
        length, width = self.plot.length_m, self.plot.width_m
        shape = max(round(length / size_m), 1), max(round(width / size_m), 1)
        if not self.excluded:
            return np.ones(shape, bool)
        row, lane = np.indices(shape) + np.reshape(at, (2, 1, 1))
        return self.keeps(row * length / shape[0], (lane / shape[1] - 0.5) * width)

    def whole_cells(self, size_m: float) -> Mask:
        """Those that no excluded area clips, if there are any. A clipped cell fills fewer cubes."""
        places = product((0.05, 0.5, 0.95), repeat=2) if self.excluded else [(0.5, 0.5)]
        whole = np.all([self.cells(size_m, (along, across)) for along, across in places], axis=0)
        return whole if whole.any() else self.cells(size_m)

    def cell_of(self, points: Patch, cells: Mask) -> Ints:
        rows, lanes = cells.shape
        row = np.minimum(points.along * (rows / self.plot.length_m), rows - 1).astype(np.int32)
        lane = np.minimum(points.across * (lanes / self.plot.width_m) + lanes / 2, lanes - 1)
        return (row * lanes + lane.astype(np.int32)).astype(np.intp)

    def tops(self, points: Patch, cells: Mask) -> Floats:
        """Each cell's highest point; minus infinity if it has none, or is excluded."""
        tops = np.full(cells.size, -np.inf, points.z.dtype)
        np.maximum.at(tops, self.cell_of(points, cells), points.z)
        return np.where(cells, tops.reshape(cells.shape), -np.inf)


def _traits_of(land: Land, points: Patch, options: TraitOptions) -> tuple[PlotTraits, Patch | None]:
    plot, count, cut_m = land.plot, len(points), options.cut_m
    kept_share = land.kept_share
    excluded_m2 = (1 - kept_share) * plot.area_m2
    if land.excluded:
        points = points[land.keeps(points.along, points.across)]
    if kept_share < LEAST_KEPT or not points:
        return PlotTraits(points=count, excluded_m2=excluded_m2, flags=("excluded",)), None
    heights = without_strays(np.sort(points.z))
    if len(heights) < len(points):
        points = points[(points.z >= heights[0]) & (points.z <= heights[-1])]

    spacing_m = math.sqrt(kept_share * plot.area_m2 / len(heights))
    cell_m = max(_TOP_CELL_M, math.sqrt(_POINTS_PER_CELL) * spacing_m)
    cell_tops = land.tops(points, land.cells(cell_m))
    tops = cell_tops[np.isfinite(cell_tops)]
    if len(points) < _TOO_FEW_POINTS or not len(tops):
        return PlotTraits(points=count, excluded_m2=excluded_m2, flags=("few_points",)), None
    whole = is_covered(land, cell_tops, spacing_m)
    canopy = heights[np.searchsorted(heights, np.float32(cut_m), "right") :]
    grown = len(canopy) >= max(3, _LEAST_CANOPY * len(heights))
    flags = raised(
        partly_off_cloud=not whole,
        few_points=len(points) < _FEW_POINTS,
        no_canopy=not grown,
        part_excluded=kept_share < 1,
    )
    traits = PlotTraits(
        points=count,
        height_m=_high(canopy) if grown else None,
        height_mean_m=float(canopy.mean(dtype=float)) if grown else None,
        height_top_m=_high(np.sort(tops)) if grown else None,
        cover=float(np.mean(tops > cut_m)),
        volume_m3=float(np.mean(tops * (tops > cut_m)) * plot.area_m2) if whole else None,
        index_3dvi=_voxel_index(land, points, options) if whole else None,
        index_3dpi=float(profile_index(canopy, len(heights), np.ones(1))[0]),
        excluded_m2=excluded_m2,
        flags=flags,
    )
    if cell_m > SHORTEST_STRETCH_M:  # too coarse to tell a gap
        return traits, points
    sides_m = plot.length_m / cell_tops.shape[0], plot.width_m / cell_tops.shape[1]
    gap_share, rows = row_tops(cell_tops, sides_m, cut_m)
    return replace(traits, gap_share=gap_share, row_tops=rows), points


def without_strays(ordered: Floats, thin_air: float = _THIN_AIR) -> Floats:
    """Ordered heights, less the few that nearly empty air parts from the rest, above or below."""
    count = len(ordered)
    if count < _FEW_POINTS:
        return ordered
    few, thin = math.ceil(MOST_STRAYS * count), math.ceil(thin_air * count)
    apart = np.flatnonzero(ordered[-few:] - ordered[-few - thin : -thin] > _STRAY_GAP_M)
    first = np.searchsorted(ordered, min(np.float32(-_STRAY_GAP_M), ordered[few]))
    return ordered[first : count - few + apart.min(initial=few)]


def _high(ordered: Floats) -> float:
    """The 95th percentile."""
    index, share = divmod(0.95 * (len(ordered) - 1), 1)
    return float(np.interp(share, (0, 1), np.resize(ordered[int(index) : int(index) + 2], 2)))


def is_covered(land: Land, tops: Floats, spacing_m: float) -> bool:
    patches, (row, lane) = land.cells(max(0.3, 3 * spacing_m)), np.nonzero(np.isfinite(tops))
    seen = np.zeros_like(patches)
    seen[row * seen.shape[0] // tops.shape[0], lane * seen.shape[1] // tops.shape[1]] = True
    return bool((seen & patches).sum() >= 0.9 * patches.sum())


def _voxel_index(land: Land, points: Patch, options: TraitOptions) -> float:
    """3DVI: the cubes that hold canopy, for each square of ground."""
    columns = land.whole_cells(options.voxel_m)
    voxels = (points.z / options.voxel_m).astype(np.intp) * columns.size + land.cell_of(
        points, columns
    )
    voxels = voxels[points.z > options.cut_m]
    voxels = np.sort(voxels.astype(np.int32 if voxels.max(initial=0) < 2**31 else np.int64))
    filled = voxels[np.diff(voxels, prepend=-1) > 0]
    return int(columns.ravel()[filled % columns.size].sum()) / max(int(columns.sum()), 1)


def profile_index(ordered_canopy: Floats, all_points: int, extinctions: Floats) -> Floats:
    """3DPI for each k: each layer's share of the points, weighted by the share above it."""
    top_m = ordered_canopy[-1] if len(ordered_canopy) else 0
    edges = np.arange(0, top_m + 2 * _LAYER_M, _LAYER_M).astype(ordered_canopy.dtype)
    shares = np.diff(np.searchsorted(ordered_canopy, edges))[::-1] / all_points
    return np.sum(shares * np.exp(extinctions[:, None] * (np.cumsum(shares) - shares)), axis=1)
