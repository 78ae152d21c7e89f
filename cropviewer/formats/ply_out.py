"""Writes a coloured mesh as binary PLY."""

from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.formats.files import whole_file

_VERTEX = np.dtype([("place", "<f8", 3), ("color", "u1", 3)])  # doubles hold map coordinates
_FACE = np.dtype([("count", "u1"), ("corners", "<i4", 3)])


def write_mesh(path: Path, vertices: Floats, triangles: Ints, colors: Ints) -> None:
    """`colors` are the vertices', from 0 to 255."""
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property double {axis}" for axis in "xyz"),
        *(f"property uchar {band}" for band in ("red", "green", "blue")),
        f"element face {len(triangles)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    points, faces = np.empty(len(vertices), _VERTEX), np.empty(len(triangles), _FACE)
    points["place"], points["color"] = vertices, colors
    faces["count"], faces["corners"] = 3, triangles
    with whole_file(path) as draft:
        draft.write_bytes("\n".join(header).encode() + points.tobytes() + faces.tobytes())
