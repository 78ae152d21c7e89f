"""A season's surveys brought into line with each other, and with the layout."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress
from cropviewer.core.shift import Shift
from cropviewer.plots.grid import Raster
from cropviewer.plots.looks import crop_level_m
from cropviewer.plots.matching import IN_REGISTER_M, find_shift

__all__ = ["align_season", "best_anchor", "find_shift"]

_STEPPING_STONES = 2  # dates tried for a survey that does not match the reference
_CHAINED_DOUBT_M = 2 * IN_REGISTER_M
_JUDGES = 3  # surveys on which the layout is tried
_ALONG, _ACROSS = 30, 18  # samples in a plot
_SURROUND_M = np.array([0.05, 0.15, 0.25])
_CLEARLY = 3.0  # standard errors
_LEAST_GAIN = 0.005


def align_season(
    load: Callable[[str], Raster], names: Sequence[str], reference: str, progress: Progress
) -> dict[str, Shift | None]:
    """The shift that takes each survey onto the reference. `names` are in date order."""
    load, shifts = lru_cache(maxsize=3)(load), {reference: Shift()}
    date = {name: index for index, name in enumerate(names)}
    outwards = sorted(names, key=lambda name: abs(date[name] - date[reference]))[1:]
    tried: set[tuple[str, str]] = set()
    # The second round is for a survey whose only match was placed after its own turn.
    for done, name in enumerate([*outwards, *reversed(outwards)]):
        progress(min(done / len(outwards), 1), "Aligning the surveys")
        nearest = sorted(shifts, key=lambda placed: abs(date[placed] - date[name]))
        for placed in (reference, *nearest[:_STEPPING_STONES]):
            if name not in shifts and (placed, name) not in tried:
                tried.add((placed, name))
                if (shift := find_shift(load(placed), load(name))) is not None:
                    shifts[name] = _chained(shift, shifts[placed], load(name))
    return {name: shifts.get(name) for name in names}


def _chained(first: Shift, second: Shift, heights: Raster) -> Shift:
    """One shift and then the other, less what remains of two moves that should have cancelled."""
    if not (first and second):
        return first or second
    both, bounds = first.then(second), heights.grid.bounds
    corners = np.array([[bounds.west, bounds.south], [bounds.east, bounds.north]])
    step = Shift.between(corners, both.of_points(corners), turning=False)
    if np.hypot(*(both.of_points(corners) - step.of_points(corners))[0]) > _CHAINED_DOUBT_M:
        return both
    return step if step.distance_m > _CHAINED_DOUBT_M else Shift()


def best_anchor(
    load: Callable[[str], Raster], shifts: Mapping[str, Shift | None], plots: Sequence[Plot]
) -> str:
    """The survey on which the layout was drawn, given `align_season`'s shifts.

    It is the first that has a shift, unless the layout clearly fits another's position better.
    """
    placed = {name: shift for name, shift in shifts.items() if shift is not None}
    names = list(placed or shifts)
    if len(set(placed.values())) < 2 or not plots:
        return names[0]
    # Every position is tried on the same surveys, or the one with the neatest crop would win.
    samples, fits = _samples(plots), np.zeros((len(names), len(plots)))
    judges = np.array_split(names, min(_JUDGES, len(names)))
    for judge in (str(dates[len(dates) // 2]) for dates in judges):
        heights, onto_judge = load(judge), placed[judge].inverse()
        level_m = crop_level_m(heights)
        moves = (shift.then(onto_judge) for shift in placed.values())
        found = np.array([_fits(heights, level_m, move.of_points(samples)) for move in moves])
        fits += np.where(np.isfinite(found).all(axis=0), found, 0) / len(judges)
    best = int(fits.sum(axis=1).argmax())
    gains = fits[best] - fits[0]
    clear = gains.mean() > _LEAST_GAIN + _CLEARLY * gains.std() / np.sqrt(len(gains))
    return names[best if clear else 0]


def _samples(plots: Sequence[Plot]) -> Floats:
    """Places (plots, along, across, 2) over each plot and a rim around it."""

    def spread(size_m: float, count: int) -> Floats:
        inside = (np.arange(count) + 0.5) / count * size_m
        return np.concatenate([-_SURROUND_M[::-1], inside, size_m + _SURROUND_M]) / size_m

    places = []
    for plot in plots:
        corner, ahead, _, beside = plot.corners()
        along, across = (
            spread(plot.length_m, _ALONG)[:, None, None],
            spread(plot.width_m, _ACROSS)[:, None],
        )
        places.append(corner + along * (ahead - corner) + across * (beside - corner))
    rim = 2 * len(_SURROUND_M)
    return np.reshape(places, (len(plots), _ALONG + rim, _ACROSS + rim, 2))


def _fits(heights: Raster, level_m: float, samples: Floats) -> Floats:
    """For each plot, how far its crop stands above its rim, less how lopsided that crop is."""
    cells = heights.grid.cells_of(samples[..., 0], samples[..., 1])
    found = np.where(cells < heights.grid.size, heights.values.take(cells, mode="clip"), np.nan)
    crop = np.ma.masked_invalid((found / level_m).clip(0, 1))
    within = slice(len(_SURROUND_M), -len(_SURROUND_M))
    rim = np.ones(crop.shape[1:], bool)
    rim[within, within] = False
    profiles = crop[:, within].mean(axis=1), crop[:, :, within].mean(axis=2)
    lopsided = sum(abs(profile - profile[:, ::-1]).mean(axis=1) for profile in profiles)
    fits = crop[:, ~rim].mean(axis=1) - crop[:, rim].mean(axis=1) - lopsided
    return np.asarray(fits.filled(np.nan))
