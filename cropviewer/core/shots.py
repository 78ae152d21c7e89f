"""Where each photo of a flight was taken from, and through what lens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.frames import Frame

Triple = tuple[float, float, float]

_UNDISTORTING_STEPS = 20
_WIDEST = 5.0  # the tangent of a ray's angle, past which no lens of this model sees


@dataclass(frozen=True)
class Lens:
    """Brown's model, as OpenCV has it. It is for the pixels as stored, whatever EXIF says is up.

    The top left corner of the picture is at (0, 0), so its first pixel's middle is at (0.5, 0.5).
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    k1: float = 0.0
    k2: float = 0.0
    k3: float = 0.0
    p1: float = 0.0
    p2: float = 0.0

    def resized(self, width: int, height: int) -> "Lens":
        x, y = width / self.width, height / self.height
        bends = self.k1, self.k2, self.k3, self.p1, self.p2
        return Lens(width, height, self.fx * x, self.fy * y, self.cx * x, self.cy * y, *bends)

    def pixels(self, points: Floats) -> Floats:
        """Of points (..., 3) in the camera's frame. NaN for one that is behind it, or so far aside
        that the distortion would fold it back into the picture."""
        ahead = np.where(points[..., 2:] > 0, points[..., 2:], np.nan)
        flat = points[..., :2] / ahead
        flat = np.where((flat**2).sum(axis=-1, keepdims=True) <= self._field, flat, np.nan)
        return self._distorted(flat) * (self.fx, self.fy) + (self.cx, self.cy)

    def rays(self, pixels: Floats) -> Floats:
        """Through pixels (..., 2), in the camera's frame, with a z of 1."""
        flat = seen = (pixels - np.array([self.cx, self.cy])) / (self.fx, self.fy)
        for _ in range(_UNDISTORTING_STEPS):
            flat = flat + seen - self._distorted(flat)
            # A corner that lies past the fold has no ray, and would run away.
            flat = flat / np.sqrt(np.maximum((flat**2).sum(-1, keepdims=True) / self._field, 1))
        return np.insert(flat, 2, 1, axis=-1)

    def shows(self, pixels: Floats) -> Mask:
        return np.asarray(((pixels >= 0) & (pixels <= (self.width, self.height))).all(axis=-1))

    def _distorted(self, flat: Floats) -> Floats:
        x, y = flat[..., 0], flat[..., 1]
        r2 = x * x + y * y
        gain = 1 + r2 * (self.k1 + r2 * (self.k2 + r2 * self.k3))
        across = x * gain + 2 * self.p1 * x * y + self.p2 * (r2 + 2 * x * x)
        return np.stack([across, y * gain + self.p1 * (r2 + 2 * y * y) + 2 * self.p2 * x * y], -1)

    @cached_property
    def _field(self) -> float:
        """The squared radius at which the radial distortion turns back."""
        turns = np.roots([7 * self.k3, 5 * self.k2, 3 * self.k1, 1])
        return float(turns[np.isreal(turns) & (turns.real > 0)].real.min(initial=_WIDEST**2))


@dataclass(frozen=True)
class Shot:
    """The camera's frame has x to the right, y down and z ahead."""

    photo: str  # its path within the folder of photos, with / between folders
    lens: Lens
    center: Triple
    rotation: tuple[Triple, Triple, Triple]  # from the world to the camera

    @classmethod
    def of(cls, photo: str, lens: Lens, center: Floats, rotation: Floats) -> "Shot":
        (x, y, z), (right, down, ahead) = center.tolist(), map(tuple, rotation.tolist())
        return cls(photo, lens, (x, y, z), (right, down, ahead))

    def to_camera(self, points: Floats) -> Floats:
        return (points - np.array(self.center)) @ np.array(self.rotation).T

    def pixels(self, points: Floats) -> Floats:
        """Of points (..., 3) in the world."""
        return self.lens.pixels(self.to_camera(points))

    def rays(self, pixels: Floats) -> Floats:
        """In the world. Each is as long as takes it 1 m ahead of the camera."""
        return self.lens.rays(pixels) @ np.array(self.rotation)


@dataclass(frozen=True)
class Flight:
    """Photos that are placed. Their coordinates are metres, with z up."""

    shots: tuple[Shot, ...]
    frame: Frame = Frame()
    notes: tuple[str, ...] = ()  # what was assumed or left out in reading it, for the user to see
