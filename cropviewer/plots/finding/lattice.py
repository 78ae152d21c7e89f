"""A block of a trial: ranges by strips, and the plots that they make."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Point
from cropviewer.plots.finding.alleys import find_ranges, rise_over_alleys
from cropviewer.plots.finding.blocks import end_to_end, side_by_side
from cropviewer.plots.finding.grouping import Groups, Strips
from cropviewer.plots.finding.humps import LEAST_RISE
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.rows import CrossSections
from cropviewer.plots.finding.spacing import WIDEST_PLOT_M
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

    @property
    def merit(self) -> float:
        """How many strips are slim, alike and plainly parted, as those of a trial are."""
        spans = self.strips.spans
        sizes = np.array([span.size for span in spans])
        alike = np.mean(abs(np.log(sizes / np.median(sizes))) < 0.2)
        slimness = np.median([span.size for span in self.ranges]) / np.median(sizes)
        return float(self.rises.size * alike**2 * min(slimness, 2) * self.strips.parted**2)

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
    profiles = np.array([rise_over_alleys(view, plot_range) for plot_range in ranges])

    def rises_of(spans: list[Span]) -> Floats:
        return np.transpose([mean_seen(profiles[:, span.cells(view.cell_m)], 1) for span in spans])

    def cropped(spans: list[Span]) -> list[Span]:
        if not spans or (usual := _usual(rises := rises_of(spans))) < 2 * LEAST_RISE:
            return []
        return list(compress(spans, mean_seen(rises, axis=0) > _BARE * usual))

    across = CrossSections(sections, view.cell_m)
    spans = cropped(across.strips(cropped(across.beds())))
    if not spans:
        return None
    return Lattice(view, ranges, Strips(spans, sections, view.cell_m), rises_of(spans))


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
