"""What the window asks of a ZED. These run in one worker, which keeps the camera open."""

import datetime
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Picture
from cropviewer.core.capture import Capture, Vector
from cropviewer.core.progress import silent
from cropviewer.formats.captures import add_capture
from cropviewer.formats.zed import NoFrameError, Zed
from cropviewer.project.records import CaptureRecord
from cropviewer.workflows.imports import Inventory, scan_captures, zed_folder
from cropviewer.workflows.zed import frame_name

_PREVIEW_PX = 1200
_TRIES = 5  # for a sound live frame: a third of a second

_open: list[Zed] = []


@dataclass(frozen=True)
class Preview:
    pixels: Picture  # reduced, and dark where there is no depth
    distance_m: float | None  # at the middle
    gravity: Vector | None
    warning: str


@dataclass(frozen=True)
class Shot:
    record: CaptureRecord
    has_gravity: bool


def open_zed(recording: Path | None) -> int:
    """Returns the number of frames, which is 0 for a camera."""
    _open.append(Zed(recording))
    return _open[-1].frames


def close_zed() -> None:
    while _open:
        _open.pop().close()


def look(frame: int) -> Preview | NoFrameError:
    zed = _open[-1]
    try:
        capture = zed.grab(frame=frame)
    except NoFrameError as error:
        return error
    step = -(-capture.frame.intrinsics.width // _PREVIEW_PX)
    color, depth_m = capture.color[::step, ::step], capture.frame.depth_m[::step, ::step]
    row, column = np.array(depth_m.shape) // 2
    middle = depth_m[row - 4 : row + 5, column - 4 : column + 5]
    return Preview(
        color >> (np.isnan(depth_m)[..., None] * np.uint8(2)),
        float(np.nanmedian(middle)) if np.isfinite(middle).any() else None,
        capture.frame.gravity,
        zed.warning,
    )


def shoot(known: Inventory, frame: int) -> Shot | NoFrameError:
    """Saves that frame of the recording, or what the camera sees now, in the project's folder."""
    zed = _open[-1]
    try:
        capture = zed.grab(frame_name(zed.recording, frame), frame) if zed.recording else _now(zed)
    except NoFrameError as error:
        return error
    folder = add_capture(zed_folder(known.folder), capture)
    [record] = scan_captures(known, folder, silent).captures.values()
    return Shot(record, capture.frame.gravity is not None)


def _now(zed: Zed) -> Capture:
    name = f"zed_{datetime.datetime.now():%Y-%m-%d_%H%M%S}"
    for _ in range(_TRIES - 1):
        with suppress(NoFrameError):
            return zed.grab(name)
    return zed.grab(name)
