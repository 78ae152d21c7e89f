"""Captures on disk: in our own layout, as cameras export them, or in a RealSense recording."""

from cropviewer.formats.captures.cameras import (
    CAMERA_FILE,
    CameraFile,
    check_typed,
    read_camera,
    write_camera,
)
from cropviewer.formats.captures.finding import RECORDING, SVO, find_captures, pictures_in
from cropviewer.formats.captures.names import Patterns, capture_name, pair_files
from cropviewer.formats.captures.reading import (
    photo_size,
    read_capture,
    read_color,
    read_frame,
    read_frame_with,
    read_masks,
)
from cropviewer.formats.captures.writing import add_capture, write_capture

__all__ = [
    "CAMERA_FILE",
    "RECORDING",
    "SVO",
    "CameraFile",
    "Patterns",
    "add_capture",
    "capture_name",
    "check_typed",
    "find_captures",
    "pair_files",
    "photo_size",
    "pictures_in",
    "read_camera",
    "read_capture",
    "read_color",
    "read_frame",
    "read_frame_with",
    "read_masks",
    "write_camera",
    "write_capture",
]
