"""One colour and depth frame. The camera's frame has x right, y down and z forward."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats, Picture

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels. The centre of the top left pixel is (0, 0)."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int

    def lift(self, pixels: Floats, depth_m: Floats) -> Floats:
        """Pixels (..., 2) at depths (...) as points (..., 3)."""
        rays = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.concatenate([rays * depth_m[..., None], depth_m[..., None]], axis=-1)

    def project(self, points: Floats) -> Floats:
        """Points (..., 3) as pixels (..., 2)."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)


@dataclass(frozen=True)
class DepthFrame:
    depth_m: Floats  # (height, width); NaN where the camera has none
    intrinsics: Intrinsics
    gravity: Vector | None = None  # the direction of "down"


@dataclass(frozen=True)
class Capture:
    name: str
    color: Picture
    frame: DepthFrame


@dataclass(frozen=True)
class CaptureFiles:
    """Where a capture lies. A file that was not found is None; reading says what to do."""

    name: str
    color: Path | None
    depth: Path | None
    camera: Path | None
    stem: str = ""  # its folder, from the one that was opened, and its own name
    moment: int | None = None  # its time in a recording, which is then all three files
