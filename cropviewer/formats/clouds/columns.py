"""Works out, from its first lines, how a text file holds points, and whether it does."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.frames import DEGREES, METRES_IN, unit_named

_HEAD_BYTES = 100_000
_TITLE_LINES = 200
_SEPARATORS = ";", "\t", "|", None, ","  # None is any run of spaces
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d+|\.)?|\.\d+)(e[+-]?\d+)?|[+-]?(nan|inf)", re.IGNORECASE)
_AXES = (
    ("x", "easting", "east", "e", "longitude", "long", "lon", "lng"),
    ("y", "northing", "north", "n", "latitude", "lat"),
    ("z", "elevation", "elev", "altitude", "alt", "height", "h"),
)
_COLORS = ("red", "r", "rf"), ("green", "g", "gf"), ("blue", "b", "bf")
_OF_TABLES = re.compile(r"plot|geno|variet|cultivar|accession|entry|^rep|block|yield|treat")


@dataclass(frozen=True)
class Columns:
    encoding: str
    separator: str | None
    first_line: int  # of points, from 0
    width: int
    xyz: tuple[int, ...]
    rgb: tuple[int, ...]  # empty when there is no colour
    decimal_comma: bool
    header: tuple[str, ...]  # empty when the columns have no names
    horizontal: str  # units, where the names give them
    vertical: str
    promised: int | None  # by a PTS file's first line
    estimate: int
    plainly_cloud: bool


def columns_of(path: Path) -> Columns | None:
    try:
        return find_columns(path)
    except InputError:
        return None


def find_columns(path: Path) -> Columns:
    encoding, lines, share = _head(path)
    first, separator = _first_point(path, lines)
    rows = [cells for line in lines[first:] if any(cells := split(line, separator))]
    width = len(rows[0])
    rows = [cells for cells in rows if len(cells) == width]
    values = np.array([[_number(cell) for cell in cells] for cells in rows])
    header = _header(path, lines[:first], separator, width)
    names = [_name_and_unit(cell) for cell in header]
    if header:
        xyz, rgb = _places(names, _AXES), _places(names, _COLORS)
        if max(xyz) >= width:
            raise InputError(f"{path.name} has no values under {header[max(xyz)]}. Fill them in.")
        rgb = rgb if max(rgb, default=0) < width else ()  # named, but left empty
        units = [DEGREES if names[i][0][:2] in ("lo", "ln", "la") else names[i][1] for i in xyz]
        tabular = any(_OF_TABLES.search(cell.casefold()) for cell in header)
        plain = not tabular and (len(rows) >= 500 or all(map(_NUMBER.fullmatch, rows[0])))
    else:
        _check_unnamed(path, values)
        xyz, rgb, units = (0, 1, 2), _unnamed_colors(values), ["", "", ""]
        plain = _like_points(values, path.suffix.lower() == ".csv")
    if units[0] != units[1] and all(units[:2]):
        raise InputError(f"{path.name} has x and y in different units. Export them in one.")
    numbers = "".join(cells[i] for cells in rows for i in xyz)
    counts = [int(line) for line in lines[:first] if re.fullmatch(r"\s*[0-9]{1,15}\s*", line)]
    return Columns(
        encoding, separator, first, width, xyz, rgb, "," in numbers and "." not in numbers,
        header, units[0] or units[1], units[2] if units[2] in METRES_IN else "",
        counts[-1] if counts and path.suffix.lower() == ".pts" else None,
        round(len(rows) / share), plain,
    )  # fmt: skip


def split(line: str, separator: str | None) -> list[str]:
    """A line's cells, less the empty ones at its end."""
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _head(path: Path) -> tuple[str, list[str], float]:
    """The encoding, the first whole lines, and their share of the file."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    text = charset_normalizer.from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or not head:
        raise InputError(f"{path.name} is not text. Export it as x y z text, or as LAZ.")
    lines, share = re.split(r"\r\n?|\n", str(text)), len(head) / path.stat().st_size
    encoding = "utf_8_sig" if text.encoding == "utf_8" else text.encoding
    return encoding, lines if share == 1 else lines[:-1], share


def _first_point(path: Path, lines: list[str]) -> tuple[int, str | None]:
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for separator in () if line.lstrip().startswith(("#", "//")) else _SEPARATORS:
            cells = split(line, separator)
            numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
            if numbers >= 3 and (numbers * 2 >= len(cells) or separator):
                return index, separator
    raise InputError(
        f"{path.name} has no lines of x, y and z numbers, so it is not a point cloud. "
        "Write plain numbers, with no thousands separators."
    )


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.nan


def _header(path: Path, lines: list[str], separator: str | None, width: int) -> tuple[str, ...]:
    for line in reversed(lines):
        for way in dict.fromkeys((separator, *_SEPARATORS)):
            cells = split(re.sub(r" +(?=[(\[])", "", re.sub(r"^\s*(#|//) *", "", line)), way)
            if _places([_name_and_unit(cell) for cell in cells], _AXES):
                if len(cells) < width:
                    raise InputError(
                        f"{path.name} has more values in a line than names in its header. "
                        "Look for a stray separator or a decimal comma."
                    )
                return tuple(cells)
    above = next((line for line in reversed(lines) if any(split(line, separator))), "#")
    if len(split(above, separator)) >= width and not above.lstrip().startswith(("#", "//")):
        raise InputError(
            f"{path.name} has no columns named x, y and z, so it is not read as a point cloud. "
            "If it is one, name them so."
        )
    return ()


def _name_and_unit(cell: str) -> tuple[str, str]:
    """As in "X", "Easting (ft)" or "z_m"."""
    name, *rest = re.split(r"[\W_]+", cell.casefold().strip("\"' "), maxsplit=1)
    unit = unit_named("".join(rest))
    return (name, unit) if unit or not any(rest) else (cell, "")


def _places(names: list[tuple[str, str]], wanted: tuple[tuple[str, ...], ...]) -> tuple[int, ...]:
    """Where each wanted column is, by its best spelling. Empty unless all are there."""
    plain = [name for name, _ in names]
    places = [next((plain.index(s) for s in ways if s in plain), -1) for ways in wanted]
    return () if -1 in places else tuple(places)


def _check_unnamed(path: Path, values: Floats) -> None:
    numbered = values.shape[1] > 3 and len(values) > 2 and (np.diff(values[:, 0]) == 1).all()
    if numbered or np.isnan(values[:, :3]).all(axis=0).any():
        raise InputError(
            f"{path.name} starts each line with a name or a count, and does not say which "
            "columns are x, y and z. If it is a point cloud, add a first line that names them."
        )


def _unnamed_colors(values: Floats) -> tuple[int, ...]:
    """After x, y and z, or after an intensity as in PTS. Normals are fractions, or 0 and 1."""
    for first in (4, 3) if values.shape[1] in (7, 10) else (3,):
        colors = values[:, first : first + 3]
        if colors.shape[1] == 3 and np.isin(colors, range(256)).all() and colors.max() > 1:
            return first, first + 1, first + 2
    return ()


def _like_points(values: Floats, as_csv: bool) -> bool:
    """A field map is a small matrix of whole numbers, and a layout has two ends to a line."""
    rows, width = values.shape
    values = np.nan_to_num(values, posinf=0, neginf=0)
    size = np.abs(values[:, :2]).max()
    if width >= 4 and size > 1000 and np.abs(values[:, :2] - values[:, 2:4]).max() < 100:
        return False
    if not (values[:, :3] % 1).any():
        return rows >= 1000 and width <= 7
    return rows >= (500 if as_csv else 100) or size > 10_000 or (width == 3 and not as_csv)
