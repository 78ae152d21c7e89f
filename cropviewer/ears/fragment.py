"""Lifts a mask to the ear's visible points.

Stereo smears depth across an outline, so the outline comes from the mask and depth from well
inside it.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.capture import DepthFrame
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import unit
from cropviewer.ears.outline import Outline, look_beyond, trace
from cropviewer.ears.pieces import (
    FEWEST_DEPTHS,
    SMEAR_PX,
    pieces_of,
    pixels_of,
    well_inside,
    without_specks,
    without_strays,
)
from cropviewer.ears.trend import fit_trend

_FEWEST_PIXELS = 30
_MOST_POINTS = 2048
_USUAL_LENGTH_PX = 400  # distances in pixels grow in step with a longer mask
_REACH_M, _REACH_PX = 0.11, 120


@dataclass(frozen=True)
class Fragment:
    points: Floats  # (n, 3), those whose depth can be trusted
    outline: Outline
    axis: Floats  # its longest direction
    pixel_m: float  # the size of a pixel on the ear
    depth_share: float  # of the mask's inside that has trusted depth
    frame: DepthFrame  # that it was lifted from
    mask: Floats  # 1 on the pieces that were kept, cropped
    corner: Ints  # of the crop
    reach_px: float  # how far beyond the outline anything looks


def lift_fragment(frame: DepthFrame, mask: Mask) -> Fragment:
    if mask.sum() < _FEWEST_PIXELS:
        raise UnmeasurableError("empty_mask", "The mask is empty or tiny. Click on the ear again.")
    pieces, corner = pieces_of(mask)
    inset = np.asarray(cv2.distanceTransform(np.uint8(1) * (pieces > 0), cv2.DIST_L2, 5), "f4")
    rows, columns = np.nonzero(well_inside(pieces, inset))
    inside = np.column_stack([columns, rows])
    depth = frame.depth_m[rows + corner[1], columns + corner[0]]
    known = np.flatnonzero(np.isfinite(depth))
    if len(known) < FEWEST_DEPTHS:
        raise UnmeasurableError(
            "no_depth", "The camera has no depth inside this mask. It may be too near or too far."
        )
    depth_share = len(known) / len(inside)
    known = known[_spread(len(known), _MOST_POINTS)]
    (x, y), pixels, depth = inside[known].T, (inside[known] + corner).astype(float), depth[known]

    pixel_m = float(np.median(depth)) / frame.intrinsics.fx
    tolerance_m = max(1.8 * float(inset.max()) * pixel_m, 0.025)
    pieces = without_strays(pieces, pieces[y, x], pixels * pixel_m, depth, tolerance_m)
    pieces = without_specks(pieces, pieces[y, x], frame, corner, depth, tolerance_m)
    weight = np.minimum(inset[y, x], SMEAR_PX) * (pieces[y, x] > 0)
    trend = fit_trend(pixels_of(pieces) + corner, pixels, depth, weight, tolerance_m)
    residual = depth - trend.depth_m(pixels)
    trusted = (np.abs(residual) < tolerance_m) & (weight > 0)
    if trusted.sum() < FEWEST_DEPTHS:
        raise UnmeasurableError("no_depth", "The depth inside this mask is not of one object.")

    edge, outward = trace(pieces > 0)
    edge += corner
    _, nearest = KDTree(pixels[trusted]).query(edge, k=FEWEST_DEPTHS)
    edge_depth = trend.depth_m(edge) + np.median(residual[trusted][nearest], axis=1)
    along = trend.along(edge)
    ends = trend.middle + np.outer([along.min(), along.max()], trend.direction)
    start, end = frame.intrinsics.lift(ends, trend.depth_m(ends))
    zoom = max(1.0, float(np.ptp(along)) / _USUAL_LENGTH_PX)
    reach_px = min(_REACH_M * frame.intrinsics.fx / np.median(edge_depth), _REACH_PX * zoom)
    return Fragment(
        points=frame.intrinsics.lift(pixels[trusted], depth[trusted]),
        outline=look_beyond(frame, edge, edge_depth, outward, trend, zoom, reach_px),
        axis=unit(end - start),
        pixel_m=pixel_m * zoom,
        depth_share=depth_share * float(trusted.mean()),
        frame=frame,
        mask=(pieces > 0).astype(np.float32),
        corner=corner,
        reach_px=float(reach_px),
    )


def _spread(count: int, most: int) -> Ints:
    """At most `most` of `count` indices, the same every time and in no regular pattern."""
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)
