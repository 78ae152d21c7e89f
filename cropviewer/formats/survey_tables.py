"""The table that says more of each survey than its file does."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.frames import DEGREES, METRES_IN, Frame, Units
from cropviewer.formats.dates import read_dates
from cropviewer.formats.id_columns import ANY_ID, PLOT_ID
from cropviewer.formats.tables import Row, Table, find_columns, plain_name, read_table

_AXES = ("x", "y", "z")
FILE = ("file", "file_name", "path", "cloud", "survey")
_OPTIONAL = {
    "date": ("date", "survey_date", "flight_date", "scan_date", "timestamp"),
    **{axis: (axis, f"scanner_{axis}", f"tripod_{axis}") for axis in _AXES},
    "units": ("units", "unit", "xy_units", "horizontal_units"),
    "z_units": ("z_units", "z_unit", "vertical_units"),
    "crs": ("crs", "epsg"),
    "sensor": ("sensor", "sensor_type", "scanner_type"),
}
_SENSORS = {
    word: sensor
    for sensor, words in {
        "airborne": ("airborne", "airbornelidar", "als", "uls", "dronelidar", "uavlidar"),
        "tripod": ("tripod", "tls", "terrestrial", "terrestriallidar"),
        "photos": ("photos", "photo", "photogrammetry", "sfm", "rgb"),
    }.items()
    for word in words
}
_UNITS = {plain_name(unit): unit for unit in (*METRES_IN, DEGREES)} | {
    word: unit
    for unit, words in {
        "m": ("metre", "metres", "meter", "meters"),
        "ft": ("foot", "feet"),
        "us-ft": ("ftus", "usfeet", "ussurveyfoot", "ussurveyfeet"),
        DEGREES: ("degree", "degrees"),
    }.items()
    for word in words
}


@dataclass(frozen=True)
class SurveyEntry:
    file: str  # as typed
    date: datetime.date | None = None
    tripod: tuple[float, float, float] | None = None  # x, y and z, in the survey's coordinates
    units: Units = Units()
    sensor: str = ""  # one of ours or, failing that, as typed


def is_surveys_header(cells: list[str]) -> bool:
    """A table that also names plots is a field book."""
    named = find_columns(cells, {"file": FILE, "plot": (*PLOT_ID, *ANY_ID), **_OPTIONAL})
    return "file" in named and "plot" not in named and 2 * len(named) > max(len(cells), 2)


def read_survey_table(path: Path) -> list[SurveyEntry]:
    table = read_table(path, {"file": FILE}, _OPTIONAL, numeric=_AXES)
    if table.columns == ("file",):
        raise InputError(f"{path.name} has no column named date. Its header must name file, date.")
    dates = read_dates(table, "date") if "date" in table.columns else [None] * len(table.rows)
    entries: dict[str, SurveyEntry] = {}
    for row, date in zip(table.rows, dates, strict=True):
        file, tripod = str(table.text(row, "file")), _tripod(table, row)
        entry = SurveyEntry(file, date, tripod, _units(table, row), _sensor(row))
        if entries.setdefault(entry.file, entry) != entry:
            raise table.error(row, f"{entry.file} appears twice. Keep one row for each survey.")
    return list(entries.values())


def _tripod(table: Table, row: Row) -> tuple[float, float, float] | None:
    missing = [axis for axis in _AXES if row.cells.get(axis, "").upper() in ("", "NA", "N/A")]
    if len(missing) == len(_AXES):
        return None
    if missing:
        raise table.error(row, f"the tripod has no {missing[0]}. Give x, y and z, or none of them.")
    return table.number(row, "x"), table.number(row, "y"), table.number(row, "z")


def _sensor(row: Row) -> str:
    """Only LAI heeds it, so a camera's name here must not stop other work."""
    text = str(row.cells.get("sensor", ""))
    return "" if plain_name(text) in ("", "na") else _SENSORS.get(plain_name(text), text)


def _units(table: Table, row: Row) -> Units:
    crs = row.cells.get("crs", "")
    crs = f"EPSG:{crs}" if crs.isdecimal() else crs
    try:
        if crs:
            Frame.of(crs)
    except InputError as error:
        raise table.error(row, str(error)) from error
    lengths = tuple(METRES_IN)
    return Units(
        _unit(table, row, "units", (*lengths, DEGREES)), _unit(table, row, "z_units", lengths), crs
    )


def _unit(table: Table, row: Row, column: str, allowed: tuple[str, ...]) -> str:
    text = row.cells.get(column, "")
    unit = _UNITS.get(plain_name(text), "")
    if text and unit not in allowed:
        raise table.error(row, f"{column} is '{text}'. Write one of {', '.join(allowed)}.")
    return unit
