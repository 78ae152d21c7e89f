"""The ranges of a block: the bands of plots between its alleys."""

from dataclasses import replace

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.plots.finding.humps import Profile, Valleys
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.view import Span, View

SHORTEST_PLOT_M = 0.8
LONGEST_PLOT_M = 25.0
_ALLEYS = Valleys(closest_m=1.2, least_depth=0.08, least_of_usual=0.4, reach_m=3.0)
_PLAIN_DEPTH = 0.35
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
    profile = Profile(sections, view.cell_m).without_ripple(_ALLEYS)
    humps = profile.humps(_alleys(profile))
    return [hump for hump in humps if SHORTEST_PLOT_M <= hump.size <= LONGEST_PLOT_M]


def _alleys(profile: Profile) -> Ints:
    """A shallow valley is an overgrown alley only if the ranges beside it are of one length."""
    valleys = profile.valleys(_ALLEYS)
    plain = profile.valleys(replace(_ALLEYS, least_depth=_PLAIN_DEPTH))
    while len(doubtful := np.setdiff1d(valleys, plain)):
        humps = profile.humps(valleys)
        sizes = np.array([hump.size for hump in humps])
        after = np.searchsorted([hump.middle for hump in humps], doubtful * profile.cell_m)
        beside = np.take(sizes, [after - 1, after], mode="clip") if humps else np.ones((2, 1))
        unlike = abs(np.log(beside[0] / beside[1]))
        if unlike.max() < _ALIKE:
            break
        # The highest goes first: it may be what makes a true alley's ranges unlike.
        odd = doubtful[unlike >= _ALIKE]
        valleys = valleys[valleys != odd[profile.mean[odd].argmax()]]
    return valleys


def rise_over_alleys(view: View, plot_range: Span) -> Floats:
    """All across a range, how far it stands above its alleys. A ridge or a hedge does not."""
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
    return np.fmax.reduce(rises) if rises else np.full(view.values.shape[1], np.nan)
