"""A survey seen from above."""

import numpy as np

from cropviewer.core.plots import Bounds, MapTile
from cropviewer.plots.grid import Grid, nearest_filled
from cropviewer.plots.survey import Survey


def draw_map(survey: Survey, bounds: Bounds, pixels: int) -> MapTile:
    """The highest point in each cell, with at most about `pixels` cells along the longer side."""
    cell_m = max(max(bounds.width_m, bounds.height_m) / pixels, survey.summary.spacing_m)
    grid = Grid.over(bounds, cell_m)
    tops = np.full(grid.size + 1, -np.inf, np.float32)
    colors = np.zeros((grid.size + 1, 3), np.uint8)
    for points in survey.store.within(grid.bounds):
        cells = grid.cells_of(points["x"], points["y"])
        np.maximum.at(tops, cells, points["z"])
        highest = points["z"] == tops[cells]
        colors[cells[highest]] = points["color"][highest] // survey.color_scale
    heights = tops[:-1].reshape(grid.shape) - survey.terrain.at(*grid.centers())
    picture = colors[:-1].reshape(*grid.shape, 3)
    empty = np.isinf(heights)
    if not empty.all():
        cells_away, nearest = nearest_filled(empty)
        heights, picture, empty = heights[nearest], picture[nearest], cells_away > 2
    heights = np.where(empty, np.nan, heights).astype(np.float32)
    return MapTile(grid.bounds, heights[::-1], picture[::-1] if survey.summary.has_color else None)
