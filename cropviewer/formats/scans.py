"""Scans of single objects: any point cloud that a survey can be, or the vertices of an OBJ."""

from pathlib import Path

import numpy as np
from natsort import natsorted

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.formats.clouds.reader import Request
from cropviewer.formats.clouds.reading import native_chunks
from cropviewer.formats.clouds.registry import format_of, reader_of
from cropviewer.formats.obj import read_obj_vertices
from cropviewer.formats.sizes import check_file


def find_scans(folder: Path) -> list[Path]:
    """Those in the folder and in its subfolders."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    scans = natsorted(p for p in files if _is_obj(p) or format_of(p) not in ("", "raster"))
    if len(scans) > limits.SCANS:
        raise InputError(f"{folder.name} holds over {limits.SCANS:,} scans. Choose fewer.")
    return scans


def read_scan(path: Path) -> Floats:
    """Its points (n, 3), in the file's own unit."""
    check_file(path, limits.SCAN_MB)
    if _is_obj(path):
        points = read_obj_vertices(path)
        return points[np.isfinite(points).all(axis=1)]
    # Text states no count, and a small scan in it would be taken for a table.
    if format_of(path) != "text" and reader_of(path).describe(path).points > limits.SCAN_POINTS:
        raise InputError(f"{path.name} has over {limits.SCAN_POINTS:,} points. Thin it out.")
    chunks = native_chunks(path, Request(colors=False))
    return np.concatenate([np.empty((0, 3)), *(np.column_stack([c.x, c.y, c.z]) for c in chunks)])


def _is_obj(path: Path) -> bool:
    return path.suffix.lower() == ".obj"
