"""The ground under one plot, from the soil in and around it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.plots.grid import CellLevels, Raster
from cropviewer.plots.strip import ALLEY_WITHIN_M, Patch, Strip
from cropviewer.plots.survey import Survey

_ALLEY_INSIDE_M = 0.3  # people click the ends generously
_SLICE_M = 0.08
_HIGHEST_RIDGE_M = 0.35
_ROUGHEST_SOIL_M = 0.025
_ASTRAY_M = 0.07
_DEEPEST_SAG_M = 0.2
_STRETCH_M = 1.0
_LEAFY_M = 0.15

Alley = tuple[float, Floats]  # how far along the plot it lies, and its profile from side to side


class Ground(Protocol):
    def under(self, strip: Strip) -> tuple[Raster, tuple[str, ...]]:
        """The ground's elevation on the strip's grid, and flags."""


@dataclass(frozen=True)
class SoilAround:
    """The survey's own terrain, with ridges and furrows carried across from the alleys."""

    survey: Survey

    def under(self, strip: Strip) -> tuple[Raster, tuple[str, ...]]:
        grid, (terrain, sample, alleys), cell_m = strip.grid, self._survey_soil(strip), self._cell_m
        if alleys:
            relief = _carried(strip, alleys)
            raised = sample.above(relief)
            sag = _sag(strip, raised)
            relief = relief if sag is None else Raster(grid, relief.values + sag)
            doubtful = (sag is None and len(alleys) == 1) or _is_doubtful(raised, alleys, cell_m)
        else:
            profile = _under_canopy(strip, sample, cell_m)
            relief = _carried(strip, [(0, np.zeros(1) if profile is None else profile)])
            relief = Raster(grid, relief.values + np.float32(soil_level(sample.above(relief).z)))
            doubtful = profile is None
        return Raster(grid, terrain + relief.values), ("ground_guess",) if doubtful else ()

    def alley_soil(self, strip: Strip) -> Floats:
        """Places on the soil across each alley: (alleys, lanes, 3), as along, across, elevation."""
        terrain, _, alleys = self._survey_soil(strip)
        found = []
        for place, profile in alleys:
            across = _lane_places(strip, len(profile))
            along = np.full_like(across, place)
            found.append(
                np.column_stack(
                    [along, across, Raster(strip.grid, terrain).at(along, across) + profile]
                )
            )
        return np.array(found)

    @property
    def _cell_m(self) -> float:
        return max(_SLICE_M, 1.5 * self.survey.summary.spacing_m)

    def _survey_soil(self, strip: Strip) -> tuple[Floats, Patch, list[Alley]]:
        """The terrain on the strip's grid, the strip's points above it, and its alleys."""
        places = strip.places()
        terrain = self.survey.terrain.at(places[..., 0], places[..., 1]).astype(np.float32)
        sample = strip.sample.above(Raster(strip.grid, terrain))
        return terrain, sample, _alleys(strip, sample, self._cell_m)


def soil_level(above: Floats) -> float:
    """The middle of the layer of points near zero."""
    level = 0.0
    for _ in range(3):
        layer = above[np.abs(above - level) < 0.05]
        level = _quantile(layer, 0.5) if len(layer) else level
    return level


def _quantile(values: Floats, share: float) -> float:
    """Sorting a plot's values is several times quicker than numpy's own way."""
    return float(np.sort(values)[int(share * len(values))])


def _carried(strip: Strip, alleys: list[Alley]) -> Raster:
    """The alleys' profiles, blended along the plot."""
    (start, first), (end, last) = alleys[0], alleys[-1]
    along, across = strip.grid.centers()
    lanes = _lane_places(strip, len(first))
    share = np.clip((along[0] - start) / max(end - start, _SLICE_M), 0, 1)
    first_soil, last_soil = (np.interp(across[:, :1], lanes, soil) for soil in (first, last))
    return Raster(strip.grid, ((1 - share) * first_soil + share * last_soil).astype(np.float32))


def _sag(strip: Strip, raised: Patch) -> Floats | None:
    """How far the soil in the plot, if any shows, lies off the ground carried from its alleys."""
    length = strip.plot.length_m
    heights = raised.z[np.abs(raised.along - length / 2) < length / 3]
    low = heights[(heights > -_DEEPEST_SAG_M) & (heights < 0.05)]
    start = _quantile(low, 0.5) if len(low) else 0.0
    level = start + soil_level(heights - start)
    is_soil = -_DEEPEST_SAG_M < level < 0.05 and _is_layer(heights - level)
    inward = np.minimum(along := strip.grid.centers()[0][0], length - along) / (length / 4)
    return (level * inward.clip(0, 1)).astype(np.float32) if is_soil else None


