"""Lifts a mask to the ear's visible points.

Stereo smears depth across an outline, so the outline comes from the mask and depth from well
inside it. Each outline point also records what lies beyond it: something farther away means the
ear's own edge, something nearer means a leaf in front.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.capture import DepthFrame
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import unit

_FEWEST_PIXELS = 30
_FEWEST_DEPTHS = 8
_MOST_POINTS = 2048
_OUTLINE_POINTS = 256
_SPECK_SHARE = 0.005
_WIDEST_GAP_M = 0.25  # that leaves make between an ear and a sliver of it
_SMEAR_PX = 7
_USUAL_LENGTH_PX = 400  # distances in pixels grow in step with a longer mask
_BANDS_PX = np.array([[2, 3, 4], [5, 7, 9], [12, 15, 18]])
_STEP_M = 0.03
_REACH_M, _REACH_PX = 0.11, 120


@dataclass(frozen=True)
class Outline:
    points: Floats  # (n, 3)
    outward: Floats  # (n, 2), in the picture
    step: Floats  # (n, 3) at three distances beyond: -1 much nearer, 1 much farther, 0 unknown
    blind: Floats  # (n, 3), the share with no depth at those distances
    at_frame: Mask  # (n,)
    cover: Floats  # (n,), how far on along the axis the ear could still be hidden, from 0 to 1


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


@dataclass(frozen=True)
class _Trend:
    """Depth along the mask's long direction. A straight line in space is straight in 1 / depth."""

    middle: Floats
    direction: Floats
    line: Floats  # slope and intercept

    def along(self, pixels: Floats) -> Floats:
        return (pixels - self.middle) @ self.direction

    def depth_m(self, pixels: Floats) -> Floats:
        slope, intercept = self.line
        return 1 / np.maximum(intercept + slope * self.along(pixels), 0.4 * intercept)


def lift_fragment(frame: DepthFrame, mask: Mask) -> Fragment:
    if mask.sum() < _FEWEST_PIXELS:
        raise UnmeasurableError("empty_mask", "The mask is empty or tiny. Click on the ear again.")
    pieces, corner = _pieces(mask)
    inset = np.asarray(cv2.distanceTransform(np.uint8(1) * (pieces > 0), cv2.DIST_L2, 5), "f4")
    rows, columns = np.nonzero(_well_inside(pieces, inset))
    inside = np.column_stack([columns, rows])
    depth = frame.depth_m[rows + corner[1], columns + corner[0]]
    known = np.flatnonzero(np.isfinite(depth))
    if len(known) < _FEWEST_DEPTHS:
        raise UnmeasurableError(
            "no_depth", "The camera has no depth inside this mask. It may be too near or too far."
        )
    depth_share = len(known) / len(inside)
    known = known[_spread(len(known), _MOST_POINTS)]
    (x, y), pixels, depth = inside[known].T, (inside[known] + corner).astype(float), depth[known]

    pixel_m = float(np.median(depth)) / frame.intrinsics.fx
    tolerance_m = max(1.8 * float(inset.max()) * pixel_m, 0.025)
    pieces = _without_strays(pieces, pieces[y, x], pixels * pixel_m, depth, tolerance_m)
    pieces = _without_specks(pieces, pieces[y, x], frame, corner, depth, tolerance_m)
    weight = np.minimum(inset[y, x], _SMEAR_PX) * (pieces[y, x] > 0)
    trend = _fit_trend(_pixels_of(pieces) + corner, pixels, depth, weight, tolerance_m)
    residual = depth - trend.depth_m(pixels)
    trusted = (np.abs(residual) < tolerance_m) & (weight > 0)
    if trusted.sum() < _FEWEST_DEPTHS:
        raise UnmeasurableError("no_depth", "The depth inside this mask is not of one object.")

    edge, outward = _trace(pieces > 0)
    edge += corner
    _, nearest = KDTree(pixels[trusted]).query(edge, k=_FEWEST_DEPTHS)
    edge_depth = trend.depth_m(edge) + np.median(residual[trusted][nearest], axis=1)
    along = trend.along(edge)
    ends = trend.middle + np.outer([along.min(), along.max()], trend.direction)
    start, end = frame.intrinsics.lift(ends, trend.depth_m(ends))
    zoom = max(1.0, float(np.ptp(along)) / _USUAL_LENGTH_PX)
    reach_px = min(_REACH_M * frame.intrinsics.fx / np.median(edge_depth), _REACH_PX * zoom)
    return Fragment(
        points=frame.intrinsics.lift(pixels[trusted], depth[trusted]),
        outline=_look_beyond(frame, edge, edge_depth, outward, trend, zoom, reach_px),
        axis=unit(end - start),
        pixel_m=pixel_m * zoom,
        depth_share=depth_share * float(trusted.mean()),
        frame=frame,
        mask=(pieces > 0).astype(np.float32),
        corner=corner,
        reach_px=float(reach_px),
    )


