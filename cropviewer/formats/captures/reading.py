"""Reads one capture's photo, depth and masks."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cropviewer.core import limits
from cropviewer.core.arrays import Mask, Picture
from cropviewer.core.capture import Capture, CaptureFiles, DepthFrame
from cropviewer.core.errors import InputError
from cropviewer.formats.captures.cameras import CAMERA_FILE, CameraFile, read_camera
from cropviewer.formats.captures.pictures import read_depth
from cropviewer.formats.pictures import open_picture


def read_capture(files: CaptureFiles) -> Capture:
    return Capture(files.name, read_color(files), read_frame(files))


def read_color(files: CaptureFiles) -> Picture:
    if files.moment is not None:
        from cropviewer.formats.captures.realsense import recorded_color

        return recorded_color(_color_path(files), files.moment)
    with open_picture(_color_path(files), limits.CAPTURE_MEGAPIXELS) as image:
        return np.array(image.convert("RGB"))


def photo_size(files: CaptureFiles) -> tuple[int, int]:
    with open_picture(_color_path(files), limits.CAPTURE_MEGAPIXELS) as image:
        return image.size


def read_frame(files: CaptureFiles) -> DepthFrame:
    depth = _depth_path(files)
    if files.moment is not None:
        from cropviewer.formats.captures.realsense import recorded_frame

        return recorded_frame(depth, files.moment)
    if files.camera is None:
        raise InputError(
            f"{files.name} has no {CAMERA_FILE} in its folder. Give the camera's "
            "fx, fy, cx, cy, width, height and depth_unit_m."
        )
    return read_frame_with(files, read_camera(files.camera))


def read_frame_with(files: CaptureFiles, camera: CameraFile) -> DepthFrame:
    size, depth_m = photo_size(files), read_depth(_depth_path(files), camera.depth_unit_m)
    if depth_m.shape[::-1] != size:
        raise InputError(
            f"{files.name}: the photo is {_size(size)} but the depth is "
            f"{_size(depth_m.shape[::-1])}. Export depth aligned to colour."
        )
    if size != (camera.width, camera.height):
        described = files.camera.name if files.camera else "the camera"
        raise InputError(
            f"{files.name} is {_size(size)} but {described} is for "
            f"{_size((camera.width, camera.height))}. Use the intrinsics of this resolution."
        )
    return DepthFrame(depth_m, camera.intrinsics, camera.gravity)


def read_masks(path: Path, shape: tuple[int, ...]) -> Iterator[tuple[int, Mask]]:
    """Each ear's number and mask, from a picture in which 0 is background."""
    with open_picture(path, limits.CAPTURE_MEGAPIXELS) as image:
        if image.size != shape[::-1]:
            raise InputError(
                f"The mask {path.name} is {_size(image.size)} but its capture is "
                f"{_size(shape[::-1])}. Save it at the capture's size."
            )
        labels = np.asarray(image.convert("RGB") if len(image.getbands()) > 1 else image)
    if labels.ndim == 3:
        grey = (labels == labels[..., :1]).all()
        labels = labels[..., 0] if grey else labels @ np.array([65536, 256, 1])
    if len(values := np.unique(labels[labels != 0])) > limits.EARS_IN_MASK:
        raise InputError(
            f"The mask {path.name} has over {limits.EARS_IN_MASK:,} values, so it is more like a "
            "photo. Give each ear one value, and the background 0."
        )
    for value in values:
        yield int(value), labels == value


def _color_path(files: CaptureFiles) -> Path:
    if files.color is None:
        raise InputError(f"{files.name} has no photo. Put {files.name}_color.png beside its depth.")
    return files.color


def _depth_path(files: CaptureFiles) -> Path:
    if files.depth is None:
        raise InputError(f"{files.name} has no depth. Put {files.name}_depth.png beside its photo.")
    return files.depth


def _size(size: tuple[int, ...]) -> str:
    return f"{size[0]} x {size[1]}"
