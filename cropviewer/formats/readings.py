"""Tables of LAI readings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Literal

from cropviewer.core.checks import LeftOut
from cropviewer.core.errors import InputError
from cropviewer.core.readings import ReadingRow, Readings
from cropviewer.formats.cells import read_grids
from cropviewer.formats.dates import read_dates
from cropviewer.formats.id_columns import ANY_ID, PLOT_ID, is_bookkeeping
from cropviewer.formats.tables import (
    Row,
    Table,
    find_columns,
    is_number,
    plain_name,
    top_lines,
    whole_table,
)

CLUMPING = 0.2, 1.5  # above 1, leaves are spread more evenly than at random
MOST_LAI = 15

Kind = Literal["true", "effective", ""]

_NAMES = {
    "plot_id": (*PLOT_ID, *ANY_ID),
    "date": (
        "date", "reading_date", "measurement_date", "sampling_date", "sample_date",
        "observation_date", "date_measured", "date_time", "timestamp", "datum", "fecha",
    ),
    "kind": ("kind", "lai_kind", "lai_type"),
    "clumping": (
        "clumping", "clumping_factor", "clumping_index", "clumping_coefficient", "omega", "Ω",
    ),
}  # fmt: skip
_LAI = r"(?:lai|leafareaindex|iaf|bfi)"
_WHOSE = r"(?:measured|field|observed|obs|manual|mean|average|avg|green|value|reading)*"
_TRUE, _EFFECTIVE = r"(?:true|actual|real|destructive|direct|t)", r"(?:effective|eff|e)"
_UNIT = r"(?:m[2²]m[2²]|mm|m[2²]m⁻?²)?"
_WORDS: dict[Kind, str] = {"true": _TRUE, "": "", "effective": _EFFECTIVE}  # the best first
_HEADERS = {
    kind: re.compile(rf"{_WHOSE}(?:{word}{_LAI}|{_LAI}{word}){_WHOSE}(?:lai)?{_UNIT}")
    for kind, word in _WORDS.items()
}
_WHEN = re.compile(r"date|day|week|stage|bbch|timepoint|^(dap|das|doy)$|[ _]on$", re.IGNORECASE)


class NoClumpingError(InputError):
    """The user has to give the clumping factor of effective readings."""


class ValueColumnError(InputError):
    """The user has to say which of `choices` holds the readings."""

    def __init__(self, message: str, choices: Sequence[str]) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


class _UnusableRowError(Exception):
    pass


def is_readings_header(cells: list[str]) -> bool:
    """A table that also holds genotypes or other traits is a field book."""
    named = find_columns(cells, _NAMES)
    ours = {place for places in named.values() for place in places}
    rest = [
        name for place, name in enumerate(cells) if place not in ours and not is_bookkeeping(name)
    ]
    return "plot_id" in named and bool(rest) and all(_kind_named(n) is not None for n in rest)


def read_lai_readings(
    path: Path, clumping: float | None = None, value_column: str | None = None
) -> Readings:
    """True LAI. `clumping` is the factor of effective readings for which the table has none."""
    if clumping is not None and not CLUMPING[0] <= clumping <= CLUMPING[1]:
        raise InputError(
            f"A clumping factor is from {CLUMPING[0]} to {CLUMPING[1]}, not {clumping:g}. "
            "It is effective LAI over true LAI."
        )
    table = _with_kinds(_find_table(path, value_column))
    column = _value_column(table, value_column)
    table = replace(table, numeric=(column, "clumping"))
    usual = _usual_kind(table, column, clumping)
    dates: Sequence[date | None] = [None] * len(table.rows)
    if "date" in table.columns:
        dates = read_dates(table, "date")
    if not any(dates):
        _check_repeats(table)
    rows, left_out, converted = [], [], 0
    for row, day in zip(table.rows, dates, strict=True):
        try:
            lai, effective = _true_lai(table, row, column, usual, clumping)
            rows.append(ReadingRow(row.line, str(row.cells["plot_id"]), lai, day))
            converted += effective
        except _UnusableRowError as error:
            left_out.append(LeftOut(row.line, str(error)))
    if not rows:
        first = left_out[0]
        raise InputError(f"No row of {path.name} can be used. Line {first.line}: {first.reason}")
    notes = _notes(table, column, len(rows), converted, clumping)
    return Readings(path.name, tuple(rows), tuple(left_out), notes)


def _kind_named(column: str) -> Kind | None:
    """None if it is no name for LAI."""
    return next((k for k, names in _HEADERS.items() if names.fullmatch(plain_name(column))), None)


def _find_table(path: Path, value_column: str | None) -> Table:
    def holds_values(name: str) -> bool:
        if value_column:
            return plain_name(name) == plain_name(value_column)
        return _kind_named(name) is not None

    headers = [
        (any(map(holds_values, grid[line])), sum(map(bool, grid[line])), grid, line)
        for grid in read_grids(path)
        for line in top_lines(grid)
        if "plot_id" in find_columns(grid[line], _NAMES)
    ]
    if not headers:
        raise InputError(
            f"{path.name} has no column named plot_id. Its header must name plot_id and lai."
        )
    *_, grid, line = max(headers, key=lambda header: header[:2])
    return whole_table(path, grid, line, _NAMES)


def _value_column(table: Table, asked: str | None) -> str:
    others = [name for name in table.columns if name not in _NAMES]
    if asked:
        found = [name for name in table.find([asked])[:1] if name in others]
    else:
        named = ([n for n in others if _kind_named(n) == kind] for kind in _HEADERS)
        found = max(named, key=lambda names: (any(any(table.cells(n)) for n in names), bool(names)))
        found += table.find(f"{name}_2" for name in found)  # a name that was used twice
    if len(found) == 1:
        return found[0]
    cause = "several columns of LAI" if found else f"no column named {asked or 'lai'}"
    choices = found or [name for name in others if any(map(is_number, table.cells(name)))]
    advice = f"Say which one holds the readings: {', '.join(choices[:12])}."
    raise ValueColumnError(
        f"{table.path.name} has {cause}. {advice if choices else 'Add it.'}", choices
    )


def _with_kinds(table: Table) -> Table:
    """A column of another name, such as `type`, holds the kinds only if its cells say so."""
    for name in () if "kind" in table.columns else table.columns:
        if {"effective", "effectivelai", "laie"} & set(map(plain_name, table.cells(name))):
            rows = [Row(row.line, row.cells | {"kind": row.cells[name]}) for row in table.rows]
            return replace(table, rows=rows)
    return table


def _check_repeats(table: Table) -> None:
    """Readings of two stages must not be averaged because their dates went by another name."""
    for name in filter(_WHEN.search, table.columns):
        first: dict[str, str] = {}
        for row in table.rows:
            if first.setdefault(plot := row.cells["plot_id"], row.cells[name]) != row.cells[name]:
                raise table.error(
                    row, f"plot {plot} was also read at another {name}. "
                    "Give the day of each reading in a column named date.",
                )  # fmt: skip


def _usual_kind(table: Table, column: str, clumping: float | None) -> Kind:
    """That of the rows which name none. It is empty if they could be either."""
    if kind := _kind_named(column):
        return kind
    if "eff" in plain_name(column):
        return "effective"
    if _kind_named(column) == "" and "effective" in map(_kind_named, table.columns):
        return "true"  # as an instrument writes both, with the factor between them
    stated = {_kind_typed(row) for row in table.rows} - {""}
    if stated:
        return "true" if stated == {"true"} and clumping is None else ""
    return "effective" if clumping is not None or "clumping" in table.filled else "true"


def _kind_typed(row: Row) -> Kind | None:
    """None if the cell is not understood."""
    text = plain_name(row.cells.get("kind", ""))
    known = (kind for kind, word in _WORDS.items() if re.fullmatch(f"(lai)?{word}(lai)?", text))
    return next(known, None)


def _true_lai(
    table: Table, row: Row, column: str, usual: Kind, clumping: float | None
) -> tuple[float, bool]:
    """And whether it was given as effective."""
    if not row.cells["plot_id"]:
        raise _UnusableRowError("It names no plot.")
    if not row.cells[column]:
        raise _UnusableRowError("It has no reading.")
    if (lai := _number(table, row, column)) < 0:
        raise _UnusableRowError(f"Its LAI is {row.cells[column]}, which is negative.")
    typed = _kind_typed(row)
    if typed is None:
        raise _UnusableRowError(f"Its kind is '{row.cells['kind']}', not true or effective.")
    if not (kind := typed or usual):
        raise _UnusableRowError("Its kind is empty, and could be true or effective.")
    if kind == "effective":
        lai /= _factor(table, row, clumping)
    if lai > MOST_LAI:
        raise _UnusableRowError(f"Its LAI would be {lai:g}, and over {MOST_LAI} is impossible.")
    return lai, kind == "effective"


def _factor(table: Table, row: Row, otherwise: float | None) -> float:
    if row.cells.get("clumping"):
        if not CLUMPING[0] <= (factor := _number(table, row, "clumping")) <= CLUMPING[1]:
            raise _UnusableRowError(
                f"Its clumping factor is {factor:g}, not from {CLUMPING[0]} to {CLUMPING[1]}."
            )
        return factor
    if otherwise is not None:
        return otherwise
    if "clumping" in table.filled:
        raise _UnusableRowError("It has no clumping factor, though other rows have.")
    raise NoClumpingError(
        f"{table.path.name} holds effective LAI, which needs a clumping factor (true LAI is "
        "effective LAI divided by it). Give one, or add a column named clumping."
    )


def _number(table: Table, row: Row, column: str) -> float:
    text = row.cells[column]
    if not is_number(text):
        raise _UnusableRowError(f"Its {column} is '{text}', which is not a number.")
    # Neither LAI nor a factor runs to thousands, so 2,345 can only be a fraction.
    if re.fullmatch(r"\d+[.,]\d+", text):
        return float(text.replace(",", "."))
    try:
        return table.number(row, column)
    except InputError as error:
        raise _UnusableRowError(f"Its {column} is '{text}', which is no reading.") from error


def _notes(
    table: Table, column: str, count: int, converted: int, clumping: float | None
) -> tuple[str, ...]:
    notes = []
    if any(name != column and _kind_named(name) is not None for name in table.columns):
        notes.append(f"The readings were taken from the column {column}.")
    if converted:
        own = "clumping" in table.filled
        factor = "their clumping factors" if own else f"a clumping factor of {clumping:g}"
        notes.append(f"{converted} of {count} readings were effective LAI, divided by {factor}.")
    elif clumping is not None:
        notes.append("The readings are all true LAI, so the clumping factor was not used.")
    elif "kind" not in table.columns and not _kind_named(column):
        notes.append(
            "The readings were taken as true LAI. Those of a ceptometer, a canopy analyser or "
            "photographs are effective LAI, and need a clumping factor."
        )
    return tuple(notes)
