"""Tells surveys from other files, and gathers a folder's tiles."""

import itertools
import re
from collections import Counter
from pathlib import Path

from natsort import natsorted

from cropviewer.core import limits
from cropviewer.core.clouds import CloudFiles
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.formats.clouds.columns import columns_of
from cropviewer.formats.clouds.reader import NotTilesError
from cropviewer.formats.clouds.registry import format_of, reader_of

_AS_STATED = Units()
_ALSO_TABLES = (".txt", ".csv", ".asc")
_DEPTH_FRAME = re.compile(r".*depth.*\.(png|npy|pfm|exr|raw|tiff?)", re.IGNORECASE)


def is_survey(path: Path) -> bool:
    """True also of a damaged survey, so that opening it gives the cause."""
    if not path.is_dir():
        return path.is_file() and _is_tile(path)
    # Depth cameras save a PLY beside each frame, or beside the folders of frames.
    nearby = itertools.chain(path.glob("*"), path.glob("*/*"))
    frames = (_DEPTH_FRAME.fullmatch(file.relative_to(path).as_posix()) for file in nearby)
    tile = next(filter(_is_tile, _files_in(path)), None)
    return tile is not None and (format_of(tile) in ("las", "e57") or not any(frames))


def is_orthophoto(path: Path) -> bool:
    if format_of(path) != "raster":
        return False
    from cropviewer.formats.clouds import raster

    return raster.is_orthophoto(path)


def find_survey(path: Path, units: Units = _AS_STATED) -> CloudFiles:
    """A file, or a folder as one tiled survey."""
    if not path.is_dir():
        reader_of(path)
        return CloudFiles((path,), None, units)
    files = _files_in(path)
    tiles = _tiles_among(files)
    _check_one_survey(path, tiles)
    photos = filter(is_orthophoto, files) if format_of(tiles[0]) == "raster" else ()
    photo = max(photos, key=lambda p: ("ortho" in p.name.lower(), p.stat().st_size), default=None)
    return CloudFiles(tuple(tiles), photo, units)


def _files_in(folder: Path) -> list[Path]:
    shown = (path for path in folder.iterdir() if not path.name.startswith("."))
    return natsorted((path for path in shown if path.is_file()), key=lambda path: path.name)


def _is_tile(path: Path) -> bool:
    kind = format_of(path)
    if kind == "raster":
        from cropviewer.formats.clouds import raster

        return raster.is_surface(path)
    if kind == "text":
        columns = columns_of(path)
        if path.suffix.lower() in _ALSO_TABLES:
            return columns is not None and columns.plainly_cloud
        return columns is None or columns.estimate > 1  # Pix4D's offset.xyz is one line
    return bool(kind)


def _tiles_among(files: list[Path]) -> list[Path]:
    texts = [f for f in files if format_of(f) == "text" and f.suffix.lower() in _ALSO_TABLES]
    # Beside proper tiles, coordinates in a text file are control points or a trajectory.
    if tiles := [file for file in files if file not in texts and _is_tile(file)]:
        return tiles
    found = {file: columns for file in texts if (columns := columns_of(file))}
    # A tile at the edge may be too short to be recognised alone.
    shapes = {(file.suffix, c.width, c.xyz) for file, c in found.items() if c.plainly_cloud}
    return [file for file, c in found.items() if (file.suffix, c.width, c.xyz) in shapes]


def _check_one_survey(folder: Path, tiles: list[Path]) -> None:
    if not tiles:
        raise InputError(
            f"{folder} holds no point cloud or surface model. Open the folder that has the tiles."
        )
    if len(tiles) > limits.TILES:
        raise InputError(f"{folder} holds over {limits.TILES:,} tiles. Keep those of the trial.")
    [(stem, copies)] = Counter(t.stem.removesuffix(".copc") for t in tiles).most_common(1)
    dates = sorted({d for tile in tiles for d in re.findall(r"20\d\d-[01]\d-[0-3]\d", tile.name)})
    if len({format_of(tile) == "raster" for tile in tiles}) > 1:
        mixture = "both point clouds and surface models"
    elif copies > 1:
        mixture = f"{stem} in {copies} formats"
    elif len(dates) > 1:
        mixture = f"files of {dates[0]} and of {dates[-1]}"
    else:
        return
    cause = f"{folder} holds {mixture}, but a folder is read as the tiles of one survey."
    raise NotTilesError(cause, tiles)
