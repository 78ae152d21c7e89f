"""Text files and workbooks as grids of text."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from cropviewer.core import limits
from cropviewer.core.errors import InputError
from cropviewer.formats.sizes import check_file, check_table
from cropviewer.formats.workbooks import Sheet, sheets_of

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

Grid = list[list[str]]


class Stored(str):
    """The text of a cell that its file stores as a number or a date, so that we spelled it."""


def read_grids(path: Path) -> Iterator[Grid]:
    """Each sheet of a workbook, or a text split by each separator that it may use."""
    return (grid for _, grid in read_sheets(path))


def read_sheets(path: Path) -> Iterator[tuple[str, Grid]]:
    """Those grids with their sheets' names, which in a text are empty."""
    check_file(path, limits.TABLE_MB)
    if path.suffix.lower() in WORKBOOKS:
        return ((sheet.name, _unmerged(sheet)) for sheet in sheets_of(path))
    return (("", grid) for grid in _splittings(path))


def cell_text(cell: object) -> str:
    """A cell as its reader saw it: less odd spaces, and what guards it from a spreadsheet."""
    if isinstance(cell, str):
        if cell.isprintable() and "=" not in cell and "'" not in cell:
            return cell.strip()
        text = re.sub(r"[\s\0]", " ", cell).strip()
        return re.sub(r"""^'(?=[=+@-])|^="(.*)"$""", r"\1", text)
    if cell is None or cell != cell:
        return ""
    return Stored(f"{cell:.15g}" if isinstance(cell, float) else cell)


def _splittings(path: Path) -> Iterator[Grid]:
    found = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if found is None:
        raise InputError(f"{path.name} is not a text table. Save it as CSV UTF-8, or as xlsx.")
    text = str(found)
    check_table(path, max(map(text.count, "\r\n")), 1)
    for separator in [mark for mark in ",;\t|" if mark in text] or [","]:
        lines = io.StringIO(text, newline="")
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path.name} is not a table: {error}.") from error
        check_table(path, len(rows), max(map(len, rows), default=0))
        yield [[cell_text(cell) for cell in row] for row in rows]


def _unmerged(sheet: Sheet) -> Grid:
    """A cell merged down a column, such as a block's name, belongs to each of its rows."""
    grid = [
        [Stored(*cell) if isinstance(cell, list) else cell_text(cell) for cell in row]
        for row in sheet.rows
    ]
    for (top, left), (bottom, right) in sheet.merged:
        for row in grid[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = grid[top][left]
    return grid