def _is_layer(heights: Floats) -> bool:
    """Soil is a layer, with fewer points just above it. A canopy's underside is not."""
    layer, next_layer = np.diff([np.count_nonzero(heights < z) for z in (-0.02, 0.04, 0.1)])
    return bool(layer >= 6 and layer > 2 * next_layer)


def _is_doubtful(raised: Patch, alleys: list[Alley], cell_m: float) -> bool:
    # A crop that runs on past the plot's ends can pass for ridges, or for rough soil. The sign of
    # it is that the plot stands no higher than what was taken for its alleys.
    in_alley = np.any([abs(raised.along - place) <= cell_m for place, _ in alleys], axis=0)
    roughness, top = _quantile(raised.z[in_alley], 0.9), _quantile(raised.z, 0.99)
    ridged = any(profile.max() > 0.08 for _, profile in alleys)
    alike = (ridged and top < 0.06) or roughness > max(0.04, top / 2)
    return alike or any(_is_astray(profile) for _, profile in alleys)


def _is_astray(profile: Floats) -> bool:
    """Where the terrain misses the soil that is seen, it cannot be trusted elsewhere."""
    return bool(profile.min() > _ASTRAY_M or profile.max() < -_ASTRAY_M)


def _lane_places(strip: Strip, lanes: int) -> Floats:
    return ((np.arange(lanes) + 0.5) / lanes - 0.5) * strip.plot.width_m


def _lanes(strip: Strip, sample: Patch, cell_m: float) -> tuple[Ints, int]:
    """Each point's lane along the plot, and how many there are."""
    lanes = max(round(strip.plot.width_m / cell_m), 1)
    lane = ((sample.across / strip.plot.width_m + 0.5) * lanes).astype(int)
    return np.minimum(lane, lanes - 1), lanes


def _under_canopy(strip: Strip, sample: Patch, cell_m: float) -> Floats | None:
    """The soil's profile across the plot, if pulses reach it through the leaves in every lane."""
    length = strip.plot.length_m
    sample = sample[(sample.along >= 0) & (sample.along < length) & (sample.z > -_HIGHEST_RIDGE_M)]
    (lane, lanes), stretches = _lanes(strip, sample, cell_m), max(round(length / _STRETCH_M), 3)
    stretch = np.minimum((sample.along * (stretches / length)).astype(int), stretches - 1)
    levels = CellLevels(stretch * lanes + lane, sample.z, stretches * lanes)
    lows, tops = (levels.nth(rank).reshape(-1, lanes) for rank in (0, levels.counts))
    profile = np.sort(lows, axis=0)[(stretches - 1) // 2]
    agreeing = (np.abs(lows - profile) < 2 * _ROUGHEST_SOIL_M).mean(axis=0) >= 0.6
    # A lane that is raised must have leaves above it, or it may be the crop's own smooth top.
    leafy = (tops - profile > _LEAFY_M).mean(axis=0) >= 0.5
    soil = agreeing & (leafy | (profile < 0.06)) & (profile < _HIGHEST_RIDGE_M)
    distinct = _is_layer(sample.z - profile[lane]) and not _is_astray(profile)
    return profile if soil.all() and leafy.any() and distinct else None


def _alleys(strip: Strip, sample: Patch, cell_m: float) -> list[Alley]:
    length, (lane, lanes) = strip.plot.length_m, _lanes(strip, sample, cell_m)
    places = np.arange(-ALLEY_WITHIN_M, length + ALLEY_WITHIN_M + cell_m, cell_m) + cell_m / 2
    # Only the ends are sliced: a plot of a kilometre each way would take gigabytes.
    near = (places < _ALLEY_INSIDE_M) | (places > length - _ALLEY_INSIDE_M)
    rows, places = ((sample.along + ALLEY_WITHIN_M) / cell_m).astype(int), places[near]
    kept = near[rows]
    cells = (np.cumsum(near) - 1)[rows[kept]] * lanes + lane[kept]
    slices = CellLevels(cells, sample.z[kept], len(places) * lanes).medians().reshape(-1, lanes)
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
