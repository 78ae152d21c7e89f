"""What placing the photos starts from, and what it arrives at."""

from dataclasses import dataclass

from cropviewer.core.arrays import Floats
from cropviewer.core.builds import BuildOptions
from cropviewer.core.frames import Frame
from cropviewer.photos.sfm.block import Block
from cropviewer.photos.sfm.controlling import Anchors
from cropviewer.photos.sfm.gps import Fixes
from cropviewer.photos.sfm.joining import Joined
from cropviewer.photos.sfm.optics import Start
from cropviewer.photos.sfm.roll import Roll

CONTRADICTION = 1.4  # between two figures for one length
# Sources of a scale or a focal length, as the report names them.
HEIGHT, DISTANCE = "the flying height that you gave", "the known distance"
TILTS, LEVELS = "the photos, which look several ways", "known heights at several levels"


@dataclass(frozen=True, eq=False)
class Givens:
    joined: Joined
    roll: Roll
    fixes: Fixes
    start: Start
    options: BuildOptions


@dataclass(frozen=True, eq=False)
class Solution:
    block: Block  # in metres from `origin`
    frame: Frame
    origin: Floats
    anchors: Anchors | None
    gps_gaps: Floats  # (n, 3), less any offset that control points show
    focal_from: str
    scale_from: str
    notes: tuple[str, ...]

    @property
    def heights_from(self) -> str:
        if HEIGHT in (self.focal_from, self.scale_from):
            return HEIGHT
        return f"{self.scale_from}, with the focal length from {self.focal_from}"
