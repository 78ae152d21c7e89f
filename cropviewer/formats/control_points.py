"""Control points and their marks in photos: our table, or OpenDroneMap's gcp_list.txt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from cropviewer.core import limits
from cropviewer.core.control import Control, ControlPoint, KnownDistance, Mark
from cropviewer.core.errors import InputError
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame
from cropviewer.core.shots import Triple
from cropviewer.formats.cells import WORKBOOKS, read_grids
from cropviewer.formats.csv_out import Cell, write_csv
from cropviewer.formats.tables import (
    Row,
    Table,
    find_columns,
    find_header,
    is_number,
    plain_name,
    read_table,
)

_POINT = {"point": ("point", "point_id", "point_name", "gcp", "gcp_name", "name", "label", "id")}
_MARK = {
    "photo": ("photo", "image", "image_name", "file", "file_name"),
    "pixel_x": ("pixel_x", "im_x", "image_x", "px", "u"),
    "pixel_y": ("pixel_y", "im_y", "image_y", "py", "v"),
}
_HEIGHT = {
    "z": (
        "z", "z_m", "geo_z", "elevation", "elevation_m", "altitude", "altitude_m", "height",
        "height_m",
    )
}  # fmt: skip
_METRES = {
    "x": ("easting", "easting_m", "east", "geo_x", "x", "x_m"),
    "y": ("northing", "northing_m", "north", "geo_y", "y", "y_m"),
}
_IN_METRES = "xm", "ym", "zm", "eastingm", "northingm", "elevationm", "altitudem", "heightm"
_DEGREES = {
    "x": ("longitude", "longitude_deg", "lon", "long"),
    "y": ("latitude", "latitude_deg", "lat"),
}
_NUMBERS = "x", "y", "z", "pixel_x", "pixel_y"
_COLUMNS = "point", "x", "y", "z", "photo", "pixel_x", "pixel_y", "crs"
_ODM_LINE = re.compile(r"((?:\S+ +){5})(.+?\.(?:jpe?g|png|tiff?)|\S+)(?: +(\S+).*)?", re.IGNORECASE)
_ODM_HEADER = re.compile(r"(EPSG:|WGS ?84|\+proj=).*", re.IGNORECASE)
_ODM_UTM = re.compile(r"WGS ?84 UTM (\d\d?) ?([NS])", re.IGNORECASE)


def read_control(path: Path, crs: str = "") -> Control:
    """A row for each mark. `crs` takes the place of the file's own."""
    table, named = _odm_list(path) or _own_table(path, crs)
    places: dict[str, Triple] = {}
    marks: dict[str, list[Mark]] = defaultdict(list)
    for row in table.rows:
        name = normalize("NFC", str(table.text(row, "point")))
        if name not in places or any(row.cells[axis] for axis in "xyz"):
            place = table.number(row, "x"), table.number(row, "y"), table.number(row, "z")
            if places.setdefault(name, place) != place:
                raise table.error(row, f"{name} has other coordinates above. Keep one set.")
        if any(row.cells.get(column) for column in _MARK):
            marks[name] += [_mark(table, row, marks[name])]
    if len(places) > limits.CONTROL_POINTS:
        raise InputError(
            f"{path.name} has over {limits.CONTROL_POINTS} control points. Keep the best."
        )
    points = tuple(ControlPoint(name, place, tuple(marks[name])) for name, place in places.items())
    return Control(points, Frame.of(crs or named) if crs or named else Frame())


def write_control(path: Path, control: Control) -> None:
    def rows(point: ControlPoint) -> Iterator[dict[str, Cell]]:
        marks: list[tuple[Cell, ...]] = [(mark.photo, mark.x, mark.y) for mark in point.marks]
        for mark in marks or [(None, None, None)]:
            cells = (point.name, *point.position, *mark, control.frame.crs)
            yield dict(zip(_COLUMNS, cells, strict=True))

    write_csv(path, _COLUMNS, (row for point in control.points for row in rows(point)))


def read_distance(path: Path, metres: float) -> KnownDistance:
    return KnownDistance(*read_ends(path), metres)


