"""Pix4Dmapper's calibrated camera parameters, from a project's 1_initial/params."""

from pathlib import Path

import numpy as np

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.frames import Frame
from cropviewer.core.shots import Lens, Shot
from cropviewer.formats.poses.lenses import unsupported
from cropviewer.formats.poses.poses import Poses, parsing
from cropviewer.formats.sizes import check_file

ENDING = "calibrated_camera_parameters.txt"
_LINES = 10  # of one camera: its name and size, K, two of distortion, its centre, and R


def read_pix4d(path: Path) -> Poses:
    """Without the offset's file, the cameras stay about Pix4D's own origin, and have no frame."""
    offset, wkt = (
        path.with_name(path.name.removesuffix(ENDING) + name) for name in ("offset.xyz", "wkt.prj")
    )
    origin = np.zeros(3)
    if offset.exists():
        with parsing(offset, "Pix4D's offset"):
            origin = np.array(_text(offset).split(), float).reshape(3)
    with parsing(path, "Pix4D's calibrated camera parameters"):
        legend, _, body = _text(path).partition("\n\n")
        if "polynomial" in legend.casefold() or "fisheye" in legend.casefold():
            raise unsupported("fisheye")
        lines = [line.strip() for line in body.splitlines() if line.strip()]
        shots = [_shot(lines[at : at + _LINES], origin) for at in range(0, len(lines), _LINES)]
        if not offset.exists():
            note = f"{offset.name} is not beside {path.name}, so the offset has to be given."
            return Poses(tuple(shots), notes=(note,))
    with parsing(wkt, "a coordinate system"):
        frame = Frame.of(_text(wkt)) if wkt.exists() else None
    return Poses(tuple(shots), frame if frame and frame.crs else None)


def _shot(lines: list[str], origin: Floats) -> Shot:
    name, width, height = lines[0].rsplit(maxsplit=2)
    numbers = np.array(" ".join(lines[1:]).split(), float)
    matrix, bends, center, turn = np.split(numbers, [9, 14, 17])
    fx, skew, cx, _, fy, cy = matrix[:6].tolist()
    if skew:
        raise unsupported("skewed")
    lens = Lens(int(width), int(height), fx, fy, cx, cy, *bends.tolist())
    return Shot.of(name, lens, center + origin, turn.reshape(3, 3))


def _text(path: Path) -> str:
    check_file(path, limits.POSES_MB)
    return path.read_text("utf-8-sig", errors="replace")
