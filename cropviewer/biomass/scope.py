"""What a model's cuts covered, and so where it extrapolates."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cropviewer.biomass.calibration import neighbours
from cropviewer.biomass.lessons import UNDATED, Lessons
from cropviewer.biomass.observing import Canopy
from cropviewer.core.plots import Bounds, Plot, Point

Span = tuple[float, float]

_FIELD_M = 50.0  # around the layout
_BEYOND_DAYS, _BETWEEN_DAYS = 3, 10  # from the nearest date with cuts
_OWN_SPAN_FROM = 8  # cuts; a date with fewer is judged by all of them
_ROOM = 0.1  # of a span, at each end
_CROWDED = 0.06
_DEEPER = 2.0  # times; thinning to a quarter changes a cloud's depth by less


@dataclass(frozen=True)
class Occasion:
    """One plot in one survey."""

    plot: Plot
    survey: str
    day: int


@dataclass(frozen=True)
class Spans:
    height: Span  # of logarithms
    bulk: Span
    depth: Span
    crowding: Span

    @classmethod
    def of(cls, canopies: Sequence[Canopy]) -> "Spans":
        heights, bulks, depths, crowdings = np.array([_sizes(canopy) for canopy in canopies]).T
        least, most = np.quantile(depths, (0.05, 0.95)).tolist()
        depth = least / _DEEPER, most * _DEEPER
        least, most = np.quantile(crowdings, (0.05, 0.95)).tolist()
        crowding = least - _CROWDED, most + _CROWDED
        return cls(_roomy(heights.tolist()), _roomy(bulks.tolist()), depth, crowding)

    def flags(self, canopy: Canopy) -> Iterator[str]:
        height, bulk, depth, crowding = _sizes(canopy)
        if _is_outside(height, self.height) or _is_outside(bulk, self.bulk):
            yield "extrapolated_size"
        if _is_outside(depth, self.depth):
            yield "other_sensor"
        elif _is_outside(crowding, self.crowding):
            yield "other_thinning"


@dataclass(frozen=True)
class Cut:
    """A plot's first."""

    middle: Point
    day: int  # its own, or its survey's if that is earlier


@dataclass(frozen=True)
class Scope:
    field: Bounds
    days: tuple[int, ...]
    surveys: tuple[str, ...]
    spans: Spans
    dated_spans: dict[int, Spans]
    cut: dict[str, Cut]  # by plot

    @classmethod
    def of(
        cls,
        cuts: Lessons,
        layout: Sequence[Plot],
        surveys: Sequence[str],
        cut_on: Mapping[str, int],
    ) -> "Scope":
        by_day = {
            day: cuts[np.flatnonzero(cuts.days == day)] for day in sorted({*cuts.days.tolist()})
        }
        return cls(
            Bounds.around(np.array([plot.middle for plot in layout])).grown(_FIELD_M),
            tuple(by_day),
            tuple(sorted(set(surveys))),
            Spans.of(cuts.canopies),
            {
                d: Spans.of(own.canopies)
                for d, own in by_day.items()
                if len(own.days) >= _OWN_SPAN_FROM
            },
            {plot.id: Cut(plot.middle, cut_on[plot.id]) for plot in layout if plot.id in cut_on},
        )

    def has_cuts(self, occasion: Occasion) -> bool:
        return self._is_of_cut_date(occasion) and self.field.contains(occasion.plot.middle)

    def flags(self, occasion: Occasion, canopy: Canopy | None) -> Iterator[str]:
        cut = self.cut.get(occasion.plot.id)
        since = occasion.day - cut.day if cut and occasion.plot.contains(cut.middle) else -1
        if 0 <= since < 365:
            yield "was_cut"
            if since and canopy and canopy.tops.holes():
                yield "hole"
        if canopy:
            dated = self.has_cuts(occasion) and self.dated_spans.get(occasion.day)
            yield from (dated or self.spans).flags(canopy)
            if not self._is_of_cut_date(occasion):
                yield from self._date_flags(occasion.day)
            if not self.field.contains(occasion.plot.middle):
                yield "other_field"

    def _is_of_cut_date(self, occasion: Occasion) -> bool:
        return occasion.day in self.days and (
            occasion.day != UNDATED or occasion.survey in self.surveys
        )

    def _date_flags(self, day: int) -> Iterator[str]:
        apart = [abs(day - other) for other in neighbours(self.days, day)]
        if len(apart) == 2:
            yield from ["interpolated_date"] * (min(apart) > _BETWEEN_DAYS)
        elif not apart or apart[0] > _BEYOND_DAYS:
            yield "extrapolated_date"


def _sizes(canopy: Canopy) -> tuple[float, float, float, float]:
    own = canopy.structure
    return math.log(own.height_m), math.log(own.bulk_m), own.depth, own.crowding


def _roomy(values: list[float]) -> Span:
    room = min(_ROOM * (max(values) - min(values)), 0.15)
    return min(values) - room, max(values) + room


def _is_outside(value: float, span: Span) -> bool:
    return value < span[0] or value > span[1]
