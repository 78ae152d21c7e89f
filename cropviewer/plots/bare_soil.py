"""The ground under one plot, from a survey of the bare field or a terrain raster."""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.plots.grid import CellLevels, Grid, Raster, nearest_filled
from cropviewer.plots.ground import SoilAround, soil_level
from cropviewer.plots.lows import find_lows
from cropviewer.plots.store import Points
from cropviewer.plots.strip import Strip
from cropviewer.plots.survey import Survey
from cropviewer.plots.terrain import lower_envelope

_CELL_M = 0.08
_MOST_CELLS = 16_000_000
_POINTS_PER_CELL = 12
_ROUGHEST_M = 0.75  # farther from the terrain is a stray, a stake or a parked car
_WIDEST_HOLE = 3  # cells from the nearest point
_LARGEST_LIFT_M = 0.25


def soil_surface(bare: Survey) -> Raster:
    """The bare field's elevation, ridges and all; NaN where the survey did not see it."""
    cell_m = max(_CELL_M, 1.5 * bare.summary.spacing_m)
    grid = Grid.at_most(_MOST_CELLS, bare.summary.bounds, cell_m)
    relief = np.full(grid.size + 1, np.nan, np.float32)
    for points in bare.store.within(grid.bounds, _POINTS_PER_CELL / grid.cell_m**2):
        above = points.z - bare.terrain.at(points.x, points.y)
        soil = np.abs(above) < _ROUGHEST_M
        cells, cell = np.unique(grid.cells_of(points.x[soil], points.y[soil]), return_inverse=True)
        relief[cells] = CellLevels(cell, above[soil], len(cells)).medians()
    relief = relief[:-1].reshape(grid.shape)
    cells_away, nearest = nearest_filled(np.isnan(relief))
    surface = relief[nearest] + bare.terrain.on(grid)
    return Raster(grid, np.where(cells_away > _WIDEST_HOLE, np.float32(np.nan), surface))


@dataclass(frozen=True)
class BareSoil:
    """The bare field, raised, lowered and tilted to meet the soil that a survey shows."""

    surface: Raster
    onto_bare: Shift  # from the survey's coordinates to the bare field's
    lift: Raster
    fallback: SoilAround

    @classmethod
    def beneath(cls, survey: Survey, surface: Raster, onto_bare: Shift) -> "BareSoil":
        def gaps(points: Points) -> Floats:
            return points.z - _levels(surface, onto_bare, np.column_stack([points.x, points.y]))

        lows = find_lows(survey.store, survey.summary, gaps)
        known = np.isfinite(lows.levels)
        if not known.any():
            raise InputError("The bare-soil survey does not overlap the survey. Choose another.")
        lift = lower_envelope(lows, silent, stiffest=True)
        firm = lows.firmness >= lows.firmness[known].max() / 2
        level = soil_level((lows.levels - lift.on(lows.grid))[known & firm])
        return cls(surface, onto_bare, Raster(lift.grid, lift.values + level), SoilAround(survey))

    def under(self, strip: Strip) -> tuple[Raster, tuple[str, ...]]:
        places = strip.places()
        levels = _levels(self.surface, self.onto_bare, places)
        unseen, inside = np.isnan(levels), strip.plot.covers(places, strip.grid.cell_m)
        if unseen[inside].mean() >= 0.05:
            guessed, flags = self.fallback.under(strip)
            return guessed, ("off_ground", *flags)
        lift = self.lift.at(places[..., 0], places[..., 1])
        ground = (levels[nearest_filled(unseen)[1]] if unseen.any() else levels) + lift
        far = abs(lift.mean()) > _LARGEST_LIFT_M
        return Raster(strip.grid, ground.astype(np.float32)), ("ground_shifted",) if far else ()


def _levels(surface: Raster, onto_bare: Shift, places: Floats) -> Floats:
    x, y = np.moveaxis(onto_bare.of_points(places), -1, 0)
    return np.where(surface.grid.cells_of(x, y) < surface.grid.size, surface.at(x, y), np.nan)
