"""One colour and depth frame. The camera's frame has x right, y down and z forward."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats, Mask, Picture

Vector = tuple[float, float, float]
_UNBENDING_ROUNDS = 6


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels. The centre of the top left pixel is (0, 0)."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()  # k1, k2, p1, p2, k3, if the photo is not rectified

    def lift(self, pixels: Floats, depth_m: Floats) -> Floats:
        """Pixels (..., 2) at depths (...) as points (..., 3)."""
        rays = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.distortion:
            bent = rays
            for _ in range(_UNBENDING_ROUNDS):
                rays = bent - self._bend(rays)
        return np.concatenate([rays * depth_m[..., None], depth_m[..., None]], axis=-1)

    def project(self, points: Floats) -> Floats:
        """Points (..., 3) as pixels (..., 2)."""
        rays = points[..., :2] / points[..., 2:]
        bent = rays + self._bend(rays) if self.distortion else rays
        return bent * (self.fx, self.fy) + (self.cx, self.cy)

    def _bend(self, rays: Floats) -> Floats:
        """Brown and Conrady's model. Beyond the photo's corners it would fold back into view."""
        k1, k2, p1, p2, k3 = self.distortion
        x, y = rays[..., 0], rays[..., 1]
        corner = (self.width / self.fx) ** 2 / 4 + (self.height / self.fy) ** 2 / 4
        r2 = np.minimum(x * x + y * y, 1.2 * corner)
        radial = r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * (p1 * y + p2 * x)
        return np.stack([x * radial + p2 * r2, y * radial + p1 * r2], axis=-1)


@dataclass(frozen=True)
class DepthFrame:
    depth_m: Floats  # (height, width); NaN where the camera has none
    intrinsics: Intrinsics
    gravity: Vector | None = None  # the direction of "down"

    def sample(self, pixels: Floats) -> tuple[Floats, Mask]:
        """Depth at the pixels (NaN outside the picture), and which of them lie inside it."""
        height, width = self.depth_m.shape
        x, y = np.moveaxis(np.rint(pixels).astype(int), -1, 0)
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        depth = self.depth_m[np.clip(y, 0, height - 1), np.clip(x, 0, width - 1)]
        return np.where(inside, depth, np.nan), inside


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
