"""A survey seen from above."""

from dataclasses import astuple

import numpy as np
from scipy.ndimage import median_filter

from cropviewer.core.plots import Bounds, MapTile
from cropviewer.formats.files import whole_file
from cropviewer.plots.grid import Grid, Raster, nearest_filled
from cropviewer.plots.survey import Survey

_OVERVIEW_PX = 1600
_CROP_CELL_M = 0.05
_MOST_CROP_CELLS = 16_000_000
_POINTS_PER_CELL = 6
_SPIKE_M = 0.75


def draw_map(survey: Survey, bounds: Bounds, pixels: int) -> MapTile:
    """The highest point in each cell, with at most about `pixels` cells along the longer side."""
    cell_m = max(max(bounds.width_m, bounds.height_m) / pixels, survey.summary.spacing_m)
    return _from_above(survey, Grid.over(bounds, cell_m))


def overview(survey: Survey) -> MapTile:
    """The whole survey. It is drawn once."""
    path = survey.folder / "overview.npz"
    if not path.exists():
        tile = draw_map(survey, survey.summary.bounds, _OVERVIEW_PX)
        colors = np.empty(0) if tile.colors is None else tile.colors
        with whole_file(path) as draft:
            np.savez(draft, bounds=astuple(tile.bounds), heights=tile.heights_m, colors=colors)
    with np.load(path) as saved:
        colors = saved["colors"]
        return MapTile(
            Bounds(*saved["bounds"].tolist()), saved["heights"], colors if colors.size else None
        )


def crop_heights(survey: Survey) -> Raster:
    """The whole survey's tops above its terrain; NaN where it has no points. It is drawn once."""
    summary, path = survey.summary, survey.folder / "heights.npy"
    grid = Grid.at_most(_MOST_CROP_CELLS, summary.bounds, max(_CROP_CELL_M, summary.spacing_m))
    if not path.exists():
        with whole_file(path) as draft:
            np.save(draft, _from_above(survey, grid).heights_m[::-1])
    return Raster(grid, np.load(path))


def _from_above(survey: Survey, grid: Grid) -> MapTile:
    tops = np.full(grid.size + 1, -np.inf, np.float32)
    colors = np.zeros((grid.size + 1, 3), np.uint8)
    for points in survey.store.within(grid.bounds, _POINTS_PER_CELL / grid.cell_m**2):
        cells = grid.cells_of(points.x, points.y)
        np.maximum.at(tops, cells, points.z)
        if survey.summary.has_color:
            highest = points.z == tops[cells]
            colors[cells[highest]] = points.colors[highest]
    heights = tops[:-1].reshape(grid.shape) - survey.terrain.on(grid)
    picture = colors[:-1].reshape(*grid.shape, 3)
    empty = np.isinf(heights)
    if not empty.all():
        cells_away, nearest = nearest_filled(empty)
        heights, picture, empty = heights[nearest], picture[nearest], cells_away > 2
        usual = median_filter(heights, 3)
        heights = np.where(np.abs(heights - usual) > _SPIKE_M, usual, heights)
    heights = np.where(empty, np.nan, heights).astype(np.float32)
    return MapTile(grid.bounds, heights[::-1], picture[::-1] if survey.summary.has_color else None)
