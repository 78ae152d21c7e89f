"""Finds the views of the ear that each row of caliper readings is about."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cropviewer.core.books import pair_ids
from cropviewer.core.checks import SIZES, CaliperRow, Calipers, LeftOut, Size
from cropviewer.core.ears import HUSKS, EarView
from cropviewer.ears.assign import match_names

_REPEATS_WITHIN = 0.2


@dataclass(frozen=True)
class Reading:
    """The mean of a view's repeats."""

    view: EarView
    size: Size
    true_m: float
    lines: tuple[int, ...]


class _UnpairedError(Exception):
    pass


def pair_calipers(
    calipers: Calipers, views: Sequence[EarView], fruit: bool = False
) -> tuple[list[Reading], list[LeftOut]]:
    """Each row gives a reading, or is left out with its reason."""
    finder, left_out = _Finder(calipers.rows, views), set(calipers.left_out)
    rows: dict[object, list[CaliperRow]] = defaultdict(list)
    for row in calipers.rows:
        try:
            sized, unused = _of_fruit(row) if fruit else _of_ear(row)
            left_out |= {LeftOut(row.line, reason) for reason in unused}
            for view in finder.views_of(row):
                rows[view.key].append(sized)
        except _UnpairedError as error:
            left_out.add(LeftOut(row.line, str(error)))
    readings = []
    for view in (view for view in views if view.key in rows):
        for size in SIZES:
            repeats = [
                (row.line, value) for row in rows[view.key] for value in row.readings_m(size)
            ]
            kept = _agreeing(repeats)
            left_out |= {
                LeftOut(line, f"Its {size} of {1000 * value:g} mm disagrees with its repeats.")
                for line, value in {*repeats} - {*kept}
            }
            if kept:
                lines, values = zip(*kept, strict=True)
                readings.append(Reading(view, size, statistics.fmean(values), (*sorted({*lines}),)))
    return readings, sorted(left_out)


def _of_ear(row: CaliperRow) -> tuple[CaliperRow, list[str]]:
    """The row with its diameters as sizes, and why any of its readings serves as none."""
    widths = row.width_m + row.diameter_m
    unused = ["An ear's width is its greatest diameter, so no other is used."]
    unused *= bool(row.smallest_m or (row.largest_m and widths))
    return replace(row, width_m=row.largest_m or widths), unused


def _of_fruit(row: CaliperRow) -> tuple[CaliperRow, list[str]]:
    unused = ["A fruit has many diameters. Name the column max_diameter or min_diameter."]
    unused *= bool(row.diameter_m)
    if (row.largest_m and row.length_m) or (row.smallest_m and row.width_m):
        unused.append("Its largest or smallest diameter is used in place of its length or width.")
    row = replace(
        row, length_m=row.largest_m or row.length_m, width_m=row.smallest_m or row.width_m
    )
    if row.length_m and row.width_m and min(row.width_m) > max(row.length_m):
        raise _UnpairedError(
            "It is wider than long. A fruit's length is its largest diameter, and its width "
            "the smallest."
        )
    return row, unused


def _agreeing(repeats: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """Those near both middle values. Of two that disagree, there is no telling which is right."""
    values = sorted(value for _, value in repeats)
    middles = values[(len(values) - 1) // 2 : len(values) // 2 + 1]
    return [
        (line, value)
        for line, value in repeats
        if all(max(value / middle, middle / value) <= 1 + _REPEATS_WITHIN for middle in middles)
    ]


class _Finder:
    def __init__(self, rows: Sequence[CaliperRow], views: Iterable[EarView]) -> None:
        self._in_capture: dict[str, list[EarView]] = defaultdict(list)
        self._on_plant: dict[str, dict[str, list[EarView]]] = defaultdict(lambda: defaultdict(list))
        for view in views:
            self._in_capture[view.capture].append(view)
            if view.tie and view.tie.plant_id:
                self._on_plant[view.tie.plot_id][view.tie.plant_id].append(view)
        self._captures = match_names({row.capture for row in rows}, self._in_capture)
        self._plots = pair_ids({row.plot_id for row in rows}, self._on_plant)
        self._husks_read = {row.husk for row in rows} - {""}
        self._with_more_ears = {self._plant(row) for row in rows if (row.ear or 1) > 1}

    def views_of(self, row: CaliperRow) -> list[EarView]:
        if row.capture:
            place = row.capture
            views = self._in_capture.get(self._captures.get(row.capture, ""), [])
        else:
            place = f"plot {row.plot_id}, plant {row.plant_id}"
            plot, plant = self._plant(row)
            views = self._on_plant.get(plot, {}).get(plant, [])
        if not views:
            verb = "marked in" if row.capture else "in a capture tied to"
            raise _UnpairedError(f"No ear is {verb} {place}.")
        several = len({view.number for view in views}) > 1
        if len({view.capture for view in views}) > 1 and (
            several or self._plant(row) in self._with_more_ears
        ):
            raise _UnpairedError(
                f"There are several ears in {place}, and its captures may number them "
                "differently. Name the capture."
            )
        if several and row.ear is None:
            raise _UnpairedError(f"There are several ears in {place}. Give the ear's number.")
        if not (views := [view for view in views if row.ear in (None, view.number)]):
            raise _UnpairedError(f"There is no ear {row.ear} in {place}.")
        views = self._of_husk(views, row.husk)
        if not (views := [view for view in views if view.result and view.result.measurement]):
            raise _UnpairedError("The ear has no measured size.")
        return views

    def _plant(self, row: CaliperRow) -> tuple[str, str]:
        """The row's plot and plant as the ties spell them, or empty where none does."""
        plot = self._plots.get(row.plot_id, "")
        return plot, pair_ids([row.plant_id], self._on_plant.get(plot, {})).get(row.plant_id, "")

    def _of_husk(self, views: list[EarView], husk: str) -> list[EarView]:
        """A correction must not turn sizes in one state into sizes in the other."""
        shown = {view.husk for view in views}
        if not husk:
            if len(shown - {""}) > 1:
                raise _UnpairedError(
                    "The ear was captured both husked and in husk. Add a husk column."
                )
            return views
        if husk in shown:
            return [view for view in views if view.husk == husk]
        if "" not in shown:
            state = HUSKS[husk].lower()
            raise _UnpairedError(f"The ear was read {state}, but no capture shows it so.")
        if len(self._husks_read) > 1:
            raise _UnpairedError(
                "Ears were read both husked and in husk. Say which this one's capture shows."
            )
        return [view for view in views if not view.husk]
