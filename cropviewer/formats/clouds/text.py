"""Points as lines of text: XYZ, PTS, CSV and the like."""

import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.formats.clouds.columns import Columns, find_columns, split
from cropviewer.formats.clouds.echoes import echo_fields, echoes_in
from cropviewer.formats.clouds.reader import Request, Stated, cut_off
from cropviewer.formats.sizes import lines_of

_LINES = 250_000
_ONLY_CLOUDS = ".xyz", ".pts"


def describe(path: Path) -> Stated:
    columns = find_columns(path)
    if not (columns.header or columns.plainly_cloud or path.suffix.lower() in _ONLY_CLOUDS):
        raise InputError(
            f"{path.name} looks like a table or a field map, not a point cloud. "
            "If it is a cloud, add a first line that names its x, y and z columns."
        )
    return Stated(
        columns.estimate,
        horizontal=columns.horizontal,
        vertical=columns.vertical,
        east_first=bool(columns.header),
    )


def chunks(path: Path, request: Request) -> Iterator[Cloud]:
    columns, held = find_columns(path), 0
    rgb = columns.rgb if request.colors else ()
    echoes = echo_fields(columns.header[: columns.width]) if request.echoes else []
    wanted = [*columns.xyz, *rgb, *map(columns.header.index, echoes)]
    with path.open(encoding=columns.encoding, errors="replace") as file:
        done = columns.first_line
        lines = itertools.islice(lines_of(path, file), done, None)
        while block := list(itertools.islice(lines, min(request.size, _LINES))):
            values = _all_at_once(block, columns, wanted)
            if values is None:
                values = _line_by_line(path, block, done + 1, columns, wanted)
            done, held = done + len(block), held + len(values)
            x, y, z = values[:, :3].T.copy()
            colors = np.nan_to_num(values[:, 3 : 3 + len(rgb)]).clip(0, 65535)
            colors = colors * 255 if colors.max(initial=0) <= 1 else colors
            found = echoes_in(dict(zip(echoes, values[:, 3 + len(rgb) :].T, strict=True)))
            yield Cloud(x, y, z, colors.round().astype(np.uint16) if rgb else None, found)
    if columns.promised and held < columns.promised:
        raise cut_off(path, held, columns.promised)


def _all_at_once(block: list[str], columns: Columns, wanted: list[int]) -> Floats | None:
    """None unless every line is the same number of plain numbers."""
    if columns.decimal_comma and columns.separator != ",":
        block = "\n".join(block).replace(",", ".").split("\n")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # of a block of empty lines
            values = np.loadtxt(block, delimiter=columns.separator, ndmin=2)
    except ValueError:
        return None
    return values[:, wanted] if values.shape[1] == columns.width > max(wanted) else None


def _line_by_line(
    path: Path, block: list[str], first: int, columns: Columns, wanted: list[int]
) -> Floats:
    rows, widest = [], max(columns.width, len(columns.header))
    for number, line in enumerate(block, start=first):
        cells = split(line.strip("\ufeff\x1a\0"), columns.separator)
        next_scan = len(cells) == 1 and cells[0].isdigit() and columns.promised is not None
        if not cells or next_scan or cells[0].startswith(("#", "//")):
            continue
        # With nothing between two spaces, a missing value would move the later ones up.
        fewest = max(wanted) + 1 if columns.separator else max(columns.width, max(wanted) + 1)
        if not fewest <= len(cells) <= widest:
            raise InputError(
                f"{path.name}, line {number} has {len(cells)} values instead of "
                f"{max(columns.width, fewest)}. Mend it or, if the file is cut off, copy it again."
            )
        texts = [cells[i].replace(",", ".") if columns.decimal_comma else cells[i] for i in wanted]
        try:
            rows.append([float(text.replace("−", "-")) for text in texts])
        except ValueError as error:
            if tuple(cells) != columns.header:  # which files joined end to end repeat
                raise InputError(
                    f"{path.name}, line {number}: '{line.strip()[:60]}' is not a point. "
                    "Write plain numbers with one kind of decimal mark, or delete the line."
                ) from error
    return np.array(rows).reshape(-1, len(wanted))
