"""Reads a table of cuts, with the choices that the user made about it."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path

from cropviewer.core.checks import LeftOut
from cropviewer.core.cuts import ChoiceError, CutChoices, Cuts, Taken, Weight
from cropviewer.core.errors import InputError
from cropviewer.core.readings import ReadingRow, Readings
from cropviewer.formats.cuts import columns, rows
from cropviewer.formats.cuts.dates import settle_dates, split_date
from cropviewer.formats.cuts.labels import AREAS_M2, Unit, read_label
from cropviewer.formats.cuts.rows import MISSING, UnusableRowError
from cropviewer.formats.cuts.sheets import REPEATED, Series, Sheet, find_sheets
from cropviewer.formats.cuts.units import CUT_M2, joined, joined_weight, said_unit, said_weight
from cropviewer.formats.id_columns import PLOT_ID, IdColumnError, book_id_column, named_column
from cropviewer.formats.tables import Row, Table, is_number, plain_name

_NO_CHOICES = CutChoices()


def read_cuts(
    path: Path,
    choices: CutChoices = _NO_CHOICES,
    plot_ids: Collection[str] = (),
    survey_dates: Collection[date | None] = (),
) -> Cuts:
    """The cuts in g/m2. `plot_ids` help to find their column, and `survey_dates` a missing year."""
    return CutsFile(path, choices, plot_ids, survey_dates).cuts


class CutsFile:
    """Each step of the reading, so that the window can show some while another is still open."""

    def __init__(
        self,
        path: Path,
        choices: CutChoices,
        plot_ids: Collection[str],
        survey_dates: Collection[date | None],
    ) -> None:
        self._path, self._choices, self._plot_ids = path, choices, set(plot_ids)
        self._surveyed = set(filter(None, survey_dates))
        self._said, self._said_weight = said_unit(choices), said_weight(choices)
        self.sheets = list(find_sheets(path, choices.id_column))

    @cached_property
    def sheet(self) -> Sheet:
        return columns.chosen_sheet(self._path, self.sheets, self._choices)

    @property
    def table(self) -> Table:
        return self.sheet.table

    @cached_property
    def id_column(self) -> str:
        try:
            if self._choices.id_column:
                return named_column(self.table, self._choices.id_column)
            return book_id_column(self.table, self._plot_ids)
        except IdColumnError as error:
            cause = str(error).partition(" Say which")[0]
            advice = f"Give --cut-id-column with one of: {', '.join(error.choices[:12])}."
            raise ChoiceError("id_column", cause, advice) from error

    @cached_property
    def series(self) -> Series:
        asked = self._choices.value_column
        return columns.chosen_series(self.sheet, self.id_column, asked, self._said_weight)

    @cached_property
    def date_column(self) -> str:
        """Empty if there is none, or the headings hold the dates."""
        if self.series.is_wide and (len(self.series.columns) > 1 or not self._choices.date_column):
            return ""
        taken = self.id_column, *self.series.columns
        return columns.chosen_dates(self.table, self._choices.date_column, taken)

    @cached_property
    def units(self) -> dict[tuple[int, str], Unit]:
        """Of each cell that holds a number, by line and column. A row may name its own."""
        own = {
            (row.line, column): self._own_unit(row, column)
            for row in self._candidates
            for column in self.series.columns
            if is_number(rows.split_unit(row.cells[column])[0])
        }
        stated = self.series.label.unit
        whole = {
            unit: joined(joined(unit, stated, f"A row of {self._file}"), self._said, self._where)
            for unit in set(own.values())
        }
        if not all(unit.mass for unit in whole.values()):
            raise ChoiceError(
                "unit",
                f"{self._file} does not say which unit {self.series.name} is in.",
                "Give --unit with g/m2, kg/ha or t/ha, or with g or kg and --cut-area.",
            )
        return {place: whole[unit] for place, unit in own.items()}

    @cached_property
    def areas_m2(self) -> dict[int, float | None]:
        """Of each row's cut, by line. None is unknown."""
        given = joined(self.series.label.unit, replace(self._said, mass="", per=""), self._where)
        needed = {unit.per for unit in self.units.values() if unit.needs_area}
        # A column gives the area of the cut, which is not that of a plant or a metre of row.
        of_a_cut = needed <= {"", "cut", "quadrat", "sample"}
        # Beside weights that need none, a bare `area` is as likely the plot's.
        of_a_cut &= bool(needed) or read_label(self._area_column).words != ("area",)
        listed = self._listed_areas(bool(needed) and not given.area_m2) if of_a_cut else {}
        for area_m2 in set(listed.values()):
            joined(Unit(area_m2=area_m2), given, f"In {self._file}, {self._area_column}")
        if needed and not (listed or given.area_m2):
            thing = max(needed) or "cut"
            cause = f"{self._where} is a weight for each {thing}, which needs that {thing}'s area."
            raise ChoiceError("area_m2", cause, "Give --cut-area, in m2.")
        return {row.line: listed.get(row.line, given.area_m2) for row in self._candidates}

    @cached_property
    def weight(self) -> Weight:
        stated = self.series.label.weight
        listed = {self._own_weight(row) for row in self._candidates} - {""}
        if not stated and len(listed) == 1:
            stated = listed.pop()
        elif not stated and listed and not self._said_weight:
            cause = f"{self._file} has rows of both dry and fresh weights."
            raise ChoiceError("weight", cause, "Give --weight dry or --weight fresh.")
        return joined_weight(stated, self._said_weight, self._where)

    @cached_property
    def dates(self) -> dict[str, date | str]:
        """What each spelling means, or why it is no date."""
        texts = (self._date_text(row, c) for row in self._candidates for c in self.series.columns)
        choices, order = self._choices, re.search("ddmmy|mmddy", plain_name(self.date_column))
        if order and choices.day_first is None:
            choices = replace(choices, day_first=order[0] == "ddmmy")
        return settle_dates(self._file, filter(None, texts), choices, self._surveyed)

    @cached_property
    def cuts(self) -> Cuts:
        _ = self.units, self.areas_m2, self.weight, self.dates  # questions come before rows' faults
        self._numbers.check_thousands(self.series.columns)
        kept, left_out = [], [*self.sheet.skipped, *self._screened[1]]
        for row in self._candidates:
            for column in self.series.columns:
                try:
                    kept.append(self._cut(row, column))
                except UnusableRowError as error:
                    left_out.append(LeftOut(row.line, str(error)))
        left_out.sort(key=lambda one: one.line)
        if not kept:
            first = left_out[0]
            raise InputError(
                f"No row of {self._file} can be used. Line {first.line}: {first.reason}"
            )
        rows.check_repeats(self.table, kept, any(one.reason == REPEATED for one in left_out))
        areas = {self.areas_m2[cut.line] for cut in kept}
        readings = Readings(self._name, tuple(kept), tuple(left_out), tuple(self._notes(kept)))
        return Cuts(readings, self.weight, areas.pop() if len(areas) == 1 else None)

    @property
    def taken(self) -> list[Taken]:
        """Where and when a weight is given, which needs neither its unit nor an area."""
        weighed = (
            (row.cells[self.id_column], self.dates.get(self._date_text(row, column)))
            for row in self._candidates
            for column in self.series.columns
            if re.search(r"\d", row.cells[column])  # "about 400" was cut too
        )
        if not (taken := [(str(plot), day) for plot, day in weighed if not isinstance(day, str)]):
            raise InputError(f"No row of {self._file} has a plot, a weight and a usable date.")
        return taken

    @property
    def unit_name(self) -> str:
        return " and ".join(sorted({unit.name for unit in self.units.values()}))

    def doubts(self, kept: Sequence[ReadingRow]) -> list[str]:
        """Those of the notes that point to a mistake."""
        return list(rows.doubts(self._file, kept, self.unit_name, self.weight))

    @property
    def _file(self) -> str:
        return self._path.name

    @property
    def _where(self) -> str:
        return f"In {self._file}, {self.series.name}"

    @property
    def _name(self) -> str:
        """A later sheet's cuts must not take the place of the first one's."""
        first = columns.likely_sheets(self.sheets)[0]
        return self._file + f" ({self.sheet.name})" * (self.sheet.name != first.name)

    @property
    def _candidates(self) -> list[Row]:
        return self._screened[0]

    @cached_property
    def _screened(self) -> tuple[list[Row], list[LeftOut]]:
        """The rows that are of one plot's whole crop, and the others."""
        kept, left_out, parts = [], [], rows.parts_column(self.table)
        for row in self.table.rows:
            try:
                rows.check_row(row, self.id_column, self._plot_ids)
                if parts and (part := row.cells[parts]).casefold() != "total":
                    raise UnusableRowError(f"Its {parts} is '{part}', and only a total is read.")
                kept.append(row)
            except UnusableRowError as error:
                left_out.append(LeftOut(row.line, str(error)))
        return kept, left_out

    @cached_property
    def _numbers(self) -> rows.Numbers:
        weighed = [c for one in self.sheet.series if one.label.is_weighed for c in one.columns]
        area = filter(None, [self._area_column])
        return rows.Numbers(self.table, {*self.series.columns, *weighed, *area})

    @cached_property
    def _area_column(self) -> str:
        named = (name for name in self.table.columns if columns.is_area(name))
        return max(named, key=lambda name: read_label(name).words != ("area",), default="")

    @cached_property
    def _unit_column(self) -> str:
        return next(iter(self.table.find(["unit", "units"])), "")

    @cached_property
    def _weight_column(self) -> str:
        """One whose cells are all dry or fresh. A treatment may be dry, but is never fresh."""
        for name in self.table.columns:
            labels = [read_label(cell) for cell in set(self.table.cells(name)) if cell]
            named = plain_name(name) in ("weight", "basis", "weighttype", "dryorfresh", "freshdry")
            fresh = any("fresh" in label.words for label in labels)
            if (named or fresh) and labels and all(label.weight for label in labels):
                return name
        return ""

    def _own_unit(self, row: Row, column: str) -> Unit:
        listed = row.cells.get(self._unit_column, "")
        label = rows.split_unit(row.cells[column])[1] or read_label(listed)
        if not label.stated.mass and not MISSING.fullmatch(listed):
            raise self.table.error(row, f"the unit is '{listed}'. Write g/m2, kg/ha, t/ha or g.")
        return label.unit

    def _own_weight(self, row: Row) -> Weight:
        return read_label(row.cells.get(self._weight_column or self._unit_column, "")).weight

    def _listed_areas(self, needed: bool) -> dict[int, float]:
        if not (column := self._area_column):
            return {}
        found = {}
        for row in self._candidates:
            with suppress(UnusableRowError):
                found[row.line] = self._numbers.read(row.line, column)
        if (per := read_label(column).stated.per) in AREAS_M2:
            areas = {line: area * AREAS_M2[per] for line, area in found.items()}
            return {line: area for line, area in areas.items() if CUT_M2[0] <= area <= CUT_M2[1]}
        if (needed and found) or (len(set(found.values())) > 1 and self._said.area_m2):
            cause = f"{self._file} does not say which unit {column} is in."
            raise ChoiceError("area_m2", cause, "Name that column cut_area_m2.")
        return {}

    def _date_text(self, row: Row, column: str) -> str:
        """From its column of dates, or else the heading or the sheet's name."""
        if self.date_column:
            return "" if MISSING.fullmatch(text := row.cells[self.date_column]) else text
        return self.series.columns[column] or self._sheet_date

    @cached_property
    def _sheet_date(self) -> str:
        day, rest = split_date(self.sheet.name)
        return "" if rest or self._choices.date_column == "" else day

    def _cut(self, row: Row, column: str) -> ReadingRow:
        if (own := self._own_weight(row)) not in ("", self.weight):
            raise UnusableRowError(f"It is a {own} weight, and the {self.weight} ones are read.")
        value = self._numbers.read(row.line, column)
        day = self.dates.get(text := self._date_text(row, column))
        if isinstance(day, str):
            raise UnusableRowError(f"Its date is '{text}', which {day}.")
        unit, area_m2 = self.units[row.line, column], self.areas_m2[row.line]
        if unit.needs_area and not area_m2:
            area = row.cells[self._area_column]
            raise UnusableRowError(f"Its {self._area_column} is '{area}', which is no cut's area.")
        return ReadingRow(row.line, str(row.cells[self.id_column]), value * unit.g_m2(area_m2), day)

    def _notes(self, kept: list[ReadingRow]) -> Iterator[str]:
        choices, units = self._choices, set(self.units.values())
        yield from self.doubts(kept)
        if len({(cut.plot_id, cut.date) for cut in kept}) < len(kept):
            yield "Some plots have several cuts of one date, which are averaged."
        if not choices.id_column and self.id_column not in self.table.find(PLOT_ID):
            yield f"The plot IDs were taken from the column {self.id_column}."
        if not choices.value_column and sum(one.label.is_weighed for one in self.sheet.series) > 1:
            yield f"The cuts were taken from {self.series.name}."
        if any(unit.needs_area for unit in units):
            if not (choices.area_m2 or any(unit.area_m2 for unit in units)):
                yield f"The area of each cut was taken from the column {self._area_column}."
        elif choices.area_m2:
            yield f"The cuts are in {self.unit_name}, so they were not divided by their area."
        if not self.weight:
            yield f"{self._file} does not say whether its weights are dry or fresh."
