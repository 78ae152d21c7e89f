"""The ground under one plot, from a survey of the bare field or a terrain raster."""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.flags import raised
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
_CROP_M = 0.05  # by which a plot's mean level may stand over its alleys'
_SLIPS_M = np.linspace(-0.5, 0.5, 51)
_LOWEST_RIDGE_M = 0.03


@dataclass(frozen=True)
class Soil:
    surface: Raster  # the bare field's elevation, ridges and all; NaN where it was not seen
    terrain: Raster


def soil_of(bare: Survey) -> Soil:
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
    surface[cells_away > _WIDEST_HOLE] = np.nan
    return Soil(Raster(grid, surface), bare.terrain)


@dataclass(frozen=True)
class BareSoil:
    """The bare field, moved, raised and tilted to meet the soil that a survey shows."""

    soil: Soil
    onto_bare: Shift  # from the survey's coordinates to the bare field's
    lift: Raster
    fallback: SoilAround

    @classmethod
    def beneath(cls, survey: Survey, soil: Soil, onto_bare: Shift) -> "BareSoil":
        def gaps(points: Points) -> Floats:
            return points.z - _levels(
                soil.surface, onto_bare, np.column_stack([points.x, points.y])
            )

        lows = find_lows(survey.store, survey.summary, gaps)
        known = np.isfinite(lows.levels)
        if not known.any():
            raise InputError("The bare-soil survey does not overlap the survey. Choose another.")
        lift = lower_envelope(lows, silent, stiffest=True)
        firm = lows.firmness >= lows.firmness[known].max() / 2
        level = soil_level((lows.levels - lift.on(lows.grid))[known & firm])
        return cls(soil, onto_bare, Raster(lift.grid, lift.values + level), SoilAround(survey))

    def under(self, strip: Strip) -> tuple[Raster, tuple[str, ...]]:
        places, (slip, alley_lift_m) = strip.places(), self._slip(strip)
        onto_bare = slip.then(self.onto_bare)
        levels = _levels(self.soil.surface, onto_bare, places)
        unseen, inside = np.isnan(levels), strip.plot.covers(places, strip.grid.cell_m)
        if unseen[inside].mean() >= 0.05:
            guessed, flags = self.fallback.under(strip)
            return guessed, ("off_ground", *flags)
        lift = self.lift.at(places[..., 0], places[..., 1])
        lift = np.full_like(lift, alley_lift_m) if slip else lift
        ground = (levels[nearest_filled(unseen)[1]] if unseen.any() else levels) + lift
        relief = levels - _levels(self.soil.terrain, onto_bare, places)
        flags = raised(
            ground_shifted=abs(lift.mean()) > _LARGEST_LIFT_M,
            ground_not_bare=_shows_crop(strip, relief),
        )
        return Raster(strip.grid, ground.astype(np.float32)), flags

    def _slip(self, strip: Strip) -> tuple[Shift, float]:
        """The step across the row, and the lift, that bring the bare ridges onto the alleys'."""
        alleys = self.fallback.alley_soil(strip)
        if not len(alleys) or np.ptp(alleys[..., 2], axis=1).min() < _LOWEST_RIDGE_M:
            return Shift(), 0
        local = alleys[..., :2] + _SLIPS_M[:, None, None, None] * (0, 1)
        bare = _levels(self.soil.surface, self.onto_bare, strip.plot.to_world(local))
        # Ridges are hilled and settle, so their shapes are compared and not their heights.
        ours, theirs = _unsloped(alleys[..., 2]), _unsloped(bare)
        sizes = np.sqrt((ours**2).mean() * (theirs**2).mean(axis=(1, 2)))
        fits = (ours * theirs).mean(axis=(1, 2)) / np.maximum(sizes, (_LOWEST_RIDGE_M / 3) ** 2)
        best = int(np.argmax(fits - 0.5 * _SLIPS_M**2))  # of equal ridges, the nearest
        lift_m = float(np.mean(alleys[..., 2] - bare[best]))
        if fits[best] < max(0.8, fits[len(fits) // 2] + 0.15) or np.isnan(lift_m):
            return Shift(), 0
        return Shift(
            *(strip.plot.to_world(np.array([0, _SLIPS_M[best]])) - strip.plot.start).tolist()
        ), lift_m


def _unsloped(profiles: Floats) -> Floats:
    """Profiles across a plot, each less its straight line. One with a hole becomes zero."""
    lanes = np.linspace(-1, 1, profiles.shape[-1])
    level = profiles - profiles.mean(axis=-1, keepdims=True)
    return np.nan_to_num(level - (level @ lanes / (lanes @ lanes))[..., None] * lanes)


def _shows_crop(strip: Strip, relief: Floats) -> bool:
    """Ridges run on through the alleys, but a crop stops at them."""
    along, length = strip.grid.centers()[0][0], strip.plot.length_m
    levels = relief.mean(axis=0)
    stretches = along < 0.3, (along >= 0) & (along <= length), along > length - 0.3
    before, inside, after = (levels[stretch & np.isfinite(levels)] for stretch in stretches)
    alleys = [np.quantile(end, 0.1) for end in (before, after) if len(end)]
    return bool(alleys and len(inside) and np.median(inside) > np.max(alleys) + _CROP_M)


def _levels(surface: Raster, onto_bare: Shift, places: Floats) -> Floats:
    x, y = np.moveaxis(onto_bare.of_points(places), -1, 0)
    return np.where(surface.grid.cells_of(x, y) < surface.grid.size, surface.at(x, y), np.nan)
