"""nerfstudio's transforms.json."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.shots import Shot

_POINTS = "points.ply"


def write_nerfstudio(
    folder: Path, images: str, shots: Sequence[Shot], points: Floats, colors: Picture
) -> None:
    """`images` is the subfolder that has the photos."""
    frames = [_frame(shot, images) for shot in shots]
    content = {"camera_model": "OPENCV", "ply_file_path": _POINTS, "frames": frames}
    (folder / "transforms.json").write_text(json.dumps(content, indent=1), "ascii")
    header = [
        *("ply", "format ascii 1.0", f"element vertex {len(points)}"),
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {band}" for band in ("red", "green", "blue")),
        "end_header",
    ]
    rows, digits = np.column_stack([points, colors]), "%.4f %.4f %.4f %d %d %d"
    np.savetxt(folder / _POINTS, rows, digits, header="\n".join(header), comments="")


def _frame(shot: Shot, images: str) -> dict[str, object]:
    lens, to_world = shot.lens, np.eye(4)
    # Its cameras are OpenGL's, with y up and z backward.
    to_world[:3, :3], to_world[:3, 3] = np.transpose(shot.rotation) * (1, -1, -1), shot.center
    return {
        "file_path": f"{images}/{shot.photo}",
        **{"w": lens.width, "h": lens.height, "fl_x": lens.fx, "fl_y": lens.fy},
        **{name: getattr(lens, name) for name in ("cx", "cy", "k1", "k2", "k3", "p1", "p2")},
        "transform_matrix": to_world.tolist(),
    }
