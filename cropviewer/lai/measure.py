"""What a survey shows of one plot, in the form that the estimators take."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.flags import raised
from cropviewer.core.plots import PlotTraits
from cropviewer.lai.airborne import FromAbove, beer_lambert
from cropviewer.lai.returns import CUT_M, Returns
from cropviewer.lai.soil import best_ground, layering
from cropviewer.lai.station import Station
from cropviewer.lai.tiles import Tile, cut_tiles
from cropviewer.lai.tripod import FromTripod
from cropviewer.plots.grid import Raster
from cropviewer.plots.ground import Ground
from cropviewer.plots.strip import Patch, Strip, crop_strip
from cropviewer.plots.survey import Survey
from cropviewer.plots.traits import LEAST_KEPT, Land, is_covered, without_strays

# Raise it when the method changes what it computes, so that stored results are computed again.
METHOD = 1
# What the models have learned from, with a little room.
_SPARSEST_PER_M2 = 55
_COARSEST_STEP_DEG = 0.95
_STEEPEST_DEG = 56
_FEWEST_ON_SOIL = 5  # pulses
_ANY_LAYER, _CLEAR_LAYER, _PERFECT_LAYER = 1.45, 3, 15  # see `layering`
_HOLES = 0.1
_TIE_M = 0.0004
_PATCH_M = 0.5
_FAR_M = 3  # beyond it, the intervals hold for only four validation plots in five
_PARTLY_SEEN, _BARELY_SEEN = 0.2, 0.75  # the share that is unseen
_BARE = 0.01  # Beer-Lambert's LAI
_TRIPOD_THIN_AIR = 1e-4  # few pulses get to the top of a canopy from inside it
_BLADES_SHARE = 0.7  # of the shadow, at the least


@dataclass(frozen=True)
class Observation:
    """A LiDAR gives tiles, and a survey from photos gives traits. With neither, flags say why."""

    sensor: str = ""
    tiles: Sequence[Tile] = ()
    traits: PlotTraits | None = None
    beer_lambert: float | None = None
    unseen: float = 0  # the share of the plot that its tiles do not speak for
    at_least: float | None = None  # of LAI, where the canopy is too dense to give more
    flags: tuple[str, ...] = ()
    problem: str = ""  # of the whole survey

    @property
    def is_bare(self) -> bool:
        return bool(self.tiles) and "no_canopy" in self.flags


def observe_plot(
    survey: Survey, ground: Ground, land: Land, station: Station | None
) -> Observation:
    """From a tripod's station or, with none, from the air."""
    plot = land.plot
    try:
        strip = crop_strip(survey.store, plot, echoes=True)
    except UnmeasurableError as error:
        return Observation(flags=(error.flag,))
    if land.kept_share < LEAST_KEPT:
        return Observation(flags=("excluded",))
    if not strip.inside:
        hidden = station and survey.summary.bounds.contains(plot.middle)
        return Observation(flags=("not_seen" if hidden else "off_cloud",))
    surface, flags = ground.under(strip)
    returns = _returns(survey, strip, surface, land, station)
    if (layer := layering(returns.height)) < _PERFECT_LAYER:
        other = best_ground(strip, surface, survey.terrain)
        rival = returns if other is surface else _returns(survey, strip, other, land, station)
        if layering(rival.height) > max(layer, _ANY_LAYER):
            surface, returns, layer = other, rival, layering(rival.height)
    # A smooth top is a layer too, but nothing stands on it.
    if layer >= _CLEAR_LAYER and returns.height[-1 - len(returns) // 100] > CUT_M:
        flags = tuple(flag for flag in flags if flag != "ground_guess")
    if station:
        found = _from_tripod(land, returns, FromTripod(station, plot, surface))
    else:
        found = _from_above(land, returns, layer, lambda: _shows_alley(strip, surface))
    bare = found.beer_lambert is not None and found.beer_lambert < _BARE
    more = raised(no_canopy=bare, part_excluded=land.kept_share < 1)
    return replace(found, flags=(*flags, *found.flags, *more))


def _returns(
    survey: Survey, strip: Strip, surface: Raster, land: Land, station: Station | None
) -> Returns:
    """From the lowest to the highest, so that the order in the file makes no difference."""
    inside, codes = strip.inside, strip.echoes
    assert codes is not None
    # Rounding would otherwise decide among equal heights, and with that which points a tile gets.
    heights = inside.above(surface).z + _TIE_M * np.sin(37 * inside.along + 53 * inside.across)
    rows = np.argsort(heights)
    if land.excluded:
        rows = rows[land.keeps(inside.along, inside.across)[rows]]
    ordered = heights[rows]
    kept = without_strays(ordered, _TRIPOD_THIN_AIR) if station else without_strays(ordered)
    rows = rows[np.searchsorted(ordered, kept[0]) :][: len(kept)] if len(kept) else rows
    along, across, z = (values.take(rows) for values in (inside.along, inside.across, inside.z))
    tally, codes = survey.tally, codes.take(rows)
    return Returns(along, across, z, kept, tally.shares(codes), tally.angles_deg(codes))


def _from_above(
    land: Land, returns: Returns, layer: float, shows_alley: Callable[[], bool]
) -> Observation:
    tiles = cut_tiles(land.plot, returns, FromAbove(), land.keeps)
    if not tiles:
        return Observation(flags=("few_points",))
    pulses = float(returns.share.sum(dtype=float))
    spacing_m = math.sqrt(land.kept_share * land.plot.area_m2 / pulses)
    points = Patch(returns.along, returns.across, returns.height)
    cells = land.cells(max(0.05, 2.5 * spacing_m))
    tops = land.tops(points, cells)
    flags = raised(
        partly_off_cloud=not is_covered(land, tops, spacing_m),
        sparse_scan=spacing_m**-2 < _SPARSEST_PER_M2,
        steep_scan=np.mean(returns.angle_deg > _STEEPEST_DEG) > 0.1,
    )
    on_soil = float(returns.share[returns.height <= CUT_M].sum(dtype=float))
    if on_soil < _FEWEST_ON_SOIL:
        at_least = _at_least(returns, pulses, on_soil) if shows_alley() else None
        return Observation(at_least=at_least, flags=(*flags, "no_ground_returns"))
    # With the soil's points removed, the lowest leaves pass for ground, and the gaps are holes.
    holed = np.isinf(tops[cells]).mean() > _HOLES
    if layer < _ANY_LAYER or (layer < _CLEAR_LAYER and holed and not shows_alley()):
        return Observation(flags=(*flags, "no_ground_returns"))
    return Observation(tiles=tiles, beer_lambert=beer_lambert(returns), flags=flags)


def _shows_alley(strip: Strip, surface: Raster) -> bool:
    """Then the soil's points were not removed."""
    ends = strip.sample[np.abs(strip.sample.along / strip.plot.length_m - 0.5) > 0.5]
    return layering(np.sort(ends.above(surface).z)) >= _CLEAR_LAYER


def _at_least(returns: Returns, pulses: float, on_soil: float) -> float:
    """Flat leaves cast the most shadow, and more pulses might have got through by chance."""
    most_through = on_soil + 2 * math.sqrt(on_soil) + 3
    cosine = float(np.cos(np.radians(np.nan_to_num(returns.angle_deg, nan=_STEEPEST_DEG))).mean())
    return max(_BLADES_SHARE * cosine * math.log(pulses / most_through), 0)


def _from_tripod(land: Land, returns: Returns, view: FromTripod) -> Observation:
    plot = land.plot
    tiles = cut_tiles(plot, returns, view, land.keeps)
    weights = [tile.weight_m2 for tile in tiles]
    patches = land.cells(_PATCH_M)
    reached = np.isfinite(land.tops(Patch(returns.along, returns.across, returns.z), patches))
    by_tiles = sum(weights) / (land.kept_share * plot.area_m2)
    unseen = 1 - min(by_tiles, float(reached[patches].mean()) if patches.any() else 1)
    if unseen > _BARELY_SEEN:
        return Observation(flags=("not_seen",))
    middles = np.array([tile.bounds.middle for tile in tiles])
    apart_m = np.hypot(*(middles - plot.to_local(np.array(view.station.position))).T)
    flags = raised(
        far_from_tripod=np.average(apart_m, weights=weights) > _FAR_M,
        partly_seen=unseen > _PARTLY_SEEN,
        sparse_scan=math.degrees(view.station.pulses_per_rad2**-0.5) > _COARSEST_STEP_DEG,
    )
    effective = float(np.average([tile.beer_lambert for tile in tiles], weights=weights))
    return Observation(tiles=tiles, beer_lambert=effective, unseen=unseen, flags=flags)