def _pieces(mask: Mask) -> tuple[Ints, Ints]:
    """The mask's numbered pieces, less specks and pinholes, cropped; and the crop's corner."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    crop = np.pad(mask[top : top + height, left : left + width], 4)
    for value in (False, True):
        _, labels = cv2.connectedComponents((crop == value).astype(np.uint8), connectivity=4)
        areas = np.bincount(labels.ravel())
        small = areas < min(_SPECK_SHARE * crop.sum(), areas[1:].max())
        crop = np.where(small[labels] & (labels > 0), not value, crop)
    return np.asarray(labels * crop, np.int32), np.array([left - 4, top - 4])


def _well_inside(pieces: Ints, inset: Floats) -> Mask:
    """The pixels clear of the smear. A small piece gives its very middle, a sliver nothing."""
    deepest = np.zeros(pieces.max() + 1, inset.dtype)
    np.maximum.at(deepest, pieces.ravel(), inset.ravel())
    margin = np.minimum(np.maximum(0.7 * deepest, 4), min(0.35 * deepest.max(), 2 * _SMEAR_PX))
    return (inset >= margin[pieces]) & (pieces > 0)


def _pixels_of(pieces: Ints | Mask) -> Floats:
    return np.argwhere(pieces)[:, ::-1].astype(float)


def _spread(count: int, most: int) -> Ints:
    """At most `most` of `count` indices, the same every time and in no regular pattern."""
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


def _fit_trend(
    mask_pixels: Floats, pixels: Floats, depth: Floats, weight: Floats, tolerance_m: float
) -> _Trend:
    """The line that most of the depth agrees with, pixels far from the outline counting most."""
    middle = mask_pixels.mean(axis=0)
    direction = np.linalg.eigh(np.cov(mask_pixels.T))[1][:, 1]
    along, nearness, weight = ((pixels - middle) @ direction)[:400], 1 / depth[:400], weight[:400]
    tolerance = tolerance_m * np.median(nearness) ** 2
    a, b = np.random.default_rng(0).integers(len(along), size=(2, 100))
    apart = along[a] - along[b]
    slopes = (nearness[a] - nearness[b]) * apart / (apart**2 + 4)
    misses = np.abs(nearness[a, None] + slopes[:, None] * (along - along[a, None]) - nearness)
    agree = misses[np.argmin(np.minimum(misses, tolerance) ** 2 @ weight**2)] < tolerance
    # The last row holds the slope at zero when the depths all lie in one place.
    terms = np.column_stack([along, np.ones(len(along))])[agree] * weight[agree, None]
    terms = np.vstack([terms, [3 * weight.max(), 0]])
    line = np.linalg.lstsq(terms, np.append((nearness * weight)[agree], 0))[0]
    return _Trend(middle, direction, line)


def _without_strays(
    pieces: Ints, piece_of_point: Ints, across_m: Floats, depth: Floats, tolerance_m: float
) -> Ints:
    """Drops pieces so far before or behind the main one that no lean could join them."""
    counts = np.bincount(piece_of_point)
    places = np.column_stack([across_m, depth])
    main = np.median(places[piece_of_point == counts.argmax()], axis=0)
    for piece in np.flatnonzero(counts >= _FEWEST_DEPTHS):
        x, y, z = np.median(places[piece_of_point == piece], axis=0) - main
        if abs(z) > 2 * (np.hypot(x, y) + tolerance_m):
            pieces = np.where(pieces == piece, 0, pieces)
    return pieces


def _without_specks(
    pieces: Ints,
    piece_of_point: Ints,
    frame: DepthFrame,
    corner: Ints,
    depth: Floats,
    tolerance_m: float,
) -> Ints:
    """Judges the pieces that are too thin for depth of their own by what lies around them.

    An ear's tip beyond a leaf has that leaf beside it, and the rest of the ear not far off.
    """
    thick = np.bincount(piece_of_point, minlength=pieces.max() + 1) >= _FEWEST_DEPTHS
    thick[0] = False
    thin = np.setdiff1d(pieces[pieces > 0], np.flatnonzero(thick))
    if not len(thin) or not thick.any():
        return pieces
    ear_m = float(np.median(depth[thick[piece_of_point]]))
    gaps_px = cv2.distanceTransform(np.uint8(1) * ~thick[pieces], cv2.DIST_L2, 5)
    around = np.mgrid[-4:5:2, -4:5:2].T.reshape(-1, 1, 2)
    for piece in thin:
        gap_m = float(gaps_px[pieces == piece].min()) * ear_m / frame.intrinsics.fx
        seen, _ = _sample(frame, _pixels_of(pieces == piece) + corner + around)
        behind_m = np.fmin.reduce(seen, axis=None) - ear_m
        if gap_m > _WIDEST_GAP_M or behind_m > gap_m + 3 * tolerance_m:
            pieces = np.where(pieces == piece, 0, pieces)
    return pieces


def _trace(mask: Mask) -> tuple[Floats, Floats]:
    """Evenly spaced pixels on the mask's outline, and the way out of the mask at each."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    edge = np.concatenate(contours)[:, 0]
    x, y = edge[np.arange(_OUTLINE_POINTS) * len(edge) // _OUTLINE_POINTS].T
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5)
    outward = unit(
        np.column_stack([soft[y, x - 1] - soft[y, x + 1], soft[y - 1, x] - soft[y + 1, x]])
    )
    return np.column_stack([x, y]) + 0.5 * outward, outward


