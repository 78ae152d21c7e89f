"""Turns a table's rows into one entry a plot: typed, pivoted, averaged and dated."""

import datetime
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from cropviewer.core.books import NEAR_DAYS, Entry, FieldBook, Reading, Value
from cropviewer.core.errors import InputError
from cropviewer.formats.dates import read_dates
from cropviewer.formats.id_columns import is_design, is_sample_label
from cropviewer.formats.sizes import check_table
from cropviewer.formats.tables import Row, Table, distinct_names, is_number, plain_name

DATE = (
    "date", "sampling_date", "sample_date", "observation_date", "measurement_date", "reading_date",
    "timestamp", "observation_timestamp", "datetime", "datum", "fecha",
)  # fmt: skip
_TRAIT = ("trait", "trait_name", "variable", "observation_variable_name")
_ABOUT_A_READING = ("person", "location", "number", "collector", "device_name", "attached_photo")
_EMPTY = re.compile(r"|NA|[Nn]/[Aa]|NaN|nan|NULL|#(N/A|[A-Z/0]+[!?])")
_EMPTY_NUMBER = re.compile(r"n\.?[ad]\.?|null|[-–—.*?]|--", re.IGNORECASE)  # "-" may be a treatment
_CODE = re.compile(r"0\d+|\d{16,}")  # as a number it would lose digits

_Columns = dict[str, list[Value | None]]  # a value for each row
_Day = datetime.date | None
_Series = dict[str, dict[_Day, list[Value]]]  # one column's values, by plot and day


def book_of(table: Table, id_column: str) -> FieldBook:
    table, notes = _named_rows(table, id_column)
    long_form = bool(table.find(_TRAIT) and table.find(["value"]))
    if long_form:
        table = _pivoted(table, id_column)
    ids = table.cells(id_column)
    date_column = _date_column(table, id_column)
    days = read_dates(table, date_column) if date_column else [None] * len(ids)
    visits = list(zip(ids, days, strict=True))
    repeated = len(set(ids)) < len(ids)
    # What tells a plot's rows apart says nothing of the plot.
    apart = [*table.find(DATE)[:1], date_column, *_sample_labels(table, visits)] if repeated else []
    values = _typed(table, [name for name in table.columns if name not in (id_column, *apart)])
    if repeated:
        _check_repeats(table, id_column, values, long_form or any(apart), bool(date_column))

    entries = {str(plot): Entry() for plot in ids}
    averaged = False
    for column, cells in values.items():
        series: _Series = defaultdict(lambda: defaultdict(list))
        for (plot, day), value in zip(visits, cells, strict=True):
            if value is not None:
                series[plot][day].append(value)
        averaged |= any(len(set(one)) > 1 for plot in series.values() for one in plot.values())
        if date_column and _changes_with_time(column, series):
            for row, day, value in zip(table.rows, days, cells, strict=True):
                if day is None and value is not None:
                    raise table.error(row, f"{column} has no {date_column}. Fill the date in.")
            for plot, by_day in series.items():
                readings = (Reading(day, _merged(one)) for day, one in by_day.items() if day)
                entries[plot].dated[column] = tuple(readings)
        else:
            for plot, by_day in series.items():
                entries[plot].lasting[column] = _merged(next(iter(by_day.values())))
    if averaged:
        notes.append(f"Readings of one plot{' and day' if date_column else ''} were averaged.")
    notes += _stray_text(table, values)
    return FieldBook(table.path.name, id_column, tuple(values), entries, tuple(notes))


def _named_rows(table: Table, id_column: str) -> tuple[Table, list[str]]:
    """The rows that have an ID, and a note of any others."""
    unnamed = {row.line for row in table.rows if _EMPTY.fullmatch(row.cells[id_column])}
    if not unnamed:
        return table, []
    if len(unnamed) == len(table.rows):
        raise InputError(f"{table.path.name} has nothing under {id_column}. Fill in the plot IDs.")
    note = f"Rows with no plot ID were left out: {len(unnamed)}, from line {min(unnamed)}."
    return replace(table, rows=[row for row in table.rows if row.line not in unnamed]), [note]


def _pivoted(table: Table, id_column: str) -> Table:
    """A table with a row for each trait, as Field Book exports it, given a column for each."""
    trait, value = table.find(_TRAIT)[0], table.find(["value"])[0]
    dropped = {trait, value, *table.find(_ABOUT_A_READING)}
    kept = [name for name in table.columns if name == id_column or name not in dropped]
    traits = list(dict.fromkeys(table.text(row, trait) for row in table.rows if row.cells[value]))
    check_table(table.path, len(table.rows), len(kept) + len(traits))
    named = dict(zip(traits, distinct_names(traits, kept), strict=True))
    rows = [
        Row(
            row.line,
            {name: row.cells[name] for name in kept}
            | {named[one]: row.cells[value] if row.cells[trait] == one else "" for one in traits},
        )
        for row in table.rows
    ]
    return replace(table, rows=rows)


