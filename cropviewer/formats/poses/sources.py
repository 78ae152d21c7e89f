"""Where a survey's cameras and photos are: as typed, or in the table of surveys."""

from dataclasses import dataclass
from pathlib import Path

from cropviewer.formats.poses.poses import Georeference
from cropviewer.formats.survey_tables import FILE
from cropviewer.formats.tables import Row, Table, read_table

_OFFSET = "offset_x", "offset_y", "offset_z"
_COLUMNS = {
    "cameras": ("cameras", "camera_file", "cameras_file", "poses"),
    "photos": ("photos", "photos_folder", "photo_folder", "images"),
    "cameras_crs": ("cameras_crs", "camera_crs"),
    "raise_m": ("raise_m", "raise_by", "raise_by_m"),
    **dict.fromkeys(_OFFSET, ()),
}


@dataclass(frozen=True)
class CameraSource:
    cameras: Path | None = None  # None is cameras.csv, beside the survey
    photos: Path | None = None  # None is where the cameras' files say
    said: Georeference = Georeference()


def read_camera_sources(path: Path) -> dict[str, CameraSource]:
    """By the table's cell for the survey's file. Paths start from the table's folder."""
    table = read_table(path, {"file": FILE}, _COLUMNS, numeric=(*_OFFSET, "raise_m"))
    return {str(row.cells["file"]): _source(table, row) for row in table.rows}


def _source(table: Table, row: Row) -> CameraSource:
    cells = {
        name: text for name, text in row.cells.items() if text.upper() not in ("", "NA", "N/A")
    }
    cameras, photos = (
        table.path.parent / cells[name].replace("\\", "/") if name in cells else None
        for name in ("cameras", "photos")
    )
    x, y, z, raise_m = (table.number(row, n) if n in cells else 0 for n in (*_OFFSET, "raise_m"))
    said = Georeference(str(cells.get("cameras_crs", "")), (x, y, z), raise_m)
    return CameraSource(cameras, photos, said)
