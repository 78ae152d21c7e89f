"""Where to prompt next. A prompt is slow, so the likeliest places go first, and none twice."""

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.capture import DepthFrame
from cropviewer.core.ears import Click
from cropviewer.ears.shapes import Shape
from cropviewer.ears.suggesting.ramps import ramp

_MAP_PX = 640
_DIRECTIONS = 4
_BALL_REACHES_M, _ROD_REACHES_M = (0.009, 0.016, 0.026), (0.014,)
_SPACING_M = 0.025


class Seeds:
    """A grid over what lies within the model's range, with a cell for every `step` pixels."""

    def __init__(self, frame: DepthFrame, shape: Shape) -> None:
        camera = frame.intrinsics
        self.step = step = max(round(max(camera.width, camera.height) / _MAP_PX), 1)
        self.depth_m = _smoothed(frame.depth_m, step)[::step, ::step]
        self.pixels = np.moveaxis(np.indices(self.depth_m.shape)[::-1], 0, -1) * float(step)
        self.near = self.depth_m < 1.1 * shape.farthest_m
        self._points = camera.lift(self.pixels, self.depth_m).astype(np.float32)
        reaches_m = _ROD_REACHES_M if shape.has_ends else _BALL_REACHES_M
        bulges = [_bulge(self.depth_m, camera.fx / step, m, shape.has_ends) for m in reaches_m]
        self._bulge = self._promise = np.max(bulges, axis=0)
        self._untried = self.near.copy()

    def favour(self, looks: Floats) -> None:
        """Beside bulges of the crop's size, places that look like it now come first."""
        self._promise = cv2.GaussianBlur((self._bulge + looks).astype(np.float32), (0, 0), 1.5)

    def take(self) -> Click | None:
        if not self._untried.any():
            return None
        best = np.unravel_index(
            np.where(self._untried, self._promise, -1).argmax(), self.near.shape
        )
        offsets = self._points - self._points[best]
        self._untried &= np.einsum("...i,...i", offsets, offsets) > _SPACING_M**2
        return Click(*self.pixels[best].tolist())

    def cover(self, cells: tuple[Ints, Ints]) -> None:
        self._untried[cells] = False


def _smoothed(depth_m: Floats, blur_px: float) -> Floats:
    known = np.isfinite(depth_m).astype(np.float32)
    total, weight = (
        cv2.GaussianBlur(layer, (0, 0), 0.6 * blur_px)
        for layer in (np.nan_to_num(depth_m).astype(np.float32), known)
    )
    return total / np.where(weight > 0.2, weight, np.nan)


def _bulge(depth_m: Floats, focal_px: float, reach_m: float, long: bool) -> Floats:
    """How well the depth falls away on both sides as a ball's does, or as a cylinder's."""
    rows, columns = np.indices(depth_m.shape, np.float32)
    reach_px = np.nan_to_num(reach_m * focal_px / depth_m)
    curved, straight = [], []
    for turn in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS:
        x, y = float(np.cos(turn)) * reach_px, float(np.sin(turn)) * reach_px
        one, other = (
            cv2.remap(depth_m, columns + side * x, rows + side * y, cv2.INTER_NEAREST) - depth_m
            for side in (-1, 1)
        )
        sag, tilt = (one + other) / (2 * reach_m), np.abs(one - other) / (2 * reach_m)
        level = ramp(tilt, 1.2, 0.4)
        curved.append(ramp(sag, 0.03, 0.2) * ramp(sag, 1.2, 0.7) * level)
        straight.append(ramp(np.abs(sag), 0.3, 0.1) * level)
    if long:
        return np.asarray((curved * np.roll(straight, _DIRECTIONS // 2, axis=0)).max(axis=0))
    return np.asarray(np.mean(curved, axis=0) ** 2)
