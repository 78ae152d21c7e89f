"""A block of a trial: ranges by strips, and the plots that they make."""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Point
from cropviewer.plots.finding.alleys import find_ranges, rise_over_alleys
from cropviewer.plots.finding.blocks import end_to_end, side_by_side
from cropviewer.plots.finding.grouping import WIDEST_PLOT_M, Groups, Strips
from cropviewer.plots.finding.humps import LEAST_RISE
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.rows import find_strips
from cropviewer.plots.finding.view import Span, View, pieces_in

_BARE = 0.2  # of the usual rise
_FEWEST_UNSOWN = 4
_NARROWEST_M = 0.15


@dataclass(frozen=True)
class Proposal:
    start: Point
    end: Point
    length_m: float
    width_m: float
    rise: float  # above its alleys
    place: tuple[int, int]  # its range and column in the block


@dataclass(frozen=True)
class Lattice:
    view: View
    ranges: list[Span]
    strips: Strips
    rises: Floats  # (ranges, strips)

    def proposals(self, groups: Groups) -> list[Proposal]:
        """A plot that failed keeps its place, so that the field map still names its neighbours."""
        bare = _BARE * _usual(self.rises)
        outlines = [self.strips.outline(group) for group in groups]
        squareness = float(abs(np.linalg.det(self.view.axes)))
        proposals = []
        for row, along in enumerate(self.ranges):
            rises = np.array([mean_seen(self.rises[row, group]) for group in groups])
            for column in _sown(rises > bare):
                across = outlines[column]
                if np.isfinite(rises[column]) and _NARROWEST_M <= across.size <= WIDEST_PLOT_M:
                    start, end = (
                        self.view.point(at, across.middle) for at in (along.first, along.last)
                    )
                    width_m, rise = across.size * squareness, float(rises[column])
                    proposals.append(Proposal(start, end, along.size, width_m, rise, (row, column)))
        return proposals


def find_lattices(view: View) -> list[Lattice]:
    return [
        lattice
        for block in side_by_side(view)
        for ranges in end_to_end(block, find_ranges(block))
        if (lattice := _lattice(block, ranges))
    ]


def _lattice(view: View, ranges: list[Span]) -> Lattice | None:
    # A plot's ends are ragged, and lean into the alley.
    cores = [plot_range.scaled(0.85) for plot_range in ranges]
    pieces = pieces_in(float(np.median([core.size for core in cores])))
    sections = np.array([view.sections(core, pieces) for core in cores])
    spans = find_strips(sections, view.cell_m)
    if not spans:
        return None
    profiles = np.array([rise_over_alleys(view, plot_range) for plot_range in ranges])
    rises = np.transpose([mean_seen(profiles[:, span.cells(view.cell_m)], 1) for span in spans])
    usual = _usual(rises)
    cropped = mean_seen(rises, axis=0) > _BARE * usual
    if usual < 2 * LEAST_RISE or not cropped.any():
        return None
    spans = [span for span, kept in zip(spans, cropped, strict=True) if kept]
    return Lattice(view, ranges, Strips(spans, sections, view.cell_m), rises[:, cropped])


def _usual(rises: Floats) -> float:
    """The rise of a typical crop, however many strips are bare ridges."""
    rises = rises[rises > 0]
    if not len(rises):
        return 0
    return float(np.quantile(rises, 0.4, weights=rises, method="inverted_cdf"))


def _sown(cropped: np.ndarray) -> range:
    """A range less any long bare run at its ends, where the trial is not a whole rectangle."""
    if cropped.sum() < max(len(cropped) / 8, 1):
        return range(0)
    before, after = (
        bare if bare >= _FEWEST_UNSOWN else 0
        for bare in (int(cropped.argmax()), int(cropped[::-1].argmax()))
    )
    return range(before, len(cropped) - after)
