"""The ranges of a block: the bands of plots between its alleys."""

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.plots.finding.humps import Profile, Valleys
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.view import Span, View

SHORTEST_PLOT_M = 0.8
LONGEST_PLOT_M = 25.0
_ALLEYS = Valleys(closest_m=1.2, least_depth=0.08, least_of_usual=0.4, reach_m=3.0)
_SOIL_REACH_M = 1.2


def find_ranges(view: View) -> list[Span]:
    width = Span(0, view.values.shape[1] * view.cell_m)
    sections = view.transposed().sections(width)
    # Without its own level, a hedge beside part of the field would raise that part.
    sections -= mean_seen(sections, axis=1)[:, None]
    humps = Profile(sections, view.cell_m).without_ripple(_ALLEYS).humps(_ALLEYS)
    return [hump for hump in humps if SHORTEST_PLOT_M <= hump.size <= LONGEST_PLOT_M]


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
