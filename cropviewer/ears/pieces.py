"""The pieces of a mask: which belong to the ear, and where their depth can be trusted."""

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.capture import DepthFrame

FEWEST_DEPTHS = 8
_SPECK_SHARE = 0.005
_WIDEST_GAP_M = 0.25  # that leaves make between an ear and a sliver of it
SMEAR_PX = 7


def pieces_of(mask: Mask) -> tuple[Ints, Ints]:
    """The mask's numbered pieces, less specks and pinholes, cropped; and the crop's corner."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    crop = np.pad(mask[top : top + height, left : left + width], 4)
    for value in (False, True):
        _, labels = cv2.connectedComponents((crop == value).astype(np.uint8), connectivity=4)
        areas = np.bincount(labels.ravel())
        small = areas < min(_SPECK_SHARE * crop.sum(), areas[1:].max())
        crop = np.where(small[labels] & (labels > 0), not value, crop)
    return np.asarray(labels * crop, np.int32), np.array([left - 4, top - 4])


def well_inside(pieces: Ints, inset: Floats) -> Mask:
    """The pixels clear of the smear. A small piece gives its very middle, a sliver nothing."""
    deepest = np.zeros(pieces.max() + 1, inset.dtype)
    np.maximum.at(deepest, pieces.ravel(), inset.ravel())
    margin = np.minimum(np.maximum(0.7 * deepest, 4), min(0.35 * deepest.max(), 2 * SMEAR_PX))
    return (inset >= margin[pieces]) & (pieces > 0)


def pixels_of(pieces: Ints | Mask) -> Floats:
    return np.argwhere(pieces)[:, ::-1].astype(float)


def without_strays(
    pieces: Ints, piece_of_point: Ints, across_m: Floats, depth: Floats, tolerance_m: float
) -> Ints:
    """Drops pieces so far before or behind the main one that no lean could join them."""
    counts = np.bincount(piece_of_point)
    places = np.column_stack([across_m, depth])
    main = np.median(places[piece_of_point == counts.argmax()], axis=0)
    for piece in np.flatnonzero(counts >= FEWEST_DEPTHS):
        x, y, z = np.median(places[piece_of_point == piece], axis=0) - main
        if abs(z) > 2 * (np.hypot(x, y) + tolerance_m):
            pieces = np.where(pieces == piece, 0, pieces)
    return pieces


def without_specks(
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
    thick = np.bincount(piece_of_point, minlength=pieces.max() + 1) >= FEWEST_DEPTHS
    thick[0] = False
    thin = np.setdiff1d(pieces[pieces > 0], np.flatnonzero(thick))
    if not len(thin) or not thick.any():
        return pieces
    ear_m = float(np.median(depth[thick[piece_of_point]]))
    gaps_px = cv2.distanceTransform(np.uint8(1) * ~thick[pieces], cv2.DIST_L2, 5)
    around = np.mgrid[-4:5:2, -4:5:2].T.reshape(-1, 1, 2)
    for piece in thin:
        gap_m = float(gaps_px[pieces == piece].min()) * ear_m / frame.intrinsics.fx
        seen, _ = frame.sample(pixels_of(pieces == piece) + corner + around)
        behind_m = np.fmin.reduce(seen, axis=None) - ear_m
        if gap_m > _WIDEST_GAP_M or behind_m > gap_m + 3 * tolerance_m:
            pieces = np.where(pieces == piece, 0, pieces)
    return pieces
