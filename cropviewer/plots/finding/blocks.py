"""Parts of a field that have alleys, or rows, of their own."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from cropviewer.core.arrays import Floats
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.view import Span, View

_BAND_M = 1.0
_NARROWEST_BANDS = 3
_ALIKE = 0.35  # the correlation of two parts' edges
_FAINT = 0.15


def side_by_side(view: View) -> list[View]:
    """The field cut along its rows wherever the alleys on the two sides do not line up."""
    count = view.values.shape[1]
    band = round(_BAND_M / view.cell_m)
    if count < 2 * _NARROWEST_BANDS * band:
        return [view]
    starts = range(0, count, band)
    bands = np.array([mean_seen(view.values[:, at : at + band], axis=1) for at in starts])
    levels = np.nan_to_num(mean_seen(view.values, axis=0))
    cuts = []
    for at in _changes(_edges(bands, 0.12 / view.cell_m), _NARROWEST_BANDS):
        near = np.arange((at - 1) * band, (at + 1) * band)
        cuts.append(int(near[levels[near].argmin()]))
    return [view.between(first, last) for first, last in pairwise([0, *cuts, count])]


def end_to_end(view: View, ranges: list[Span]) -> list[list[Span]]:
    """The ranges, in runs whose rows line up."""
    if not ranges:
        return []
    profiles = np.array([view.profile(plot_range) for plot_range in ranges])
    cuts = _changes(_edges(profiles, 0.06 / view.cell_m), 1)
    return [ranges[first:last] for first, last in pairwise([0, *cuts, len(ranges)])]


def _edges(profiles: Floats, blur_cells: float) -> Floats:
    """Where each profile is steep, whichever way: plots' heights differ but their edges agree."""
    slopes = abs(gaussian_filter1d(profiles, max(blur_cells, 0.7), axis=1, order=1))
    return np.nan_to_num(slopes - mean_seen(slopes, axis=1)[:, None])


def _changes(edges: Floats, fewest: int) -> list[int]:
    """Where a sequence of profiles turns into another pattern, by splitting it in two and again."""
    cuts = np.arange(fewest, len(edges) - fewest + 1)
    if not len(cuts):
        return []
    before = edges.cumsum(axis=0)[cuts - 1]
    after = edges.sum(axis=0) - before
    sizes = np.linalg.norm([before, after], axis=2)
    strengths = sizes / [cuts, len(edges) - cuts]
    best = np.where(strengths.min(axis=0) > _FAINT * strengths.max(axis=0), sizes.sum(axis=0), 0)
    index = best.argmax()
    if not best[index] or before[index] @ after[index] > _ALIKE * sizes[:, index].prod():
        return []
    cut = int(cuts[index])
    return [
        *_changes(edges[:cut], fewest),
        cut,
        *(cut + at for at in _changes(edges[cut:], fewest)),
    ]
