"""Field maps: plot IDs set out as the plots lie, as on paper."""

import re
from collections import Counter
from pathlib import Path

from cropviewer.core import limits
from cropviewer.core.errors import InputError
from cropviewer.formats.books import header_of
from cropviewer.formats.cells import WORKBOOKS, Grid, read_grids
from cropviewer.formats.id_columns import ANY_ID, PLOT_ID, is_design
from cropviewer.formats.tables import find_columns, top_lines

_NO_PLOT = re.compile(r"#?n/?a|nan|[-–—.]+", re.IGNORECASE)
_FILLER = re.compile(r"(border|guard|fill|filler|buffer|check)s?", re.IGNORECASE)
_BLOCK = re.compile(r"(block|rep|replicate) ?(\d+|[IVX]+| [A-Z])", re.IGNORECASE)
_AXIS = re.compile(r"(row|range|col|column|pass|bed)[ ._]?\w{1,3}", re.IGNORECASE)


def read_field_map(path: Path) -> list[list[str]]:
    """Lines of equal length, top first. A place with no plot is empty."""
    grids = [grid for grid in read_grids(path) if any(map(any, grid))]
    if not grids:
        raise InputError(f"{path.name} is empty. Type the plot IDs into it as the plots lie.")
    if path.suffix.lower() not in WORKBOOKS:
        grids = [max(grids, key=lambda grid: sum(bool(cell) for row in grid for cell in row))]
    grid = next((grid for grid in grids if not is_list(grid)), None)
    if grid is None:
        raise InputError(
            f"{path.name} is a list with a header, not a field map. "
            "A field map holds only plot IDs, one to a cell, set out as the plots lie."
        )
    if sum(bool(cell) for row in grid for cell in row) > limits.PLOTS:
        raise InputError(f"{path.name} has more than {limits.PLOTS:,} plots. Split the map.")
    matrix = [["" if _NO_PLOT.fullmatch(cell) else str(cell) for cell in row] for row in _ids(grid)]
    if not any(map(any, matrix)):
        raise InputError(f"{path.name} names no plots. Type the plot IDs into it as the plots lie.")
    if not any(re.fullmatch(r"\d+\.\d*[1-9]\d*", cell) for row in matrix for cell in row):
        # pandas writes 14 as 14.0 in a column that has a gap.
        return [[re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in row] for row in matrix]
    return matrix


def is_list(grid: Grid) -> bool:
    """Whether the grid has a header that names its columns, as a field book has."""
    header = header_of(grid, [*PLOT_ID, *ANY_ID])
    if header is None:
        return any(find_columns(grid[line], {"id": PLOT_ID}) for line in top_lines(grid))
    if find_columns([c for c in grid[header] if c[-1:] != ":"], {"id": (*PLOT_ID, *ANY_ID)}):
        return True
    names, *rows = _ids(grid[header : header + 500])
    if not rows or any(_FILLER.fullmatch(name) or _NO_PLOT.fullmatch(name) for name in names):
        return False
    below = [{_shape(row[place]) for row in rows} - {""} for place in range(len(names))]
    alike = [
        _shape(name) for name, shapes in zip(names, below, strict=True) if _shape(name) in shapes
    ]
    if any("9" in shape for shape in alike):
        return False
    numbered = any(shapes and all("9" in shape for shape in shapes) for shapes in below)
    return any(map(is_design, names)) or (numbered and any(name.isalpha() for name in names))


def _ids(grid: Grid) -> Grid:
    """The grid without what is written around the plots."""
    grid = _packed(grid)
    for _ in range(4):  # each side in turn is the top
        while len(grid) > 1 and _is_title(grid[0], grid[1:]):
            grid = _packed(grid[1:])
        grid = _turned(grid)
    for _ in range(4):
        if _has_both_labels(grid):
            grid = _packed([row[1:] for row in grid[1:]])
        grid = _turned(grid)
    for _ in range(4):
        if len(grid) > 1 and _is_labels(grid[0], grid[1:]):
            grid = _packed(grid[1:])
        grid = _turned(grid)
    return grid


def _packed(grid: Grid) -> Grid:
    """Without empty lines and columns, which are margins and alleys."""
    rows = [row for row in grid if any(row)]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    used = [place for place in range(width) if any(row[place] for row in rows)]
    return [[row[place] for place in used] for row in rows]


def _turned(grid: Grid) -> Grid:
    return [list(column) for column in zip(*reversed(grid), strict=True)]


def _shape(text: str) -> str:
    """What IDs of one kind share: A-12 and BC-7 are both a-9."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", text))


def _is_title(line: list[str], rest: Grid) -> bool:
    """A few words that are like none of the IDs."""
    words = [cell for cell in line if cell]
    if all(map(_BLOCK.fullmatch, words)):
        return not any(_BLOCK.fullmatch(cell) for row in rest for cell in row)
    widest = max(sum(map(bool, row)) for row in rest)
    if len(words) >= max(widest, 2) or any(map(_FILLER.fullmatch, words)):
        return False
    if not re.search(r"[^\W\d_].*[ :=]|^[^\W\d_]+$", words[0]) or _NO_PLOT.fullmatch(words[0]):
        return False
    shapes = Counter(_shape(cell) for row in rest for cell in row if cell)
    usual = {shape for shape, count in shapes.items() if count >= shapes.total() / 4}
    said = words[:1] if words[0].endswith(":") or " " in words[0] else words
    return not usual & set(map(_shape, said)) and not _counts(words)


def _counts(labels: list[str]) -> bool:
    """Whether they run 1, 2, 3 or A, B, C, either way, after the same word or none."""
    parts = [re.fullmatch(r"(\D*)(\d{1,4})|(|\D* )([A-Za-z])", label) for label in labels]
    found = [part for part in parts if part]
    if len(found) < max(len(labels), 2) or len({part[1] or part[3] or "" for part in found}) > 1:
        return False
    numbers = [int(part[2]) if part[2] else ord(part[4].upper()) - 64 for part in found]
    run = list(range(min(numbers), min(numbers) + len(numbers)))
    return numbers in (run, run[::-1]) and (run[0] <= 1 or bool(_AXIS.fullmatch(labels[0])))


def _has_both_labels(grid: Grid) -> bool:
    if len(grid) < 3 or re.search(r"\d", grid[0][0]) or _FILLER.fullmatch(grid[0][0]):
        return False
    return _counts(grid[0][1:]) and _counts([row[0] for row in grid[1:]])


def _is_labels(line: list[str], rest: Grid) -> bool:
    """Labels along one side alone could be plots, unless they repeat IDs or are unlike them."""
    cells = {cell for row in rest for cell in row if not _NO_PLOT.fullmatch(cell)}
    cells = {cell for cell in cells if cell and not _FILLER.fullmatch(cell)}
    if not cells or not _counts(line):
        return False
    if _AXIS.fullmatch(line[0]) and not any(map(_AXIS.fullmatch, cells)):
        return True
    # A plot two rows wide repeats its ID too, but in the cell beside it.
    return (set(line) - {"0"} <= cells and line != rest[0]) or _shape(line[0]) not in map(
        _shape, cells
    )