def _look_beyond(
    frame: DepthFrame,
    edge: Floats,
    depth: Floats,
    outward: Floats,
    trend: _Trend,
    zoom: float,
    reach_px: float,
) -> Outline:
    beyond = edge[:, None, None] + outward[:, None, None] * _BANDS_PX[..., None] * zoom
    seen, in_frame = _sample(frame, beyond)
    steps = np.tanh((seen - depth[:, None, None]) / _STEP_M)
    known = np.isfinite(steps)

    onward = np.sign(outward @ trend.direction)[:, None] * trend.direction
    path = edge[:, None] + onward[:, None] * np.linspace(0, reach_px, 17)[1:, None]
    expected = trend.depth_m(path) + (depth - trend.depth_m(edge))[:, None]
    clear = _sample(frame, path)[0] > expected + _STEP_M
    return Outline(
        points=frame.intrinsics.lift(edge, depth),
        outward=outward,
        step=np.nansum(steps, axis=2) / np.maximum(known.sum(axis=2), 1),
        blind=1 - known.mean(axis=2),
        at_frame=~in_frame[:, 0, 0],
        cover=(np.cumsum(clear, axis=1) == 0).mean(axis=1),
    )


def _sample(frame: DepthFrame, pixels: Floats) -> tuple[Floats, Mask]:
    """Depth at the pixels (NaN outside the picture), and which of them lie inside it."""
    height, width = frame.depth_m.shape
    x, y = np.moveaxis(np.rint(pixels).astype(int), -1, 0)
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    depth = frame.depth_m[np.clip(y, 0, height - 1), np.clip(x, 0, width - 1)]
    return np.where(inside, depth, np.nan), inside
