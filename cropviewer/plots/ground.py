"""Heights above the ground in one plot, from a bare-soil survey or from the soil around it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.progress import silent
from cropviewer.plots.grid import Grid, Raster, cell_medians, nearest_filled
from cropviewer.plots.survey import Survey
from cropviewer.plots.terrain import lower_envelope

ALLEY_WITHIN_M = 2.0  # of a plot's end
_ALLEY_INSIDE_M = 0.3  # people click the ends generously
_SLICE_M = 0.08
_HIGHEST_RIDGE_M = 0.35
_ROUGHEST_SOIL_M = 0.025
_LARGEST_SHIFT_M = 0.25
_LEAFY_M = 0.05


@dataclass(frozen=True)
class Strip:
    """The points across a plot's width, along its length and past both its ends."""

    plot: Plot
    x: Floats
    y: Floats
    z: Floats
    along: Floats
    across: Floats


class Ground(Protocol):
    def heights(self, strip: Strip) -> tuple[Floats, tuple[str, ...]]:
        """Each point's height above the ground, and flags."""


@dataclass(frozen=True)
class SoilAround:
    """The survey's own terrain, with ridges and furrows carried across from the alleys."""

    survey: Survey

    def heights(self, strip: Strip) -> tuple[Floats, tuple[str, ...]]:
        above = strip.z - self.survey.terrain.at(strip.x, strip.y)
        length, width = strip.plot.length_m, strip.plot.width_m
        cell_m = max(_SLICE_M, 1.5 * self.survey.summary.spacing_m)
        lanes = max(round(width / cell_m), 1)
        lane_places = (np.arange(lanes) + 0.5) * width / lanes - width / 2
        lane = np.minimum(((strip.across / width + 0.5) * lanes).astype(int), lanes - 1)
        places = np.arange(-ALLEY_WITHIN_M, length + ALLEY_WITHIN_M + cell_m, cell_m) + cell_m / 2
        cells = ((strip.along + ALLEY_WITHIN_M) / cell_m).astype(int) * lanes + lane
        slices = cell_medians(cells, above, len(places) * lanes).reshape(-1, lanes)

        ends = places < _ALLEY_INSIDE_M, places > length - _ALLEY_INSIDE_M
        alleys = [found for end in ends if (found := _alley(slices[end], places[end])) is not None]
        if not alleys:
            return above - _soil_level(above), ("ground_guess",)
        (start, first), (end, last) = alleys[0], alleys[-1]
        share = np.clip((strip.along - start) / max(end - start, cell_m), 0, 1)
        first_soil, last_soil = (np.interp(strip.across, lane_places, p) for p in (first, last))
        heights = above - (1 - share) * first_soil - share * last_soil
        # A crop that runs on past the plot's ends can pass for ridges, or for rough soil. The
        # sign of it is that the plot stands no higher than what was taken for its alleys.
        in_alley = np.minimum(abs(strip.along - start), abs(strip.along - end)) <= cell_m
        roughness, top = np.quantile(heights[in_alley], 0.95), np.quantile(heights, 0.99)
        ridged = max(first.max(), last.max()) > 0.08
        alike = (ridged and top < 0.06) or roughness > max(0.04, top / 2)
        return heights, ("ground_guess",) if alike else ()


