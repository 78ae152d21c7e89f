"""Writes captures in our own layout."""

import itertools
import shutil
import uuid
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from PIL import Image

from cropviewer.core import limits
from cropviewer.core.capture import Capture
from cropviewer.formats.captures.cameras import CAMERA_FILE, CameraFile, write_camera
from cropviewer.formats.captures.pictures import NO_DEPTH
from cropviewer.formats.files import whole_file
from cropviewer.formats.pictures import open_picture

_FINE_UNIT_M = 0.0002  # well under a stereo camera's noise, and 16 bits still reach 13 m


def write_capture(folder: Path, capture: Capture, depth_unit_m: float = 0.001) -> None:
    """The capture and the folder's intrinsics. Depth too far for 16 bits becomes no depth."""
    frame = capture.frame
    counts = np.rint(frame.depth_m / depth_unit_m)
    counts = np.where((counts > 0) & (counts < NO_DEPTH), counts, 0).astype(np.uint16)
    for kind, pixels in (("color", capture.color), ("depth", counts)):
        with whole_file(folder / f"{capture.name}_{kind}.png") as draft:
            Image.fromarray(pixels).save(draft, compress_level=3)
    lens = asdict(frame.intrinsics)
    camera = CameraFile(**lens, depth_unit_m=depth_unit_m, gravity=frame.gravity)
    write_camera(folder / CAMERA_FILE, camera)


def add_capture(parent: Path, capture: Capture) -> Path:
    """Gives the capture a folder of its own, which appears whole and replaces nothing.

    Its name gets -2 if it is taken. If this very photo is there already, that folder is returned.
    """
    names = itertools.chain([capture.name], (f"{capture.name}-{n}" for n in itertools.count(2)))
    folder = next(p for p in map(parent.joinpath, names) if not p.exists() or _holds(p, capture))
    if not folder.exists():
        draft = parent / f".{uuid.uuid4().hex[:8]}"
        try:
            write_capture(draft, replace(capture, name=folder.name), _FINE_UNIT_M)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder


def _holds(folder: Path, capture: Capture) -> bool:
    if not (photo := folder / f"{folder.name}_color.png").is_file():
        return False
    with open_picture(photo, limits.CAPTURE_MEGAPIXELS) as image:
        return np.array_equal(np.asarray(image), capture.color)
