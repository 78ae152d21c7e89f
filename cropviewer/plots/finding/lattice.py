"""A block of a trial: ranges by strips, and the plots that they make."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.plots import Point
from cropviewer.plots.finding.alleys import find_ranges, rise_over_alleys
from cropviewer.plots.finding.blocks import end_to_end, side_by_side
from cropviewer.plots.finding.drift import drifts, straightened
from cropviewer.plots.finding.grouping import Groups, Strips
from cropviewer.plots.finding.humps import LEAST_RISE
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.rows import CrossSections
from cropviewer.plots.finding.spacing import WIDEST_PLOT_M
from cropviewer.plots.finding.view import Span, View, pieces_in

_BARE = 0.2  # of the usual rise
_LEAST_MERIT = 2.0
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
    drifts_m: Floats  # of each range, across
    strips: Strips
    rises: Floats  # (ranges, strips)

    @cached_property
    def merit(self) -> float:
        """How many strips are slim, alike and plainly parted, as those of a trial are."""
        spans = self.strips.spans
        sizes = np.array([span.size for span in spans])
        alike = np.mean(abs(np.log(sizes / np.median(sizes))) < 0.2)
        slimness = np.median([span.size for span in self.ranges]) / np.median(sizes)
        # Rows count for less than plots, or a ripple inside every plot would pass for many.
        count = len(self.ranges) * np.sqrt(len(spans) * len(self.strips.likeliest))
        return float(count * alike**2 * min(slimness, 4) * self.strips.parted**3)

    def proposals(self, groups: Groups) -> list[Proposal]:
        """A plot that failed keeps its place, so that the field map still names its neighbours."""
        bare = _BARE * _usual(self.rises, self.strips.spans)
        outlines = [self.strips.outline(group) for group in groups]
        squareness = float(abs(np.linalg.det(self.view.axes)))
        proposals = []
        for row, along in enumerate(self.ranges):
            rises = np.array([mean_seen(self.rises[row, group]) for group in groups])
            for column in _sown(rises > bare):
                across = outlines[column]
                if np.isfinite(rises[column]) and _NARROWEST_M <= across.size <= WIDEST_PLOT_M:
                    middle = across.middle + self.drifts_m[row]
                    start, end = (self.view.point(at, middle) for at in (along.first, along.last))
                    width_m, rise = across.size * squareness, float(rises[column])
                    proposals.append(Proposal(start, end, along.size, width_m, rise, (row, column)))
        return proposals


def find_lattices(view: View) -> list[Lattice]:
    found = [
        lattice
        for block in side_by_side(view)
        for ranges in end_to_end(block, find_ranges(block))
        if (lattice := _lattice(block, ranges))
    ]
    # Scrub falls into many small lattices, and the best of many is better by chance.
    return [lattice for lattice in found if lattice.merit > _LEAST_MERIT + np.log(len(found)) / 2]


def _lattice(view: View, ranges: list[Span]) -> Lattice | None:
    # A plot's ends are ragged, and lean into the alley.
    cores = [plot_range.scaled(0.85) for plot_range in ranges]
    pieces = pieces_in(float(np.median([core.size for core in cores])))
    sections = np.array([view.sections(core, pieces) for core in cores])
    drift = drifts(mean_seen(sections, axis=1), view.cell_m)
    profiles = straightened(np.array([rise_over_alleys(view, span) for span in ranges]), drift)

    def rises_of(spans: list[Span]) -> Floats:
        return np.transpose([mean_seen(profiles[:, span.cells(view.cell_m)], 1) for span in spans])

    def cropped(spans: list[Span]) -> list[Span]:
        if not spans or (usual := _usual(rises := rises_of(spans), spans)) < 2 * LEAST_RISE:
            return []
        return list(compress(spans, mean_seen(rises, axis=0) > _BARE * usual))

    across = CrossSections(straightened(sections, drift), view.cell_m)
    spans = cropped(across.strips(cropped(across.beds())))
    if not spans:
        return None
    strips = Strips(spans, across.smoothed, view.cell_m)
    return Lattice(view, ranges, drift * view.cell_m, strips, rises_of(spans))


def _usual(rises: Floats, spans: list[Span]) -> float:
    """The rise of a typical crop, however many strips are bare ridges."""
    up = rises > 0
    if not up.any():
        return 0
    bulks = rises * [span.size for span in spans]
    return float(np.quantile(rises[up], 0.4, weights=bulks[up], method="inverted_cdf"))


def _sown(cropped: Mask) -> range:
    """A range less any long bare run at its ends, where the trial is not a whole rectangle."""
    if cropped.sum() < max(len(cropped) / 8, 1):
        return range(0)
    before, after = (
        bare if bare >= _FEWEST_UNSOWN else 0
        for bare in (int(cropped.argmax()), int(cropped[::-1].argmax()))
    )
    return range(before, len(cropped) - after)