@dataclass(frozen=True)
class BareSoil:
    """A survey of the field with no crop, raised or lowered to meet the soil that both show."""

    bare: Survey
    shift: Raster
    fallback: SoilAround

    @classmethod
    def under(cls, survey: Survey, bare: Survey) -> "BareSoil":
        ours, theirs = survey.summary.crs, bare.summary.crs
        if ours and theirs and ours != theirs:
            raise InputError(
                f"The survey is in {ours} but the bare-soil survey is in {theirs}. Reproject one."
            )
        grid = survey.lows.grid
        x, y = grid.centers()
        gaps = _mean_levels(survey, grid) - _mean_levels(bare, grid)
        # Where pulses reach the soil through leaves, only a cell's low point is soil.
        low_gaps = survey.lows.values - bare.lows.at(x, y)
        gaps = np.where(gaps > low_gaps + _LEAFY_M, low_gaps, gaps)
        if np.isnan(gaps).all():
            raise InputError("The bare-soil survey does not overlap the survey. Choose another.")
        shift = lower_envelope(Raster(grid, gaps), silent, stiffest=True)
        level = _soil_level((gaps - shift.at(x, y))[np.isfinite(gaps)])
        return cls(bare, Raster(shift.grid, shift.values + level), SoilAround(survey))

    def heights(self, strip: Strip) -> tuple[Floats, tuple[str, ...]]:
        bounds = Bounds.around(strip.plot.corners()).grown(0.3)
        grid = Grid.over(bounds, max(_SLICE_M, 2 * self.bare.summary.spacing_m))
        soil = self.bare.store.patch(bounds)
        levels = cell_medians(grid.cells_of(soil["x"], soil["y"]), soil["z"], grid.size)
        empty = np.isnan(levels).reshape(grid.shape)
        inside = (strip.along >= 0) & (strip.along <= strip.plot.length_m)
        if not empty.all():
            cells_away, nearest = nearest_filled(empty)
            away = Raster(grid, cells_away).at(strip.x[inside], strip.y[inside])
            if np.mean(away > 3) < 0.05:
                surface = Raster(grid, levels.reshape(grid.shape)[nearest].astype(float))
                shift = self.shift.at(strip.x, strip.y)
                heights = strip.z - surface.at(strip.x, strip.y) - shift
                return heights, ("ground_shifted",) if abs(shift.mean()) > _LARGEST_SHIFT_M else ()
        guessed, flags = self.fallback.heights(strip)
        return guessed, ("off_ground", *flags)


def _alley(slices: Floats, places: Floats) -> tuple[float, Floats] | None:
    """Where the lowest slices across the row lie and their profile, if they look like soil."""
    seen = np.isfinite(slices).mean(axis=1) >= 0.7
    if not seen.any():
        return None
    slices, places = slices[seen], places[seen]
    levels = np.nanmean(slices, axis=1)
    low = levels <= np.sort(levels)[:2].mean() + _ROUGHEST_SOIL_M
    slices = slices[low]
    lanes = np.flatnonzero(np.isfinite(slices).any(axis=0))
    profile = np.interp(np.arange(slices.shape[1]), lanes, np.nanmedian(slices[:, lanes], axis=0))
    smooth = low.sum() >= 2 and np.nanmean(np.abs(slices - profile)) < _ROUGHEST_SOIL_M
    if smooth and profile.min() < 0.12 and profile.max() < _HIGHEST_RIDGE_M:
        return float(np.quantile(places[low], 0.5, method="lower")), profile
    return None


def _soil_level(above: Floats) -> float:
    """The middle of the layer of points near zero. An envelope runs along its underside."""
    level = 0.0
    for _ in range(3):
        layer = above[np.abs(above - level) < 0.05]
        level = float(np.median(layer)) if len(layer) else level
    return level


def _mean_levels(survey: Survey, grid: Grid) -> Floats:
    """Each cell's mean height, less strays. Unlike its lowest, this does not sink with noise."""
    sums, counts = np.zeros((2, grid.size + 1))
    for points in survey.store.within(grid.bounds):
        x, y, z = points["x"], points["y"], points["z"]
        lows = np.append(survey.lows.values, np.nan)[survey.lows.grid.cells_of(x, y)]
        near = np.abs(z - lows) < 0.5
        cells = grid.cells_of(x[near], y[near])
        sums += np.bincount(cells, z[near], grid.size + 1)
        counts += np.bincount(cells, minlength=grid.size + 1)
    return (sums / np.where(counts > 0, counts, np.nan))[:-1].reshape(grid.shape)
