"""Colours the surface from the photos."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from cropviewer.core.arrays import Floats, Mask, Picture
from cropviewer.core.shots import Shot
from cropviewer.photos.dense.album import Album
from cropviewer.photos.dense.block import PIXELS_PER_CELL, Block
from cropviewer.photos.dense.cells import Box
from cropviewer.photos.dense.outlook import slant

_GAP = 12  # cells, over which the surface leads into a gap
_FEATHER = 0.2  # of a photo's shorter side
_SPREAD = 0.35  # of slant: how widely photos share their brightness
_HIDDEN = 4  # cells' sides under what is in front
_LEAST_SHARE = 0.04
_TONE_PX = 16
_SHARPNESS = 12


@dataclass(frozen=True)
class _Sight:
    """How one photo sees each cell."""

    shot: Shot
    pixels: Floats
    weights: Floats


def drape(heights: Floats, box: Box, block: Block, album: Album) -> Picture:
    """Red, green, blue and alpha, with PIXELS_PER_CELL along each cell.

    Detail comes from the steepest photo that sees a place, and tone from all the steep ones, so
    that neither a change of exposure nor a dark corner leaves a seam.
    """
    cell_m, heights = block.cell_m, _filled(heights, box, block)
    if not (covered := np.isfinite(heights)).any():
        return np.zeros((*np.multiply(box.shape, PIXELS_PER_CELL), 4), np.uint8)
    points = box.points(np.nan_to_num(heights, nan=heights[covered].mean()), cell_m)
    shots = [view.shot for view in block.around(points[..., :2].mean(axis=(0, 1)))]
    sights = [_sight(shot, points, cell_m) for shot in _steep(shots, points[::8, ::8])]
    size = box.shape[1] * PIXELS_PER_CELL, box.shape[0] * PIXELS_PER_CELL
    weights = np.array([sight.weights for sight in sights])
    weights /= weights.max(axis=0).clip(1e-30)
    detail_shares, tone_shares = (w / w.sum(axis=0).clip(1) for w in (weights**_SHARPNESS, weights))
    colors, tones = np.zeros((*size[::-1], 3), np.float32), np.zeros((*box.shape, 3), np.float32)
    for sight, detail, tone in zip(sights, detail_shares, tone_shares, strict=True):
        photo = album.colors(sight.shot)
        tones += _tone(photo, sight.pixels) * (tone - detail)[..., None]
        if detail.max() > 1e-3:
            pixels = np.asarray(cv2.resize(sight.pixels, size), np.float32)
            colors += _sampled(photo, pixels, cv2.INTER_CUBIC) * cv2.resize(detail, size)[..., None]
    shown = covered & (weights.max(axis=0) > 0)
    alpha = shown.repeat(PIXELS_PER_CELL, axis=0).repeat(PIXELS_PER_CELL, axis=1)[..., None]
    colors = (colors + cv2.resize(tones, size)).round().clip(0, 255)
    return np.dstack([colors * alpha, alpha * 255]).astype(np.uint8)


def _filled(heights: Floats, box: Box, block: Block) -> Floats:
    """Where no height was found, the colours are still real, and the tie points place them."""
    rough = block.rough_heights(box.points(heights, block.cell_m)[..., :2])
    if not (known := np.isfinite(heights)).any():
        return rough
    away, nearest = ndimage.distance_transform_edt(~known, return_indices=True)
    beside = ndimage.median_filter(heights[*nearest], 3)
    enclosed = ndimage.distance_transform_edt(away <= _GAP) > _GAP
    between = beside + (rough - beside) * (away / _GAP).clip(max=1)
    return np.where(np.isfinite(rough), between, np.where(enclosed | known, beside, np.nan))


def _steep(shots: Sequence[Shot], points: Floats) -> list[Shot]:
    """Those that have a say in some of the points."""
    weights = np.array([_weights(shot, points, shot.pixels(points)) for shot in shots])
    useful = (weights >= _LEAST_SHARE * weights.max(axis=0).clip(1e-30)).any(axis=(1, 2))
    return [shot for shot, used in zip(shots, useful, strict=True) if used] or [shots[0]]


def _weights(shot: Shot, points: Floats, pixels: Floats) -> Floats:
    size = shot.lens.width, shot.lens.height
    inset = np.minimum(pixels, size - pixels) / (_FEATHER * min(size))
    feather = np.nan_to_num(inset.clip(0, 1).prod(axis=-1))
    return (feather * np.exp(-((slant(shot, points).clip(0, 2) / _SPREAD) ** 2))).astype(np.float32)


def _sight(shot: Shot, points: Floats, cell_m: float) -> _Sight:
    pixels = shot.pixels(points)
    weights = _weights(shot, points, pixels)
    weights[_hidden(pixels, points[..., 2] / cell_m, weights > 0)] *= 1e-3
    return _Sight(shot, np.nan_to_num(pixels, nan=-1).astype(np.float32), weights)


def _hidden(pixels: Floats, heights: Floats, shown: Mask) -> Mask:
    hidden = np.zeros(shown.shape, bool)
    if shown.any():
        columns, rows = (pixels[shown] / (1.5 * PIXELS_PER_CELL)).astype(int).T
        spot = (rows - rows.min()) * (columns.max() + 1) + columns
        tops = np.full(spot.max() + 1, -np.inf)
        np.maximum.at(tops, spot, heights[shown])
        hidden[shown] = heights[shown] < tops[spot] - _HIDDEN
    return hidden


def _tone(photo: Picture, pixels: Floats) -> Floats:
    size = np.array(photo.shape[1::-1])
    small = np.maximum(size // _TONE_PX, 1)
    blurred = cv2.resize(photo, small.tolist(), interpolation=cv2.INTER_AREA).astype(np.float32)
    blurred = np.asarray(cv2.GaussianBlur(blurred, (0, 0), 1), np.float32)
    return _sampled(blurred, (pixels * small / size).astype(np.float32), cv2.INTER_LINEAR)


def _sampled(photo: Picture | Floats, pixels: Floats, how: int) -> Floats:
    x, y = cv2.split(pixels - 0.5)
    return np.asarray(cv2.remap(photo, x, y, how, borderMode=cv2.BORDER_REPLICATE), np.float32)
