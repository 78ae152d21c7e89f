"""Reads tables as people really save them."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.formats.cells import WORKBOOKS, Grid, Stored, read_grids

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS)
_HEADER_WITHIN = 50
_YES_OR_NO = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a fraction, or thousands
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_NUMBER = re.compile(
    r"[+\-−]?((\d+|\d{1,3}([ '’]\d{3})+)([.,]\d+)?|[.,]\d+"
    r"|\d{1,3}((,\d{3})+(\.\d+)?|(\.\d{3})+(,\d+)?)"
    r"|\d([.,]\d+[eE][+-]?|[eE][+-])\d{1,2})"  # 12E3 is a name
)

Spellings = Mapping[str, Sequence[str]]  # our name for a column, and others' names for it


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    path: Path
    rows: list[Row]
    numeric: tuple[str, ...] = ()
    row_word: str = "line"

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.rows[0].cells)

    @cached_property
    def filled(self) -> tuple[str, ...]:
        """The columns that are not empty throughout."""
        return tuple(name for name in self.columns if any(row.cells[name] for row in self.rows))

    def cells(self, column: str) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def find(self, spellings: Iterable[str]) -> list[str]:
        """The columns with these names, however they are written, in the order asked for."""
        wanted = dict.fromkeys(map(plain_name, spellings))
        return [name for plain in wanted for name in self.columns if plain_name(name) == plain]

    def error(self, row: Row, cause: str) -> InputError:
        return InputError(f"{self.path.name}, {self.row_word} {row.line}: {cause}")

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
        if isinstance(text, Stored) and is_number(text):
            return float(text)
        digits = _digits(text)
        mark = _decimal_mark(digits)
        if _EITHER_WAY.fullmatch(digits):
            mark = self.usual_mark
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
    def usual_mark(self) -> str:
        """The decimal mark of the numbers that leave no doubt, if they all agree."""
        cells = (row.cells.get(name, "") for row in self.rows for name in self.numeric)
        numbers = (_digits(c) for c in cells if is_number(c) and not isinstance(c, Stored))
        marks = {_decimal_mark(n) for n in numbers if not _EITHER_WAY.fullmatch(n)} - {""}
        return marks.pop() if len(marks) == 1 else ""


def read_table(
    path: Path, required: Spellings, optional: Spellings | None = None, numeric: Sequence[str] = ()
) -> Table:
    """The rows under the first line that names every required column."""
    grid, header = find_header(path, [required])
    columns = find_columns(grid[header], {**required, **(optional or {})})
    return Table(path, _rows(path, grid, header, columns), tuple(numeric))


def find_header(path: Path, forms: Sequence[Spellings]) -> tuple[Grid, int]:
    """The first line that names every column of one of the forms that a table may take."""
    missing, nearest = list(forms[0]), forms[0]
    for grid in read_grids(path):
        for index in top_lines(grid):
            for form in forms:
                found = find_columns(grid[index], form)
                absent = [name for name in form if name not in found]
                if not absent:
                    return grid, index
                if len(found) > len(nearest) - len(missing):
                    missing, nearest = absent, form
    raise InputError(
        f"{path.name} has no column named {' or '.join(missing)}. "
        f"Its header must name {', '.join(nearest)}."
    )


def whole_table(path: Path, grid: Grid, header: int, ours: Spellings | None = None) -> Table:
    """Every column under a header: `ours` by our names, and the rest by their own."""
    columns = find_columns(grid[header], ours or {})
    taken = {place for places in columns.values() for place in places}
    others = {
        place: name or f"column {place + 1}"
        for place, name in enumerate(grid[header])
        if place not in taken and (name or any(any(r[place : place + 1]) for r in grid[header:]))
    }
    names = distinct_names(others.values(), columns)
    columns |= {name: [place] for name, place in zip(names, others, strict=True)}
    return Table(path, _rows(path, grid, header, columns))


def distinct_names(names: Iterable[str], taken: Collection[str] = ()) -> Iterator[str]:
    """The names, with _2 after one that repeats another in any letter case."""
    used, counts = {name.casefold() for name in taken}, Counter[str]()
    for name in names:
        free = str(name)
        while free.casefold() in used:
            counts[name] += 1
            free = f"{name}_{counts[name] + 1}"
        used.add(free.casefold())
        yield free


def top_lines(grid: Grid) -> list[int]:
    """Where a header may be."""
    return [*islice((index for index, cells in enumerate(grid) if any(cells)), _HEADER_WITHIN)]


def find_columns(header: list[str], wanted: Spellings) -> dict[str, list[int]]:
    plain = [plain_name(cell) for cell in header]
    found = {}
    for name, others in wanted.items():
        spelling = next((s for s in map(plain_name, others or [name]) if s in plain), None)
        if spelling is not None:
            found[name] = [index for index, cell in enumerate(plain) if cell == spelling]
    return found


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def _rows(path: Path, grid: Grid, header: int, columns: dict[str, list[int]]) -> list[Row]:
    for name, places in columns.items():
        if len(places) > 1:
            raise InputError(f"{path.name} has two columns for {name}. Delete or rename one.")
    rows = []
    for line, cells in enumerate(grid[header + 1 :], start=header + 2):
        if any(cells[len(grid[header]) :]):
            raise InputError(
                f"{path.name}, line {line} has more values than the header has names "
                f"({len(cells)} for {len(grid[header])}). "
                "Look for a stray separator or a decimal comma."
            )
        padded = cells + [""] * len(grid[header])
        named = {name: padded[places[0]] for name, places in columns.items()}
        if any(named.values()) and cells != grid[header]:
            rows.append(Row(line, named))
    if rows and _TOTAL.fullmatch(next(filter(None, grid[rows[-1].line - 1]))):
        rows.pop()
    if not rows:
        raise InputError(f"{path.name} has no rows under its header.")
    return rows


def _digits(text: str) -> str:
    return re.sub(r"[\s'’]", "", text).replace("−", "-")


def _decimal_mark(digits: str) -> str:
    """The last mark, unless it is repeated and so groups thousands."""
    marks = re.findall("[.,]", digits)
    if not marks:
        return ""
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]
