"""The strips of a block: its rows where rows show, and its plots where the canopy is closed."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from cropviewer.core.arrays import Floats
from cropviewer.plots.finding.humps import Profile, Valleys
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.view import Span

WIDEST_ROW_M = 1.0  # of canopy, not of spacing
NARROWEST_PLOT_M = 0.42  # rows closer than this are a drilled sward
_FURROWS = Valleys(closest_m=NARROWEST_PLOT_M, least_depth=0.01, least_of_usual=0.04, reach_m=0.3)
_STEP_BLUR_M = 0.08
_STEP_ERRORS = 4.0


def find_strips(sections: Floats, cell_m: float) -> list[Span]:
    """`sections` is (ranges, pieces of a range, cells across)."""
    profile = Profile(sections.reshape(-1, sections.shape[2]), cell_m).without_ripple(_FURROWS)
    humps = profile.humps(_FURROWS, level_up_to_m=WIDEST_ROW_M)
    if not humps:
        return []
    steps = _step_scores(profile.sections.reshape(sections.shape), cell_m)
    strips = _cut_at_steps(humps, steps, cell_m, 0.8 * NARROWEST_PLOT_M)
    usual = _usual_size(strips)
    strips = _cut_at_steps(humps, steps, cell_m, max(0.7 * usual, 0.8 * NARROWEST_PLOT_M))
    return _divided_evenly(strips)


def _step_scores(sections: Floats, cell_m: float) -> Floats:
    """How steeply height changes at each place, up or down, in standard errors of the mean."""
    ranges, pieces, _ = sections.shape
    slopes = gaussian_filter1d(sections, max(_STEP_BLUR_M / cell_m, 1), axis=2, order=1)
    means = mean_seen(slopes, axis=1)
    levels = np.nan_to_num(mean_seen(sections, axis=1))
    # Leaves are rougher than soil, and the steps that matter are among leaves.
    in_crop = levels >= np.quantile(levels, 0.9) / 2
    spreads = np.sqrt(mean_seen((slopes - means[:, None]) ** 2, axis=1) / (pieces - 1))[in_crop]
    spreads = spreads[np.isfinite(spreads)]
    error = max(float(np.quantile(spreads, 0.6)) if len(spreads) else 0, 1e-4)
    return np.nan_to_num(mean_seen(abs(means), axis=0)) / error * np.sqrt(ranges)


def _cut_at_steps(humps: list[Span], steps: Floats, cell_m: float, least_m: float) -> list[Span]:
    strips = []
    for hump in humps:
        cells = hump.cells(cell_m)
        peaks, _ = find_peaks(
            steps[cells], prominence=_STEP_ERRORS, distance=max(least_m / cell_m, 1)
        )
        places = (cells.start + peaks) * cell_m
        inner = places[abs(places - hump.middle) <= hump.size / 2 - least_m].tolist()
        strips += [Span(*ends) for ends in pairwise([hump.first, *inner, hump.last])]
    return strips


def _usual_size(strips: list[Span]) -> float:
    """The size that most strips share, counting wide ones for a little more than slivers."""
    sizes = np.array([strip.size for strip in strips])
    alike = abs(np.log(sizes[:, None] / sizes)) < 0.2
    return float(np.median(sizes[alike[(alike @ np.sqrt(sizes)).argmax()]]))


def _divided_evenly(strips: list[Span]) -> list[Span]:
    """Neighbours of one height show no border, but their strip is a multiple of the usual."""
    if len(strips) < 3:
        return strips
    size = _usual_size(strips)
    gap = float(np.median([right.first - left.last for left, right in pairwise(strips)]))
    divided = []
    for strip in strips:
        count = max(round((strip.size + gap) / (size + gap)), 1)
        pitch = (strip.size + gap) / count
        starts = strip.first + pitch * np.arange(count)
        divided += [Span(start, start + pitch - gap) for start in starts.tolist()]
    return divided
