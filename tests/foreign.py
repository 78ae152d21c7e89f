"""Ears from a generator that shares no code and no shape family with the training simulator."""

from dataclasses import dataclass

import cv2
import numpy as np

from cropviewer.core.capture import DepthFrame, Intrinsics

CAMERA = Intrinsics(700, 700, 319.5, 239.5, 640, 480)


@dataclass(frozen=True)
class ForeignEar:
    length_m: float
    width_m: float
    center: tuple = (0, 0, 0.7)
    axis: tuple = (0, -1, 0)
    taper: float = 0.3
    bluntness: float = 6  # 2, with no taper, is an ellipsoid

    def radius(self, share):
        def shape(t):
            ends = np.sqrt(np.clip(1 - np.abs(2 * t - 1) ** self.bluntness, 0, None))
            return ends * (1 - self.taper * t)

        return shape(share) * self.width_m / 2 / shape(np.linspace(0, 1, 500)).max()

    @property
    def volume_m3(self):
        return np.pi * np.mean(self.radius(np.linspace(0, 1, 2000)) ** 2) * self.length_m

    def at(self, share):
        return np.array(self.center) + np.array(self.axis) * (share - 0.5) * self.length_m


def exact_depth(ear):
    """Walks each pixel's ray in steps of a millimetre until it is inside the ear."""
    spine = ear.at(np.linspace(0, 1, 200)[:, None])
    x, y = np.rint(spine[:, :2] / spine[:, 2:] * 700 + (CAMERA.cx, CAMERA.cy)).astype(int).T
    off_spine = np.ones((CAMERA.height, CAMERA.width), np.uint8)
    off_spine[y.clip(0, CAMERA.height - 1), x.clip(0, CAMERA.width - 1)] = 0
    apart_px = cv2.distanceTransform(off_spine, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    rows, columns = np.nonzero(apart_px < 0.7 * ear.width_m * 700 / spine[:, 2].min())
    rays = np.c_[(columns - CAMERA.cx) / 700, (rows - CAMERA.cy) / 700, np.ones(len(rows))]
    steps = np.arange(
        spine[:, 2].min() - ear.width_m / 2, spine[:, 2].max() + ear.width_m / 2, 1e-3
    )
    slopes, center = rays @ ear.axis, np.array(ear.center, float)
    aside = rays - np.outer(slopes, ear.axis)
    off = center - (center @ ear.axis) * np.array(ear.axis)
    # A ray's squared distance from the axis is a parabola in its depth.
    bend, tilt = (aside**2).sum(axis=1), -2 * aside @ off
    table = ear.radius(np.linspace(0, 1, 2001)) ** 2
    depth, walking = np.full(off_spine.shape, np.nan), np.ones(len(rows), bool)
    for step in steps:
        share = (step * slopes - center @ ear.axis) / ear.length_m + 0.5
        squared = table[(share.clip(0, 1) * 2000).astype(int)]
        inside = walking & ((bend * step + tilt) * step + off @ off < squared) & (squared > 0)
        depth[rows[inside], columns[inside]] = step
        walking &= ~inside
    return depth


def _blurred(values, sigma):
    side = 8 * sigma + 1
    return cv2.GaussianBlur(values, (side, side), sigma, borderType=cv2.BORDER_REFLECT)


def see(ear, rng, leaves=(), smear_px=5):
    """The depth frame and the mask. A leaf is a flat band between two shares of the length."""
    depth = exact_depth(ear)
    mask = np.isfinite(depth)
    depth[~mask] = ear.center[2] + rng.uniform(0.4, 1.0)
    y, x = np.ogrid[: CAMERA.height, : CAMERA.width]
    for shares in leaves:
        start, end = (CAMERA.project(ear.at(share)) for share in shares)
        way = end - start + rng.normal(0, 0.15, 2) * np.linalg.norm(end - start)
        along = x * way[0] + y * way[1]
        band = (along > start @ way) & (along < end @ way)
        nearest = min(ear.at(share)[2] for share in shares)
        depth[band], mask[band] = nearest - ear.width_m / 2 - rng.uniform(0.03, 0.12), False
    noise = _blurred(rng.normal(size=depth.shape), 3)
    noise /= noise.std()
    depth = (
        cv2.blur(depth, (smear_px, smear_px), borderType=cv2.BORDER_REFLECT)
        + noise * 0.002 * depth**2
    )
    depth[rng.random(depth.shape) < 0.05] = np.nan
    mask = _blurred(mask.astype(float), 1) + 0.1 * np.roll(noise, 50) > 0.5
    return DepthFrame(depth.astype(np.float32), CAMERA), mask


def random_case(rng, end_hidden):
    length = rng.uniform(0.11, 0.29)
    turn, pitch = rng.uniform(0, 2 * np.pi), rng.uniform(-0.6, 0.6)
    ear = ForeignEar(
        length,
        width_m=rng.uniform(0.036, 0.052) + 0.04 * length,
        center=(*rng.uniform(-0.04, 0.04, 2), rng.uniform(0.6, 1.3)),
        axis=(np.cos(turn) * np.cos(pitch), np.sin(turn) * np.cos(pitch), np.sin(pitch)),
        taper=rng.uniform(0.1, 0.5),
        bluntness=rng.uniform(3, 12),
    )
    breadth = rng.uniform(0.04, 0.09) / length
    if end_hidden:
        edge = min(rng.uniform(0.3, 0.9) * breadth, 0.5)
        leaf = (edge - breadth, edge) if rng.random() < 0.5 else (1 - edge, 1 - edge + breadth)
        return ear, [leaf]
    start = rng.uniform(0.15, 0.5)
    return ear, [(start, min(start + breadth, 0.85))] if rng.random() < 0.7 else []