def read_ends(path: Path) -> tuple[tuple[Mark, ...], tuple[Mark, ...]]:
    """A table of `point, photo, pixel_x, pixel_y` that marks the two ends of a distance."""
    table = read_table(path, _POINT | _MARK, numeric=_NUMBERS)
    ends: dict[str, list[Mark]] = defaultdict(list)
    for row in table.rows:
        marks = ends[normalize("NFC", table.text(row, "point"))]
        marks.append(_mark(table, row, marks))
    if len(ends) != 2:
        raise InputError(f"{path.name} marks {len(ends)} points. Mark a distance's two ends.")
    start, end = map(tuple, ends.values())
    return start, end


def _mark(table: Table, row: Row, earlier: list[Mark]) -> Mark:
    if len(table.rows) > limits.CONTROL_MARKS:
        raise InputError(
            f"{table.path.name} has over {limits.CONTROL_MARKS:,} marks. Keep the best."
        )
    photo = str(table.text(row, "photo"))
    mark = Mark(photo, table.number(row, "pixel_x"), table.number(row, "pixel_y"))
    if any(other.photo == photo and other != mark for other in earlier):
        raise table.error(row, f"this point is already marked elsewhere in {photo}. Keep one mark.")
    return mark


def _own_table(path: Path, given: str) -> tuple[Table, str]:
    grid, header = find_header(path, [_POINT | level | _HEIGHT for level in (_METRES, _DEGREES)])
    in_metres = len(find_columns(grid[header], _METRES)) == len(_METRES)
    required = _POINT | (_METRES if in_metres else _DEGREES) | _HEIGHT
    marked = _MARK if find_columns(grid[header], _MARK) else {}
    table = read_table(path, required | marked, {"crs": ("crs", "epsg")}, numeric=_NUMBERS)
    named = {
        row.cells["crs"].upper(): row.cells["crs"] for row in table.rows if row.cells.get("crs")
    }
    if len(named) > 1:
        raise InputError(
            f"{path.name} names several coordinate systems. Convert its points to one."
        )
    crs = next(iter(named.values()), "")
    if not in_metres and not (crs and Frame.of(crs).in_degrees):
        crs = LONGITUDE_LATITUDE.crs
    says_metres = [cell for cell in grid[header] if plain_name(cell) in _IN_METRES]
    if says_metres and (given or crs) and Frame.of(given or crs).unit_m != 1:
        raise InputError(
            f"{path.name} has {says_metres[0]}, but its coordinate system is not in metres. "
            "Give x, y and z in that system's unit, and name the columns so."
        )
    return table, crs


def _odm_list(path: Path) -> tuple[Table, str] | None:
    """A coordinate system, and then lines of `x y z pixel_x pixel_y photo [point]`."""
    if path.suffix.lower() in WORKBOOKS:
        return None
    # A PROJ string may hold commas, at which the text is split first if it has any.
    grid, between = next(read_grids(path)), "," if b"," in path.read_bytes() else " "
    texts = (between.join(cells).strip() for cells in grid)
    lines = [(line, text) for line, text in enumerate(texts, 1) if text and text[0] != "#"]
    header = _ODM_HEADER.fullmatch(lines[0][1]) if lines[1:] else None
    if not header or not is_number(lines[1][1].split()[0]):
        return None
    rows = []
    for line, text in lines[1:]:
        if not (found := _ODM_LINE.fullmatch(text)):
            raise InputError(f"{path.name}, line {line}: write x y z pixel_x pixel_y photo.")
        numbers = found[1].split()
        cells = dict(zip(_NUMBERS, numbers, strict=True))
        rows.append(
            Row(line, cells | {"photo": found[2], "point": found[3] or " ".join(numbers[:2])})
        )
    crs = header[0]
    if zone := _ODM_UTM.fullmatch(crs):
        crs = f"EPSG:{(32600 if zone[2] in 'Nn' else 32700) + int(zone[1])}"
    return Table(path, rows, _NUMBERS), crs
