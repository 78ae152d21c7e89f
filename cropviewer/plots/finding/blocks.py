"""Parts of a field that have alleys, or rows, of their own."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_dilation, gaussian_filter1d

from cropviewer.core.arrays import Floats
from cropviewer.plots.finding.drift import drifts, straightened
from cropviewer.plots.finding.relief import mean_seen, relief_of
from cropviewer.plots.finding.view import Span, View

_BAND_M = 1.0
_NARROWEST_BANDS = 3
_ALIKE = 0.55  # the correlation of two parts' edges
_IN_STEP = 0.65  # and of their heights
_FAINT = 0.15
_CROP, _HEDGE = relief_of(0.1), relief_of(0.5)
_TALLER = 0.2  # in relief, about a fifth


def without_hedges(view: View) -> View:
    """Blanks any band that runs right through the survey, and is taller than the crop."""
    for _ in range(2):
        view = view.transposed()
        sections = view.sections(Span(0, len(view.values) * view.cell_m))
        counts = np.isfinite(sections).sum(axis=0)
        tall = (sections > _HEDGE).sum(axis=0) > 0.97 * counts
        tall &= counts > counts.max() / 2
        crop = sections[:, ~tall][sections[:, ~tall] > _CROP]
        if tall.any() and tall.sum() < 0.4 * (counts > 0).sum() and len(crop):
            tall &= mean_seen(sections, axis=0) > np.quantile(crop, 0.75) + _TALLER
            tall = binary_dilation(tall, iterations=max(round(0.3 / view.cell_m), 1))
            view = replace(view, values=np.where(tall, np.nan, view.values))
    return view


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
    changes = _changes(_edges(bands, 0.12 / view.cell_m), _NARROWEST_BANDS)
    for at in _confirmed(changes, gaussian_filter1d(bands, 0.2 / view.cell_m, axis=1)):
        near = np.arange((at - 1) * band, (at + 1) * band)
        cuts.append(int(near[levels[near].argmin()]))
    return [view.between(first, last) for first, last in pairwise([0, *cuts, count])]


def end_to_end(view: View, ranges: list[Span]) -> list[list[Span]]:
    """The ranges, in runs whose rows line up."""
    if not ranges:
        return []
    profiles = np.array([view.profile(plot_range) for plot_range in ranges])
    profiles = straightened(profiles, drifts(profiles, view.cell_m))
    edges = _edges(profiles, 0.06 / view.cell_m)
    cuts = _changes(edges / np.linalg.norm(edges, axis=1, keepdims=True).clip(1e-9), 1)
    return [ranges[first:last] for first, last in pairwise([0, *cuts, len(ranges)])]


def _confirmed(changes: list[int], bands: Floats) -> list[int]:
    """Gaps in a few rows make edges too, but both sides still rise and fall as one."""
    changes = list(changes)
    while changes:
        parts = np.array([mean_seen(part, axis=0) for part in np.split(bands, changes)])
        likeness = [_correlation(one, other) for one, other in pairwise(parts)]
        if max(likeness) < _IN_STEP:
            break
        del changes[np.argmax(likeness)]
    return changes


def _correlation(one: Floats, other: Floats) -> float:
    """Of two profiles' dips, with the slow rise of the whole trial from its margins left out."""
    pair = np.array([one, other])[:, np.isfinite(one + other)]
    pair -= gaussian_filter1d(pair, max(pair.shape[1] / 12, 1), axis=1)
    return float(pair[0] @ pair[1] / max(np.linalg.norm(pair, axis=1).prod(), 1e-9))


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
