"""cameras.csv, our own table of a flight's cameras."""

import os
from dataclasses import asdict
from pathlib import Path

import numpy as np

from cropviewer.core.frames import Frame
from cropviewer.core.shots import Flight, Lens, Shot
from cropviewer.formats.cells import read_grids
from cropviewer.formats.csv_out import Cell, write_csv
from cropviewer.formats.poses.poses import NoCamerasError, Poses
from cropviewer.formats.tables import Row, Table, find_columns, read_table, top_lines

CAMERAS = "cameras.csv"

_PLACE = "x", "y", "z"
_TURN = tuple(f"r{row}{column}" for row in "123" for column in "123")
_SIZE = "width", "height"
_PINHOLE = "fx", "fy", "cx", "cy"
_BENDS = "k1", "k2", "k3", "p1", "p2"
_NUMBERS = *_PLACE, *_TURN, *_SIZE, *_PINHOLE
_OF_ALL = "crs", "photos_folder"


def write_cameras(path: Path, flight: Flight, photos: Path | None = None) -> None:
    """With `photos`, their folder, the table leads to them with no more being said."""
    unit_m = Frame.of(flight.frame.crs).unit_m if flight.frame.crs else 1.0
    folder = _from(path.parent.resolve(), photos.resolve()) if photos else ""

    def row(shot: Shot) -> dict[str, Cell]:
        place = (round(value / unit_m, 5) for value in shot.center)
        turn = (round(value, 10) for line in shot.rotation for value in line)
        numbers = dict(zip((*_PLACE, *_TURN), (*place, *turn), strict=True)) | asdict(shot.lens)
        return {"photo": shot.photo, **numbers, "crs": flight.frame.crs, "photos_folder": folder}

    write_csv(path, ("photo", *_NUMBERS, *_BENDS, *_OF_ALL), map(row, flight.shots))


def read_cameras(path: Path) -> Poses:
    headers = (grid[line] for grid in read_grids(path) for line in top_lines(grid))
    if not any(find_columns(header, dict.fromkeys(_TURN, ())) for header in headers):
        raise NoCamerasError(
            f"{path.name} is not a table of cameras: it has no rotations, r11 to r33. Choose the "
            f"{CAMERAS} of a build, or the project of the program that aligned the photos."
        )
    required: dict[str, tuple[str, ...]] = dict.fromkeys(("photo", *_NUMBERS), ())
    optional: dict[str, tuple[str, ...]] = dict.fromkeys((*_BENDS, *_OF_ALL), ())
    table = read_table(path, required, optional, numeric=(*_NUMBERS, *_BENDS))
    crs, folder = (_shared(table, column) for column in _OF_ALL)
    photos = path.parent / folder.replace("\\", "/") if folder else None
    shots = tuple(_shot(table, row) for row in table.rows)
    return Poses(shots, Frame.of(crs) if crs else None, photos)


def _shot(table: Table, row: Row) -> Shot:
    def numbers(*columns: str) -> list[float]:
        return [table.number(row, column) for column in columns]

    width, height = (table.whole_number(row, column) for column in _SIZE)
    bends = (table.number(row, column) if row.cells.get(column) else 0.0 for column in _BENDS)
    lens = Lens(width, height, *numbers(*_PINHOLE), *bends)
    turn = np.reshape(numbers(*_TURN), (3, 3))
    return Shot.of(str(table.text(row, "photo")), lens, np.array(numbers(*_PLACE)), turn)


def _shared(table: Table, column: str) -> str:
    filled = [row for row in table.rows if row.cells.get(column)]
    for row in filled:
        if row.cells[column].casefold() != filled[0].cells[column].casefold():
            raise table.error(row, f"{column} differs from the rows above. A flight has one.")
    return str(filled[0].cells[column]) if filled else ""


def _from(home: Path, folder: Path) -> str:
    same_drive = home.drive.casefold() == folder.drive.casefold()
    return (Path(os.path.relpath(folder, home)) if same_drive else folder).as_posix()
