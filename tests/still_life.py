"""Small scenes in which every object's pixels are known."""

import numpy as np

from cropviewer.core.capture import Capture, DepthFrame, Intrinsics

CAMERA = Intrinsics(600, 600, 319.5, 179.5, 640, 360)
RED, YELLOW, GREEN = (200, 40, 35), (235, 190, 55), (60, 120, 50)
_ROWS, _COLUMNS = np.indices((CAMERA.height, CAMERA.width))


def solid(x_m, y_m, z_m, width_m, length_m=None, flat=False):
    """The depth of a ball, of an upright rod with round ends, or of a flat cut-out of either."""
    across = (_COLUMNS - CAMERA.cx) / CAMERA.fx * z_m - x_m
    along = np.abs((_ROWS - CAMERA.cy) / CAMERA.fy * z_m - y_m)
    along = np.maximum(along - ((length_m or width_m) - width_m) / 2, 0)
    squared = (width_m / 2) ** 2 - across**2 - along**2
    return z_m - np.sqrt(np.where(squared > 0, squared, np.nan)) * (not flat)


def band(y_m, z_m, width_m):
    """A leaf right across the picture."""
    return np.where(np.abs((_ROWS - CAMERA.cy) / CAMERA.fy * z_m - y_m) < width_m / 2, z_m, np.nan)


def still_life(name, *things):
    """Each thing is its depth and its colour. Returns the capture, and each one's pixels."""
    depths = np.array([*(depth for depth, _ in things), np.full(_ROWS.shape, 3.0)])
    labels, rng = np.nanargmin(depths, axis=0), np.random.default_rng(0)
    colors = np.array([*(color for _, color in things), (45, 80, 45)])[labels]
    photo = (colors + rng.normal(0, 3, colors.shape)).clip(0, 255).astype(np.uint8)
    frame = DepthFrame(np.nanmin(depths, axis=0) + rng.normal(0, 0.001, labels.shape), CAMERA)
    return Capture(name, photo, frame), [labels == index for index in range(len(things))]
