"""Finds the field book in a file, and the column that joins it to the layout."""

import statistics
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from cropviewer.core.books import FieldBook, pair_ids
from cropviewer.core.errors import InputError
from cropviewer.formats.book_entries import book_of
from cropviewer.formats.cells import Grid, read_grids
from cropviewer.formats.id_columns import ANY_ID, PLOT_ID, book_id_column, named_column
from cropviewer.formats.tables import find_columns, is_number, top_lines, whole_table


def read_field_book(
    path: Path, plot_ids: Collection[str], id_column: str | None = None
) -> FieldBook:
    """The book, with its IDs spelled as the layout spells them."""
    names = [id_column] if id_column else [*PLOT_ID, *ANY_ID]
    headed = [(grid, at) for grid in read_grids(path) if (at := header_of(grid, names)) is not None]
    if not headed:
        raise InputError(
            f"{path.name} has no header with rows under it. "
            "A field book names its columns, such as plot_id and genotype, in its first line."
        )

    def promise(found: tuple[Grid, int]) -> tuple[bool, bool, int]:
        grid, header = found
        cells = {cell for row in grid[header + 1 :] for cell in row}
        named = bool(find_columns(grid[header], {"id": names}))
        return named, bool(pair_ids(cells, plot_ids)), 0 if named else _filled(grid[header])

    best = max(headed, key=promise)
    table = whole_table(path, *best)
    column = named_column(table, id_column) if id_column else book_id_column(table, plot_ids)
    book = _respelled(book_of(table, column), plot_ids)
    notes = []
    if not id_column and column not in table.find(PLOT_ID)[:1] + table.find(ANY_ID)[:1]:
        notes.append(f"The plot IDs were taken from {column}, which matches the layout best.")
    if sum(promise(found)[:2] == (True, True) for found in headed) > 1:
        notes.append("Several sheets list these plots, and only the first was read.")
    return replace(book, notes=(*notes, *book.notes))


def header_of(grid: Grid, id_names: list[str]) -> int | None:
    """The line that names an ID column or, failing that, the first that is as wide as the table."""
    lines = top_lines(grid)
    if len(lines) < 2:
        return None
    usual = statistics.median_high(_filled(grid[line]) for line in lines)
    wide = [line for line in lines[:-1] if 2 * _filled(grid[line]) > usual]
    named = [line for line in wide if find_columns(grid[line], {"id": id_names})]
    if named:  # "Name:, Trial 7" above the table is no wider than the header
        return max(named, key=lambda line: (_filled(grid[line]), not grid[line][0].endswith(":")))
    # R leaves the name of its first column empty.
    full = (line for line in wide if _filled(grid[line]) + (not grid[line][0]) >= usual)
    first = next(full, None)
    return None if first is None or all(map(is_number, filter(None, grid[first]))) else first


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _respelled(book: FieldBook, plot_ids: Collection[str]) -> FieldBook:
    changed = {old: new for old, new in pair_ids(book.ids, plot_ids).items() if old != new}
    if not changed:
        return book
    old, new = next(iter(changed.items()))
    note = (
        f"{len(changed)} of its IDs matched only without regard to letter case or zeros, "
        f"such as {old} for plot {new}."
    )
    entries = {changed.get(plot, plot): entry for plot, entry in book.entries.items()}
    return replace(book, entries=entries, notes=(*book.notes, note))
