"""Tables of caliper readings."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cropviewer.core.checks import SIZES, CaliperRow, Calipers, LeftOut, Size
from cropviewer.core.errors import InputError
from cropviewer.formats.captures import capture_name
from cropviewer.formats.cells import read_grids
from cropviewer.formats.id_columns import PLOT_ID
from cropviewer.formats.prompts import CAPTURE, EAR, PLANT_ID
from cropviewer.formats.tables import (
    Row,
    Table,
    find_columns,
    is_number,
    plain_name,
    top_lines,
    whole_table,
)

UNITS_M = {"mm": 0.001, "cm": 0.01, "in": 0.0254}
_OF_OUR_TABLE = "length_low_mm"
_NAMES = {
    "capture": CAPTURE,
    "plot_id": PLOT_ID,
    "plant_id": PLANT_ID,
    "ear": EAR,
    "husk": ("husk",),
    "unit": ("unit", "units"),
}
_UNIT = r"mm|cm|millimet(?:re|er)s?|centimet(?:re|er)s?|inch(?:es)?|in"
_WHOSE = r"(?:ear|cob|fruit|call?ipers?|ruler|true|manual|measured|actual|mean)*"
_EXTREME = (
    r"(?P<largest>maximum|max|largest|greatest|longest|major)"
    r"|(?P<smallest>minimum|minor|min|smallest|least|shortest)"
)
_REPEAT = r"(?:rep|repeat|r)?\d{0,2}"
_HEADER = re.compile(
    rf"(?P<before>{_WHOSE})(?:(?P<length>length|len)|(?P<width>width)|diameter|diam|dia)"
    rf"(?P<after>{_WHOSE})"
    rf"{_REPEAT}(?:(?:in)?(?P<unit>{_UNIT}))?{_REPEAT}"
)
_CELL = re.compile(rf'(?P<number>.*?)\s*(?P<unit>{_UNIT}|["″”])?\.?', re.IGNORECASE)
_HUSKS = {
    **dict.fromkeys(("husked", "dehusked", "off", "removed", "without", "no", "false"), "husked"),
    **dict.fromkeys(("inhusk", "unhusked", "on", "with", "yes", "true"), "in_husk"),
    "": "",
}


class NoUnitError(InputError):
    """The user has to say which unit the readings are in."""


class _UnusableRowError(Exception):
    pass


@dataclass(frozen=True)
class _Column:
    name: str
    size: Size  # as it would be of an ear
    field: str  # of a CaliperRow
    whose: str  # columns that share this and the field are repeats
    unit: str


def is_calipers_header(cells: list[str]) -> bool:
    named = find_columns(cells, _NAMES).keys()
    return ("capture" in named or {"plot_id", "plant_id"} <= named) and bool(_size_columns(cells))


def read_calipers(path: Path, unit: str = "") -> Calipers:
    """`unit` is that of the readings for which the table names none."""
    if unit and _unit_named(unit) not in UNITS_M:
        raise InputError(f"The readings' unit must be mm, cm or in, not {unit}.")
    table, header = _find_table(path)
    table, columns = _with_units_row(table, _chosen_columns(table))
    table = replace(table, numeric=tuple(column.name for column in columns))
    # Every unit is set aside first, so that the whole table can tell which mark is the decimal one.
    numbers = replace(table, rows=[_without_units(row, columns) for row in table.rows])
    rows, left_out = [], []
    for row, bare in zip(table.rows, numbers.rows, strict=True):
        readings: dict[str, Any] = defaultdict(tuple)
        filled = [column for column in columns if row.cells[column.name]]
        for column in filled:
            if is_number(bare.cells[column.name]) and numbers.number(bare, column.name) > 0:
                unit_m = _unit_m(table, row, column, unit)
                readings[column.field] += (numbers.number(bare, column.name) * unit_m,)
            else:
                fault = f"{column.name} is '{row.cells[column.name]}', which is not a size."
                left_out.append(LeftOut(row.line, fault))
        if not filled:
            left_out.append(LeftOut(row.line, "It has no reading."))
        elif readings:
            try:
                rows.append(replace(_named_ear(row), **readings))
            except _UnusableRowError as error:
                left_out.append(LeftOut(row.line, str(error)))
    if not rows:
        first = left_out[0]
        raise InputError(f"No row of {path.name} can be used. Line {first.line}: {first.reason}")
    unread = [LeftOut(header, f"The column {name} is not read.") for name in _unread(table)]
    return Calipers(path.name, tuple(rows), (*unread, *left_out))


def _unread(table: Table) -> list[str]:
    """The columns that may look to the user as if they were among the readings."""
    names = [] if _OF_OUR_TABLE in table.columns else table.columns
    sizes = (name for name in names if re.search("length|width|diam", name, re.IGNORECASE))
    return [name for name in sizes if name not in table.numeric and any(table.cells(name))]


def _find_table(path: Path) -> tuple[Table, int]:
    """And its header's line."""
    for grid in read_grids(path):
        for line in top_lines(grid):
            if is_calipers_header(grid[line]):
                return whole_table(path, grid, line, _NAMES), line + 1
    raise InputError(
        f"{path.name} has no header for caliper readings. It must name capture, or plot and plant; "
        "and length or width with a unit, as in length_mm."
    )


