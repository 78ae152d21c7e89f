"""Which module reads which file."""

import importlib
from pathlib import Path
from typing import cast

from cropviewer.core.errors import InputError
from cropviewer.formats.clouds.reader import Reader

# By name, so that a library is loaded only when its format is read.
FORMATS = {
    ".las": "las",
    ".laz": "las",
    ".ply": "ply",
    ".pcd": "pcd",
    ".e57": "e57",
    ".tif": "raster",
    ".tiff": "raster",
    ".xyz": "text",
    ".pts": "text",
    ".txt": "text",
    ".csv": "text",
    ".asc": "text",
}
SUFFIXES = tuple(FORMATS)


def format_of(path: Path) -> str:
    """Empty for a file that is no survey by its name."""
    suffix = path.suffix.lower()
    if suffix == ".asc" and path.is_file():
        with path.open("rb") as file:
            if file.read(5).lower() == b"ncols":  # Esri's grids share the suffix
                return "raster"
    return FORMATS.get(suffix, "")


def reader_of(path: Path) -> Reader:
    if not path.is_file():
        raise InputError(f"{path} is missing. If it was moved, open it in its new place.")
    if not (name := format_of(path)):
        raise InputError(
            f"{path.name} is not in a survey's format. Export it as LAS, LAZ, PLY, PCD, E57, "
            "x y z text or a GeoTIFF surface model."
        )
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Copy or export it again.")
    return cast(Reader, importlib.import_module(f"{__package__}.{name}"))
