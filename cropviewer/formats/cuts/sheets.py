"""Finds the tables in a file that may hold cuts, and their columns that may be the weights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, zip_longest
from pathlib import Path

from cropviewer.core.checks import LeftOut
from cropviewer.core.errors import InputError
from cropviewer.formats.books import header_of
from cropviewer.formats.cells import Grid, read_sheets
from cropviewer.formats.cuts.dates import split_date
from cropviewer.formats.cuts.labels import Label, read_label
from cropviewer.formats.id_columns import ANY_ID, PLOT_ID
from cropviewer.formats.tables import (
    Table,
    distinct_names,
    find_columns,
    is_number,
    plain_name,
    whole_table,
)

REPEATED = "It repeats the header."
SUMMARY = "It sums up other rows."


@dataclass(frozen=True)
class Series:
    """One kind of weight: a column or, in a wide table, a column for each date."""

    name: str
    label: Label
    columns: dict[str, str]  # each with the date in its heading, if there is one

    @property
    def is_wide(self) -> bool:
        return any(self.columns.values())


class Sheet:
    def __init__(self, path: Path, name: str, grid: Grid, header: int, ids: list[str]) -> None:
        self.path, self.name, self._grid, self._header = path, name, grid, header
        found = find_columns(grid[header], {"id": ids})
        self._id_place = found["id"][0] if found else None

    @property
    def names_plots(self) -> bool:
        return self._id_place is not None

    @cached_property
    def headings(self) -> dict[str, str]:
        """Each column's name, and its heading with any second line of units."""
        cells = self._grid[self._header]
        if under := self._second_line:
            # A heading that is merged over several columns is stored in the first.
            pairs = zip_longest(_carried(cells), under[: len(cells)], fillvalue="")
            cells = [
                own if place == self._id_place or low in ("", own) else f"{top} {low}".strip()
                for place, (own, (top, low)) in enumerate(zip(cells, pairs, strict=True))
            ]
        names = distinct_names(cell or f"column {n}" for n, cell in enumerate(cells, start=1))
        return dict(zip(names, cells, strict=True))

    @cached_property
    def series(self) -> list[Series]:
        dated = {name: split_date(heading) for name, heading in self.headings.items()}
        titles = self._titles([bool(day) for day, _ in dated.values()])
        found, wide = [], dict[str, dict[str, str]]()
        for (name, (day, rest)), title in zip(dated.items(), titles, strict=True):
            if day:
                wide.setdefault(f"{title} {rest}".strip(), {})[name] = day
            else:
                found.append(Series(name, read_label(rest), {name: ""}))
        for text, columns in wide.items():
            many = f"{text} by date" if text else "the columns by date"
            name = many if len(columns) > 1 else next(iter(columns))
            found.append(Series(name, read_label(text), columns))
        return found

    @cached_property
    def table(self) -> Table:
        self._check_one_table()
        grid = [[] if cells in self._header_lines else cells for cells in self._grid]
        grid[self._header] = list(self.headings)
        return whole_table(self.path, grid, self._header)

    @cached_property
    def skipped(self) -> list[LeftOut]:
        """The lines under the header that are not among the table's rows."""
        first, read = self._header + len(self._header_lines), {row.line for row in self.table.rows}
        return [
            LeftOut(line, REPEATED if cells in self._header_lines else SUMMARY)
            for line, cells in enumerate(self._grid[first:], start=first + 1)
            if any(cells) and line not in read
        ]

    @cached_property
    def _header_lines(self) -> Grid:
        return [self._grid[self._header], *filter(None, [self._second_line])]

    @cached_property
    def _second_line(self) -> list[str]:
        """Of the header, if it has one for units, or for dates under a merged heading."""
        top, cells = self._grid[self._header : self._header + 2]
        plot = "".join(cells[self._id_place or 0 :][:1])
        unnamed = not plain_name(plot) or plot in top
        labels = [read_label(cell) for cell in cells if not re.match(r"[\d.,]", cell)]
        told = any(label.stated.mass or (unnamed and label.weight) for label in labels)
        told |= unnamed and sum(bool(split_date(cell)[0]) for cell in cells) > 1
        return cells if told and not any(map(is_number, cells)) else []

    def _titles(self, dated: list[bool]) -> list[str]:
        """What the lines above the header say of each column of a wide table."""
        above = [cells for cells in self._grid[: self._header] if any(cells)]
        groups = (above[-1] if above else []) + [""] * len(dated)
        if sum(bool(cell) for cell, is_dated in zip(groups, dated, strict=False) if is_dated) > 1:
            return _carried(groups)[: len(dated)]
        titles = [cell for cells in above for cell in cells if read_label(cell).is_biomass]
        return [titles[-1] if titles else ""] * len(dated)

    def _check_one_table(self) -> None:
        """The rows under another header may have other dates or another unit."""
        if (place := self._id_place) is None:
            return
        header = self._grid[self._header]
        for index, cells in enumerate(self._grid[:-1]):
            named = plain_name("".join(cells[place : place + 1])) == plain_name(header[place])
            heads_rows = sum(map(bool, cells)) > 1 and any(map(is_number, self._grid[index + 1]))
            if named and heads_rows and cells not in self._header_lines:
                raise InputError(
                    f"{self.path.name} has two different headers, on lines "
                    f"{min(index, self._header) + 1} and {max(index, self._header) + 1}. "
                    "Put all the cuts under one, with a column named date."
                )


def find_sheets(path: Path, id_column: str | None = None) -> Iterator[Sheet]:
    """Those that have a header. A text is one sheet for each separator that it may use."""
    for name, grid in read_sheets(path):
        if sheet := sheet_of(path, name, grid, id_column):
            yield sheet


def sheet_of(path: Path, name: str, grid: Grid, id_column: str | None = None) -> Sheet | None:
    ids = [*filter(None, [id_column]), *PLOT_ID, *ANY_ID]
    if (header := header_of(grid, ids)) is None:
        return None
    return Sheet(path, name, grid, header, ids)


def _carried(cells: list[str]) -> list[str]:
    carried: Iterator[str] = accumulate(cells, lambda left, cell: cell or left)
    return list(carried)
