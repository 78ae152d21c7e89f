"""Beds cut into strips of one width, as near as the evidence for borders allows.

A planter repeats itself, so a border that does not show is put where its neighbours say it must
be, and a dip that fits no spacing is passed over.
"""

from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks

from cropviewer.core.arrays import Floats, Ints
from cropviewer.plots.finding.view import Span

NARROWEST_PLOT_M = 0.42  # rows closer than this are a drilled sward
WIDEST_PLOT_M = 6.5
_WIDTHS_M = np.geomspace(NARROWEST_PLOT_M, WIDEST_PLOT_M, 90)
_BORDER_COST = 0.3  # a border with less belief than this counts against its width
_PLAY = 0.15  # of the width
_ODD_WIDTH_COST = 0.7
_WORTH_CUTTING = 0.3


def divide_evenly(beds: list[Span], belief: Floats, cell_m: float) -> list[Span]:
    """`belief` is, for each cell across, from 0 to 1 that a border lies there."""
    peaks, _ = find_peaks(belief, height=_BORDER_COST / 3)
    chains = [_Chains(bed, peaks * cell_m, belief[peaks]) for bed in beds]
    scores = np.sum([chain.scores for chain in chains], axis=0)
    best = int(scores.argmax())
    if scores[best] < _WORTH_CUTTING:
        return beds
    return [Span(*ends) for chain in chains for ends in pairwise(chain.borders(best))]


class _Chains:
    """For every width at once, the best chain of borders across a bed, by dynamic programming."""

    def __init__(self, bed: Span, places: Floats, beliefs: Floats) -> None:
        inner = abs(places - bed.middle) < bed.size / 2 - NARROWEST_PLOT_M / 2
        self._places = np.array([bed.first, *places[inner], bed.last])
        gains = [0, *beliefs[inner] - _BORDER_COST, 0]
        best = np.zeros((len(_WIDTHS_M), len(gains)))
        self._before = np.zeros(best.shape, int)
        for index in range(1, len(gains)):
            flanks = (np.arange(index) == 0).astype(int) + (index == len(gains) - 1)
            totals = best[:, :index] - _costs(self._places[index] - self._places[:index], flanks)
            self._before[:, index] = totals.argmax(axis=1)
            best[:, index] = totals.max(axis=1) + gains[index]
        self.scores = best[:, -1]

    def borders(self, width: int) -> list[float]:
        index = len(self._places) - 1
        borders = [float(self._places[index])]
        while index:
            index = self._before[width, index]
            first, last = self._places[index], borders[-1]
            count = max(round((last - first) / _WIDTHS_M[width]), 1)
            borders += np.linspace(last, first, count + 1)[1:].tolist()
        return borders[::-1]


def _costs(sizes: Floats, flanks: Ints) -> Floats:
    """(widths, sizes): the cost of stretches with no seen border, and 0 to 2 of a bed's flanks."""
    strips = sizes / _WIDTHS_M[:, None]
    counts = np.maximum(np.round(strips), 1)
    # A bed's flank is found less exactly than a border inside it.
    misfits = ((strips - counts) / (_PLAY * (1 + flanks / 2))) ** 2 / 4
    costs = _BORDER_COST * (counts - 1) + np.minimum(misfits, _ODD_WIDTH_COST)
    whole_bed = (flanks == 2) & (counts == 1)
    return np.where(whole_bed, 0, np.where(strips < 0.6, np.inf, costs))
