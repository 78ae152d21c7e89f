"""The ground under one plot, from the soil in and around it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.plots.grid import CellLevels, Raster
from cropviewer.plots.strip import ALLEY_WITHIN_M, Patch, Strip
from cropviewer.plots.survey import Survey

_ALLEY_INSIDE_M = 0.3  # people click the ends generously
_SLICE_M = 0.08
_HIGHEST_RIDGE_M = 0.35
_ROUGHEST_SOIL_M = 0.025

Alley = tuple[float, Floats]  # how far along the plot it lies, and its profile from side to side


class Ground(Protocol):
    def under(self, strip: Strip) -> tuple[Raster, tuple[str, ...]]:
        """The ground's elevation on the strip's grid, and flags."""


@dataclass(frozen=True)
class SoilAround:
    """The survey's own terrain, with ridges and furrows carried across from the alleys."""

    survey: Survey

    def under(self, strip: Strip) -> tuple[Raster, tuple[str, ...]]:
        grid, places, width = strip.grid, strip.places(), strip.plot.width_m
        terrain = self.survey.terrain.at(places[..., 0], places[..., 1]).astype(np.float32)
        sample = strip.sample.above(Raster(grid, terrain))
        cell_m = max(_SLICE_M, 1.5 * self.survey.summary.spacing_m)
        alleys = _alleys(strip, sample, cell_m)
        if not alleys:
            return Raster(grid, terrain + np.float32(soil_level(sample.z))), ("ground_guess",)

        (start, first), (end, last) = alleys[0], alleys[-1]
        along, across = grid.centers()
        lanes = (np.arange(len(first)) + 0.5) * width / len(first) - width / 2
        share = np.clip((along[0] - start) / max(end - start, cell_m), 0, 1)
        first_soil, last_soil = (np.interp(across[:, :1], lanes, soil) for soil in (first, last))
        relief = ((1 - share) * first_soil + share * last_soil).astype(np.float32)
        # A crop that runs on past the plot's ends can pass for ridges, or for rough soil. The
        # sign of it is that the plot stands no higher than what was taken for its alleys.
        heights = sample.above(Raster(grid, relief)).z
        in_alley = np.minimum(abs(sample.along - start), abs(sample.along - end)) <= cell_m
        roughness, top = np.quantile(heights[in_alley], 0.95), np.quantile(heights, 0.99)
        ridged = max(first.max(), last.max()) > 0.08
        alike = (ridged and top < 0.06) or roughness > max(0.04, float(top) / 2)
        return Raster(grid, terrain + relief), ("ground_guess",) if alike else ()


def soil_level(above: Floats) -> float:
    """The middle of the layer of points near zero."""
    level = 0.0
    for _ in range(3):
        layer = above[np.abs(above - level) < 0.05]
        level = float(np.median(layer)) if len(layer) else level
    return level


def _alleys(strip: Strip, sample: Patch, cell_m: float) -> list[Alley]:
    length, width = strip.plot.length_m, strip.plot.width_m
    lanes = max(round(width / cell_m), 1)
    lane = np.minimum(((sample.across / width + 0.5) * lanes).astype(int), lanes - 1)
    places = np.arange(-ALLEY_WITHIN_M, length + ALLEY_WITHIN_M + cell_m, cell_m) + cell_m / 2
    cells = ((sample.along + ALLEY_WITHIN_M) / cell_m).astype(int) * lanes + lane
    slices = CellLevels(cells, sample.z, len(places) * lanes).medians().reshape(-1, lanes)
    ends = places < _ALLEY_INSIDE_M, places > length - _ALLEY_INSIDE_M
    return [found for end in ends if (found := _alley(slices[end], places[end])) is not None]


def _alley(slices: Floats, places: Floats) -> Alley | None:
    """Where the lowest slices across the row lie and their profile, if they look like soil."""
    seen = np.isfinite(slices).mean(axis=1) >= 0.7
    if not seen.any():
        return None
    slices, places = slices[seen], places[seen]
    # A stray that is alone in its cell must neither sink a slice nor roughen it.
    slices = np.where(slices < -_HIGHEST_RIDGE_M - 0.15, np.nan, slices)
    known = np.isfinite(slices)
    levels = np.nansum(slices, axis=1) / np.maximum(known.sum(axis=1), 1)
    low = (levels <= np.sort(levels)[:2].mean() + _ROUGHEST_SOIL_M) & known.any(axis=1)
    if low.sum() < 2:
        return None
    slices, known = slices[low], known[low]
    lanes = np.broadcast_to(np.arange(slices.shape[1]), slices.shape)
    medians = CellLevels(lanes[known], slices[known], slices.shape[1]).medians()
    profile = np.interp(lanes[0], np.flatnonzero(known.any(axis=0)), medians[known.any(axis=0)])
    smooth = np.abs(slices - profile)[known].mean() < _ROUGHEST_SOIL_M
    if smooth and profile.min() < 0.12 and profile.max() < _HIGHEST_RIDGE_M:
        return float(places[low][(low.sum() - 1) // 2]), profile
    return None