def _size_columns(names: list[str]) -> list[_Column]:
    # In a copy of our own table of ears, these two are what we measured.
    ours = ("length_mm", "width_mm") if _OF_OUR_TABLE in names else ()
    return [column for name in names if name not in ours and (column := _size_column(name))]


def _size_column(name: str) -> _Column | None:
    # Before the spaces go, since `diam in` and `dia min` are the same letters.
    spaced = re.sub('["″”]', " in", name).casefold()
    extreme = re.search(_EXTREME, spaced)
    rest = spaced.replace(extreme[0], "", 1) if extreme else spaced
    if not (found := _HEADER.fullmatch(plain_name(rest))):
        return None
    kind, whose = extreme and extreme.lastgroup, found["before"] + found["after"]
    if found["length"]:
        column = _Column(name, "length", "length_m", whose, found["unit"])
        return None if kind == "smallest" else column
    kind = kind or found["width"] or "diameter"
    return _Column(name, "width", f"{kind}_m", whose, found["unit"])


def _chosen_columns(table: Table) -> list[_Column]:
    filled = [c for c in _size_columns(list(table.columns)) if any(table.cells(c.name))]
    if not filled:
        raise InputError(f"{table.path.name} has no caliper readings. Fill in lengths or widths.")
    chosen = []
    for size in SIZES:
        columns = [column for column in filled if column.size == size]
        # Some call an ear a cob; beside an ear's size, it is the bare core's.
        columns = [column for column in columns if "cob" not in column.whose] or columns
        columns = [column for column in columns if "mean" not in column.whose] or columns
        if other := next((c for c in columns if c.whose != columns[0].whose), None):
            raise InputError(
                f"{table.path.name} has two kinds of {size}, {columns[0].name} and {other.name}. "
                "Delete or rename the one that is not the calipers'."
            )
        chosen += columns
    return chosen


def _with_units_row(table: Table, columns: list[_Column]) -> tuple[Table, list[_Column]]:
    """Takes the units from a line under the header, if there is one."""
    first, *rest = table.rows
    units = [_unit_named(first.cells[column.name]) for column in columns]
    if not rest or not all(unit in UNITS_M for unit in units):
        return table, columns
    return replace(table, rows=rest), [
        replace(column, unit=unit) for column, unit in zip(columns, units, strict=True)
    ]


def _split(cell: str) -> tuple[str, str]:
    """The number and the unit of a cell such as `18.5 cm`."""
    found = _CELL.fullmatch(cell)
    return (found["number"], found["unit"]) if found and found["unit"] else (cell, "")


def _without_units(row: Row, columns: list[_Column]) -> Row:
    return Row(row.line, {column.name: _split(row.cells[column.name])[0] for column in columns})


def _unit_m(table: Table, row: Row, column: _Column, otherwise: str) -> float:
    given = _split(row.cells[column.name])[1] or column.unit or row.cells.get("unit") or otherwise
    if not given:
        raise NoUnitError(
            f"{table.path.name} does not say which unit {column.name} is in. "
            "Say whether it is mm, cm or in."
        )
    if (unit := _unit_named(given)) not in UNITS_M:
        raise table.error(row, f"the unit is '{given}'. Write mm, cm or in.")
    return UNITS_M[unit]


def _unit_named(text: str) -> str:
    plain = plain_name(re.sub('["″”]', "in", text))
    return {"mi": "mm", "ce": "cm"}.get(plain[:2], plain[:2]) if re.fullmatch(_UNIT, plain) else ""


def _named_ear(row: Row) -> CaliperRow:
    capture, plot_id, plant_id, ear, husk = (
        str(row.cells.get(name, "")) for name in ("capture", "plot_id", "plant_id", "ear", "husk")
    )
    if not capture and not (plot_id and plant_id):
        raise _UnusableRowError("It names neither a capture nor a plot and a plant.")
    number = re.fullmatch(r"(?:ear|e|#)?\s*(\d{1,9})(?:[.,]0+)?", ear, re.IGNORECASE)
    if ear and not number:
        raise _UnusableRowError(f"Its ear is '{ear}', not an ear's number.")
    if plain_name(husk) not in _HUSKS:
        raise _UnusableRowError(f"Its husk is '{husk}', not husked or in_husk.")
    return CaliperRow(
        row.line,
        capture and capture_name(capture),
        plot_id,
        plant_id,
        int(number[1]) if number else None,
        _HUSKS[plain_name(husk)],
    )
