"""The ranges of a block: the bands of plots between its alleys."""

from dataclasses import replace

import numpy as np
from scipy.stats import median_abs_deviation

from cropviewer.core.arrays import Floats, Ints
from cropviewer.plots.finding.humps import Profile, Valleys
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.view import Span, View

_SHORTEST_PLOT_M = 0.8
_LONGEST_PLOT_M = 25.0
_ALLEYS = Valleys(closest_m=1.2, least_depth=0.08, least_of_usual=0.4, reach_m=3.0)
_PLAIN_DEPTH, _PLAIN_WIDTH_M = 0.45, 0.7
_WAVERS = 6
_ALIKE = 0.15
_SOIL_REACH_M = 1.2


def find_ranges(view: View) -> list[Span]:
    width = Span(0, view.values.shape[1] * view.cell_m)
    sections = view.transposed().sections(width)
    sections = sections[np.isfinite(sections).any(axis=1)]
    if not len(sections):
        return []
    # Without its own level, a hedge beside part of the field would raise that part.
    sections -= np.nanquantile(sections, 0.02, axis=1)[:, None]
    # Bare margins and ridges say nothing of alleys, and would outvote a narrow trial.
    tops = np.nanquantile(sections, 0.9, axis=1)
    sections = sections[tops >= 0.4 * np.quantile(tops, 0.85)]
    profile = Profile(sections, view.cell_m).without_ripple(_ALLEYS)
    humps = _rejoined(profile.humps(_alleys(profile)))
    return [hump for hump in humps if _SHORTEST_PLOT_M <= hump.size <= _LONGEST_PLOT_M]


def _alleys(profile: Profile) -> Ints:
    """A shallow, narrow valley is an overgrown alley only if it parts ranges of one length."""
    valleys = profile.valleys(_ALLEYS)
    deep = profile.valleys(replace(_ALLEYS, least_depth=_PLAIN_DEPTH))
    while len(valleys) and len(humps := profile.humps(valleys)) > 1:
        ends = np.array([(hump.first, hump.last) for hump in humps])
        after = np.searchsorted(ends.mean(axis=1), valleys * profile.cell_m).clip(1, len(ends) - 1)
        sizes = ends[:, 1] - ends[:, 0]
        # Two halves are alike too often to show anything.
        even = (abs(np.log(sizes[after] / sizes[after - 1])) < _ALIKE) & (len(valleys) > 1)
        tops = [profile.mean[hump.scaled(0.7).cells(profile.cell_m)] for hump in humps]
        # Each range's level, less several times what it wavers by.
        lows = np.array([np.median(top) - _WAVERS * median_abs_deviation(top) for top in tops])
        clear = profile.mean[valleys] < np.minimum(lows[after - 1], lows[after])
        wide = (ends[after, 0] - ends[after - 1, 1] > _PLAIN_WIDTH_M) & clear
        odd = valleys[~(even | wide | np.isin(valleys, deep))]
        # Where most ranges are even, the odd ones are guards.
        if not len(odd) or even.sum() > max(len(valleys) / 2, 2):
            break
        # The highest goes first: it may be what makes a true alley's ranges unlike.
        valleys = valleys[valleys != odd[profile.mean[odd].argmax()]]
    return valleys


def _rejoined(humps: list[Span]) -> list[Span]:
    """In a narrow trial, gaps in a few rows can line up and break one range in two."""
    if len(humps) < 4:
        return humps
    usual = np.quantile([hump.size for hump in humps], 0.6, method="higher")
    joined = humps[:1]
    for hump in humps[1:]:
        if abs((hump.last - joined[-1].first) / usual - 1) < _ALIKE / 2:
            joined[-1] = Span(joined[-1].first, hump.last)
        else:
            joined.append(hump)
    return joined


def rise_over_alleys(view: View, plot_range: Span) -> Floats:
    """All across a range, how far it stands above both its alleys. A ridge or a hedge does not."""
    ends = (
        Span(plot_range.first - _SOIL_REACH_M, plot_range.first),
        Span(plot_range.last, plot_range.last + _SOIL_REACH_M),
    )
    rises = []
    for end in ends:
        sections = view.sections(end, 8)
        levels = mean_seen(sections, axis=1)
        if np.isfinite(levels).any():
            rises.append(view.profile(plot_range) - sections[np.nanargmin(levels)])
    return np.fmin.reduce(rises) if rises else np.full(view.values.shape[1], np.nan)