def _date_column(table: Table, id_column: str) -> str:
    """The column that tells readings apart in time. One date for all tells nothing apart."""
    dates = [name for name in table.find(DATE) if len(set(table.cells(name)) - {""}) > 1]
    others = other_dates(table)
    return next(iter(dates or [name for name in others if _varying(table, id_column, name)]), "")


def other_dates(table: Table) -> list[str]:
    return [name for name in table.columns if re.search(r"(?<![a-z])date|Date|DATE", name)]


def _varying(table: Table, id_column: str, column: str) -> bool:
    pairs = {(row.cells[id_column], row.cells[column]) for row in table.rows if row.cells[column]}
    return len(pairs) > len({plot for plot, _ in pairs})


def _sample_labels(table: Table, visits: list[tuple[str, _Day]]) -> list[str]:
    """Columns that number the samples of a visit."""
    if len(set(visits)) == len(visits):
        return []
    return [
        name
        for name in filter(is_sample_label, table.columns)
        if len(set(zip(visits, table.cells(name), strict=True))) == len(visits)
    ]


def _typed(table: Table, columns: list[str]) -> _Columns:
    numeric = [
        name
        for name in columns
        if all(is_number(cell) and not _CODE.fullmatch(cell) for cell in _readings(table, name))
        and any(_readings(table, name))
    ]
    table = replace(table, numeric=(*table.numeric, *numeric))
    values: _Columns = {}
    for name in columns:
        if name in numeric:
            numbers = [
                table.number(row, name) if is_number(row.cells[name]) else None
                for row in table.rows
            ]
            whole = all(number is None or number.is_integer() for number in numbers)
            values[name] = [int(n) if whole and n is not None else n for n in numbers]
        else:
            values[name] = [None if _EMPTY.fullmatch(c) else str(c) for c in table.cells(name)]
    return values


def _readings(table: Table, column: str) -> list[str]:
    cells = table.cells(column)
    return [c for c in cells if not (_EMPTY.fullmatch(c) or _EMPTY_NUMBER.fullmatch(c))]


def _stray_text(table: Table, values: _Columns) -> Iterator[str]:
    """Says why a column of measurements cannot be charted."""
    for column in values:
        cells = _readings(table, column)
        words = [cell for cell in cells if not is_number(cell)]
        if 0 < len(words) <= len(cells) / 2 and not is_design(column):
            line = next(row.line for row in table.rows if row.cells[column] == words[0])
            yield f"{column} is kept as text, since {table.row_word} {line} holds '{words[0]}'."


def _check_repeats(
    table: Table, id_column: str, values: _Columns, sampled: bool, dated: bool
) -> None:
    """Rows that share an ID must be readings of one plot, and not two plots or a slip."""
    ids = table.cells(id_column)
    most_repeat = len(ids) >= 1.5 * len(set(ids))
    for column, cells in values.items():
        measured = not any(isinstance(cell, str) for cell in cells)
        fixed = is_design(column) and not (dated and plain_name(column) in ("year", "season"))
        if not fixed and (sampled or (most_repeat and measured)):
            continue
        first: dict[str, tuple[Row, Value]] = {}
        for row, plot, value in zip(table.rows, ids, cells, strict=True):
            if value is not None and first.setdefault(plot, (row, value))[1] != value:
                earlier, other = first[plot]
                advice = "" if fixed else ", or add a date or a sample column"
                raise table.error(
                    row, f"{id_column} {plot} has {column} {value} here, but {other} on line "
                    f"{earlier.line}. Give each plot its own ID{advice}.",
                )  # fmt: skip


def _changes_with_time(column: str, series: _Series) -> bool:
    merged = [[_merged(one) for one in by_day.values()] for by_day in series.values()]
    if any(len(set(plot)) > 1 for plot in merged):
        return True
    # Destructive samples read each plot once, but some in May and others in July.
    days = [day for by_day in series.values() for day in by_day if day]
    once = all(len(plot) == 1 and not isinstance(plot[0], str) for plot in merged)
    spread = bool(days) and (max(days) - min(days)).days > 2 * NEAR_DAYS
    return once and spread and not is_design(column)


def _merged(values: list[Value]) -> Value:
    if len(set(values)) == 1:
        return values[0]
    numbers = [value for value in values if not isinstance(value, str)]
    return statistics.fmean(numbers) if numbers else "; ".join(map(str, dict.fromkeys(values)))
