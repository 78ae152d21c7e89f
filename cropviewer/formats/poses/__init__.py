"""Where photos were taken from: our own table, and what other programs save."""

from cropviewer.formats.poses.poses import Georeference, NoCamerasError, Poses, reframed
from cropviewer.formats.poses.reading import is_cameras, place, read_flight, read_poses
from cropviewer.formats.poses.table import CAMERAS, write_cameras

__all__ = [
    "CAMERAS",
    "Georeference",
    "NoCamerasError",
    "Poses",
    "is_cameras",
    "place",
    "read_flight",
    "read_poses",
    "reframed",
    "write_cameras",
]
