"""Reads tables as people really save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook

from cropviewer.core.errors import InputError

LARGEST_TABLE_MB = 50
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOKS)
_HEADER_WITHIN = 50
_YES_OR_NO = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a fraction, or thousands

Spellings = Mapping[str, Sequence[str]]  # our name for a column, and others' names for it
Grid = list[list[str]]


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    path: Path
    rows: list[Row]
    numeric: tuple[str, ...]

    def error(self, row: Row, cause: str) -> InputError:
        return InputError(f"{self.path.name}, line {row.line}: {cause}")

    def text(self, row: Row, column: str) -> str:
        if not row.cells[column]:
            raise self.error(row, f"{column} is empty. Fill it in, or delete the row.")
        return row.cells[column]

    def yes_or_no(self, row: Row, column: str) -> bool:
        text = self.text(row, column)
        answer = _YES_OR_NO.get(re.sub(r"[.,]0+$", "", text.casefold()))
        if answer is None:
            raise self.error(row, f"{column} is '{text}'. Write 1 or 0.")
        return answer

    def number(self, row: Row, column: str) -> float:
        text = self.text(row, column)
        digits = _digits(text)
        mark = _decimal_mark(digits)
        if _EITHER_WAY.fullmatch(digits):
            mark = self._usual_mark
            if not mark and "," in digits:
                raise self.error(
                    row, f"{column} is '{text}', which could be a fraction or thousands. "
                    "Write it with a decimal point and no thousands separator.",
                )  # fmt: skip
        whole, _, fraction = digits.partition(mark or ".")
        if re.fullmatch(r"[+-]?\d{1,3}([.,]\d{3})+", whole):
            whole = re.sub("[.,]", "", whole)
        try:
            value = float(f"{whole}.{fraction}" if fraction else whole)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(row, f"{column} is '{text}', which is not a number.")
        return value

    def whole_number(self, row: Row, column: str) -> int:
        value = self.number(row, column)
        if value != int(value):
            raise self.error(row, f"{column} is '{row.cells[column]}', not a whole number.")
        return int(value)

    @cached_property
    def _usual_mark(self) -> str:
        """The decimal mark of the numbers that leave no doubt, if they all agree."""
        numbers = (_digits(row.cells.get(name, "")) for row in self.rows for name in self.numeric)
        marks = {_decimal_mark(n) for n in numbers if not _EITHER_WAY.fullmatch(n)} - {""}
        return marks.pop() if len(marks) == 1 else ""


def read_table(
    path: Path, required: Spellings, optional: Spellings | None = None, numeric: Sequence[str] = ()
) -> Table:
    """The rows under the first line that names every required column."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check its name.")
    if path.stat().st_size > LARGEST_TABLE_MB * 1e6:
        raise InputError(f"{path.name} is over {LARGEST_TABLE_MB} MB, too large to be this table.")
    missing = list(required)
    for grid in _sheets(path) if path.suffix.lower() in _WORKBOOKS else _splittings(path):
        filled = [index for index, cells in enumerate(grid) if any(cells)]
        for index in filled[:_HEADER_WITHIN]:
            columns = _find_columns(grid[index], {**required, **(optional or {})})
            absent = [name for name in required if name not in columns]
            if not absent:
                return Table(path, _rows(path, grid, index, columns), tuple(numeric))
            missing = min(missing, absent, key=len)
    raise InputError(
        f"{path.name} has no column named {' or '.join(missing)}. "
        f"Its header must name {', '.join(required)}."
    )


def _splittings(path: Path) -> Iterator[Grid]:
    text = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InputError(f"{path.name} is not a text table. Save it as CSV UTF-8, or as xlsx.")
    for separator in ",;\t|":
        lines = io.StringIO(str(text), newline="")
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path.name} is not a table: {error}.") from error
        yield [[_text(cell) for cell in row] for row in rows]


def _sheets(path: Path) -> Iterator[Grid]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            named = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
            sheets = [sheet.to_python(skip_empty_area=False) for sheet in named]
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from error
    for sheet in sheets:
        yield [[_text(cell) for cell in row] for row in sheet]


def _text(cell: object) -> str:
    """A cell as its reader saw it: less odd spaces, and the apostrophe that guards a formula."""
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return re.sub(r"^'(?=[=+@-])", "", re.sub(r"[\s\0]", " ", text).strip())


def _find_columns(header: list[str], wanted: Spellings) -> dict[str, list[int]]:
    plain = [_plain(cell) for cell in header]
    found = {}
    for name, others in wanted.items():
        spelling = next((s for s in map(_plain, others or [name]) if s in plain), None)
        if spelling is not None:
            found[name] = [index for index, cell in enumerate(plain) if cell == spelling]
    return found


def _rows(path: Path, grid: Grid, header: int, columns: dict[str, list[int]]) -> list[Row]:
    for name, places in columns.items():
        if len(places) > 1:
            raise InputError(f"{path.name} has two columns for {name}. Delete or rename one.")
    rows = []
    for line, cells in enumerate(grid[header + 1 :], start=header + 2):
        if any(cells[len(grid[header]) :]):
            raise InputError(
                f"{path.name}, line {line} has more values than the header has names. "
                "Look for a stray separator or a decimal comma."
            )
        padded = cells + [""] * len(grid[header])
        named = {name: padded[places[0]] for name, places in columns.items()}
        if any(named.values()) and cells != grid[header]:
            rows.append(Row(line, named))
    if not rows:
        raise InputError(f"{path.name} has no rows under its header.")
    return rows


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _digits(text: str) -> str:
    return re.sub(r"[\s'’]", "", text).replace("−", "-")


def _decimal_mark(digits: str) -> str:
    """The last mark, unless it is repeated and so groups thousands."""
    marks = re.findall("[.,]", digits)
    if not marks:
        return ""
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]
