"""The ball or the rod that explains a mask, and how well it does.

It is plain geometry: a search judges hundreds of masks, and a completion model, which has seen
nothing but ears, makes a fair ear of any leaf.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.capture import DepthFrame
from cropviewer.core.region import Region
from cropviewer.ears.shapes import Shape
from cropviewer.ears.suggesting.ramps import ramp

_FEWEST_PIXELS, _FEWEST_DEPTHS = 80, 12
_MOST_DEPTHS, _EDGE_POINTS, _CIRCLES = 600, 96, 150
_LEAST_VISIBLE = 0.28
_EAR_WIDTH_M = 0.028, 0.036, 0.07, 0.09  # none, full, full, none; a stalk is thinner
_FAN = 0.2  # a short piece says only roughly which way its ear goes on
_MOST_RAGGED = 0.25
_ROUNDNESS = 0.8  # depth cameras flatten what is small and round


@dataclass(frozen=True)
class Solid:
    fit: float  # how much like the crop it is, from 0 to 1
    radius_m: float
    length_m: float
    # For pixels (n, 2): how far each is from its middle or its spine, in radii, and the depth of
    # its surface there. A rod goes on as far as the longest ear could.
    surface: Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class _Patch:
    pixels: Floats  # (n, 2), all of the mask
    edge: Floats  # (m, 2), evenly along its outline
    inner: Floats  # (k, 2), clear of the depth that is smeared across the outline
    depth_m: Floats  # (k,)
    pixel_m: float


def fit_solid(frame: DepthFrame, mask: Region, shape: Shape) -> Solid | None:
    """None if the mask is too large, too small or too far to be the crop."""
    if (patch := _patch(frame, mask, shape)) is None:
        return None
    return (_rod if shape.has_ends else _ball)(frame, mask, patch, shape)


def _patch(frame: DepthFrame, mask: Region, shape: Shape) -> _Patch | None:
    if mask.area < _FEWEST_PIXELS:
        return None
    box, corner = np.pad(mask.box_mask(), 1).astype(np.uint8), (mask.left - 1, mask.top - 1)
    inset = np.asarray(cv2.distanceTransform(box, cv2.DIST_L2, 3), np.float32)
    inner = np.argwhere(inset > min(0.4 * inset.max(), 9))[:, ::-1] + corner
    inner = inner[:: len(inner) // _MOST_DEPTHS + 1]
    depth_m = frame.depth_m[inner[:, 1], inner[:, 0]].astype(float)
    if np.isfinite(depth_m).sum() < _FEWEST_DEPTHS:
        return None
    distance_m = float(np.nanmedian(depth_m))
    pixel_m = distance_m / frame.intrinsics.fx
    span_m = max(mask.width, mask.height) * pixel_m
    own = np.abs(depth_m - distance_m) < 0.6 * span_m
    too_much = distance_m > 1.1 * shape.farthest_m or span_m > 1.15 * shape.length_m[1]
    if too_much or own.sum() < _FEWEST_DEPTHS or _is_ragged(box, mask.area):
        return None
    edge = np.concatenate(cv2.findContours(box, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
    edge = edge[:: len(edge) // _EDGE_POINTS + 1] + np.array(corner, float)
    pixels = np.argwhere(box)[:, ::-1] + np.array(corner, float)
    return _Patch(pixels, edge, inner[own].astype(float), depth_m[own], pixel_m)


def _is_ragged(box: Ints, area: int) -> bool:
    """Where SAM is in two minds, it answers with speckles."""
    side = int(0.04 * np.sqrt(area)) * 2 + 3
    padded, brush = np.pad(box, side), np.ones((side, side), np.uint8)
    most, least = (
        cv2.morphologyEx(padded, way, brush) for way in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
    )
    return int(np.count_nonzero(most != least)) > _MOST_RAGGED * area


def _ball(frame: DepthFrame, mask: Region, patch: _Patch, shape: Shape) -> Solid | None:
    least_px, most_px = np.divide(shape.length_m, 2 * patch.pixel_m)
    most_px = min(most_px, np.sqrt(mask.area / _LEAST_VISIBLE / np.pi))
    middle, radius_px, arc = _circle(patch.edge, least_px, most_px)
    if arc <= 0:
        return None
    radius_m = radius_px * patch.pixel_m
    offsets = (patch.inner - middle) / radius_px
    height_m = radius_m * _height(np.linalg.norm(offsets, axis=1))
    center_m = np.median(patch.depth_m + height_m)

    def surface(pixels: Floats) -> tuple[Floats, Floats]:
        out = np.linalg.norm(pixels - middle, axis=1) / radius_px
        return out, center_m - radius_m * _height(out)

    grid = np.mgrid[-1:1:21j, -1:1:21j].reshape(2, -1).T
    disc = middle + radius_px * grid[np.linalg.norm(grid, axis=1) < 0.9]
    gaps = _seen_through(frame, mask, disc, surface(disc)[1] + 0.7 * radius_m)
    curved = _curved(np.column_stack([np.ones(len(offsets)), offsets]), patch.depth_m, height_m)
    fit = 0.35 * ramp(arc, 0.3, 0.75) + 0.4 * curved + 0.25 * ramp(gaps, 0.25, 0.02)
    return Solid(float(fit), radius_m, 2 * radius_m, surface)


def _circle(edge: Floats, least_px: float, most_px: float) -> tuple[Floats, float, float]:
    """The circle around the mask that most of its outline follows, and the share followed."""
    origin = edge.mean(axis=0)
    edge = edge - origin
    triples = edge[np.random.default_rng(0).integers(len(edge), size=(_CIRCLES, 3))]
    terms = np.concatenate([2 * triples, np.ones((_CIRCLES, 3, 1))], axis=2)
    middles = (np.linalg.pinv(terms) @ (triples**2).sum(axis=2, keepdims=True))[:, :2, 0]
    radii = np.linalg.norm(triples[:, 0] - middles, axis=1) + 0.5
    beyond = np.linalg.norm(edge - middles[:, None], axis=2) + 0.5 - radii[:, None]
    misses = beyond / np.maximum(0.08 * radii[:, None], 1.2)
    spacing = np.median(np.linalg.norm(np.diff(edge, axis=0), axis=1))
    votes = np.maximum(1 - misses**2 / 2, 0) - 2 * (misses > 2)
    arcs = votes.sum(axis=1) * spacing / (2 * np.pi * radii)
    arcs *= (least_px < radii) & (radii < most_px)
    # A small circle fits into any corner, so it needs more of an arc.
    best = (arcs * np.sqrt(np.minimum(radii, 0.6 * np.ptp(edge, axis=0).max()))).argmax()
    return origin + middles[best], float(radii[best]), float(arcs[best])


def _rod(frame: DepthFrame, mask: Region, patch: _Patch, shape: Shape) -> Solid | None:
    middle = patch.pixels.mean(axis=0)
    axes = np.linalg.eigh(np.cov(patch.pixels.T))[1][:, ::-1]
    along, across = ((patch.pixels - middle) @ axes).T
    counts, cuts = np.histogram(along, 24)
    radius_px = float(np.quantile(counts[counts > 0], 0.8) / (cuts[1] - cuts[0]) / 2)
    radius_m = radius_px * patch.pixel_m
    sized = np.interp(2 * radius_m, _EAR_WIDTH_M, (0, 1, 1, 0))
    if not sized:
        return None
    spine, ends = np.polyfit(along, across, 2), cuts[[0, -1]]

    def placed(pixels: Floats) -> tuple[Floats, Floats]:
        on, off = ((pixels - middle) @ axes).T
        return on, (off - np.polyval(spine, on.clip(*ends))) / radius_px

    on, off = placed(patch.inner)
    height_m, ones = radius_m * _height(off), np.ones(len(on))
    (center_m, lean), _ = _robust_fit(np.column_stack([ones, on]), patch.depth_m + height_m)
    length_m = float(np.ptp(ends) * np.hypot(patch.pixel_m, lean))
    spare_px = (1.15 * shape.length_m[1] / length_m - 1) * np.ptp(ends)
    if spare_px < 0:
        return None

    def surface(pixels: Floats) -> tuple[Floats, Floats]:
        on, off = placed(pixels)
        beyond = np.abs(on - on.clip(*ends))
        leeway = 1 + _FAN * beyond / radius_px
        out = np.where(beyond < spare_px, np.abs(off) / leeway, np.inf)
        return out, center_m + lean * on - radius_m * _height(off)

    line = middle + np.column_stack([cuts, np.polyval(spine, cuts)])[1:-1] @ axes.T
    gaps = _seen_through(frame, mask, line, surface(line)[1] + radius_m)
    curved = _curved(np.column_stack([ones, on, on**2, off]), patch.depth_m, height_m)
    straight = ramp(abs(spine[0]) * np.ptp(ends) / 4, 0.25, 0.1)
    # A stub may be a piece of an ear, but the whole is better.
    whole = np.interp(length_m / (2 * radius_m), (1.5, 3), (0.7, 1))
    fit = sized * curved * straight * whole * ramp(gaps, 0.1, 0)
    return Solid(float(fit), radius_m, length_m, surface)


def _height(out: Floats) -> Floats:
    return np.sqrt(np.maximum(1 - out**2, 0.05))


def _curved(flat_terms: Floats, depth_m: Floats, height_m: Floats) -> float:
    """How much better the solid explains the depth than a flat blade does."""
    _, as_blade = _robust_fit(flat_terms, depth_m)
    _, as_solid = _robust_fit(flat_terms, depth_m + _ROUNDNESS * height_m)
    return float(ramp(as_solid / (as_blade + 1e-5), 1.1, 0.65))


def _robust_fit(terms: Floats, depth_m: Floats) -> tuple[Floats, float]:
    """The terms' coefficients, and the mean miss. Stray depths count for little in either."""
    weights: Floats = np.ones(len(depth_m))
    for _ in range(4):
        fit = np.linalg.lstsq(terms * weights[:, None], depth_m * weights)[0]
        misses = np.abs(terms @ fit - depth_m)
        weights = 1 / np.hypot(1, misses / (2 * np.median(misses) + 1e-4))
    return fit, float(np.minimum(misses, 0.01).mean())


def _seen_through(frame: DepthFrame, mask: Region, pixels: Floats, limit_m: Floats) -> float:
    """The share of the solid's pixels that show something behind it, which they never could."""
    height, width = frame.depth_m.shape
    x, y = np.rint(pixels).astype(int).clip(0, (width - 1, height - 1)).T
    depth_m = frame.depth_m[y, x]
    behind = np.where(np.isnan(depth_m), 0.4, depth_m > limit_m)
    return float((behind * ~mask.full_mask(height, width)[y, x]).mean())
