"""Text files and workbooks as grids of text."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from cropviewer.core.errors import InputError

LARGEST_TABLE_MB = 50
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

Grid = list[list[str]]


class Stored(str):
    """The text of a cell that its file stores as a number or a date, so that we spelled it."""


def check_file(path: Path, largest_mb: int) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check its name.")
    if path.stat().st_size > largest_mb * 1e6:
        raise InputError(
            f"{path.name} is over {largest_mb} MB. Save only what is needed, in a file of its own."
        )


def read_grids(path: Path) -> Iterator[Grid]:
    """Each sheet of a workbook, or a text split by each separator that it may use."""
    return (grid for _, grid in read_sheets(path))


def read_sheets(path: Path) -> Iterator[tuple[str, Grid]]:
    """Those grids with their sheets' names, which in a text are empty."""
    check_file(path, LARGEST_TABLE_MB)
    if path.suffix.lower() in WORKBOOKS:
        return _sheets(path)
    return (("", grid) for grid in _splittings(path))


def cell_text(cell: object) -> str:
    """A cell as its reader saw it: less odd spaces, and what guards it from a spreadsheet."""
    if isinstance(cell, str):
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
    for separator in [mark for mark in ",;\t|" if mark in text] or [","]:
        lines = io.StringIO(text, newline="")
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path.name} is not a table: {error}.") from error
        yield [[cell_text(cell) for cell in row] for row in rows]


def _sheets(path: Path) -> Iterator[tuple[str, Grid]]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                yield name, _unmerged(book.get_sheet_by_name(name, load_merged_cells=True))
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from error


def _unmerged(sheet: CalamineSheet) -> Grid:
    """A cell merged down a column, such as a block's name, belongs to each of its rows."""
    grid = [[cell_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = grid[top][left]
    return grid
