"""A mask's outline, and what lies beyond it.

Something farther away means the ear's own edge, and something nearer means a leaf in front.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.capture import DepthFrame
from cropviewer.core.geometry import unit
from cropviewer.ears.trend import Trend

_OUTLINE_POINTS = 256
_BANDS_PX = np.array([[2, 3, 4], [5, 7, 9], [12, 15, 18]])
_STEP_M = 0.03


@dataclass(frozen=True)
class Outline:
    points: Floats  # (n, 3)
    outward: Floats  # (n, 2), in the picture
    step: Floats  # (n, 3) at three distances beyond: -1 much nearer, 1 much farther, 0 unknown
    blind: Floats  # (n, 3), the share with no depth at those distances
    at_frame: Mask  # (n,)
    cover: Floats  # (n,), how far on along the axis the ear could still be hidden, from 0 to 1


def trace(mask: Mask) -> tuple[Floats, Floats]:
    """Evenly spaced pixels on the mask's outline, and the way out of the mask at each."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    edge = np.concatenate(contours)[:, 0]
    x, y = edge[np.arange(_OUTLINE_POINTS) * len(edge) // _OUTLINE_POINTS].T
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5)
    outward = unit(
        np.column_stack([soft[y, x - 1] - soft[y, x + 1], soft[y - 1, x] - soft[y + 1, x]])
    )
    return np.column_stack([x, y]) + 0.5 * outward, outward


def look_beyond(
    frame: DepthFrame,
    edge: Floats,
    depth: Floats,
    outward: Floats,
    trend: Trend,
    zoom: float,
    reach_px: float,
) -> Outline:
    beyond = edge[:, None, None] + outward[:, None, None] * _BANDS_PX[..., None] * zoom
    seen, in_frame = frame.sample(beyond)
    steps = np.tanh((seen - depth[:, None, None]) / _STEP_M)
    known = np.isfinite(steps)

    onward = np.sign(outward @ trend.direction)[:, None] * trend.direction
    path = edge[:, None] + onward[:, None] * np.linspace(0, reach_px, 17)[1:, None]
    expected = trend.depth_m(path) + (depth - trend.depth_m(edge))[:, None]
    clear = frame.sample(path)[0] > expected + _STEP_M
    return Outline(
        points=frame.intrinsics.lift(edge, depth),
        outward=outward,
        step=np.nansum(steps, axis=2) / np.maximum(known.sum(axis=2), 1),
        blind=1 - known.mean(axis=2),
        at_frame=~in_frame[:, 0, 0],
        cover=(np.cumsum(clear, axis=1) == 0).mean(axis=1),
    )
