"""Moves depth from the camera that measured it into the one that took the photo."""

from itertools import product

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.capture import DepthFrame, Intrinsics

_WIDEST_PATCH_PX = 8


def register_depth(frame: DepthFrame, pose: Floats, into: Intrinsics) -> DepthFrame:
    """`pose` (4, 4) takes points from the frame's camera to the other. The nearest surface wins."""
    rows, columns = np.nonzero(np.isfinite(frame.depth_m))
    pixels, depth_m = np.column_stack([columns, rows]), frame.depth_m[rows, columns]

    def moved(offset: float) -> Floats:
        return frame.intrinsics.lift(pixels + offset, depth_m) @ pose[:3, :3].T + pose[:3, 3]

    # A depth pixel is a small square, which may cover several of the photo's.
    first = np.ceil(into.project(moved(-0.5))).astype(int)
    last = np.floor(into.project(moved(0.5)) + 0.1).astype(int)  # a tenth more closes the seams
    far_m, size = moved(0)[:, 2].astype(np.float32), (into.width, into.height)
    nearest = np.full(into.height * into.width, np.inf, np.float32)
    widest = min(int((last - first).max(initial=0)) + 1, _WIDEST_PATCH_PX)
    for step in product(range(widest), repeat=2):
        at = first + step
        hit = ((at <= last) & (at >= 0) & (at < size)).all(axis=1) & (far_m > 0)
        np.minimum.at(nearest, at[hit, 1] * into.width + at[hit, 0], far_m[hit])
    nearest[np.isinf(nearest)] = np.nan
    return DepthFrame(nearest.reshape(into.height, into.width), into)
