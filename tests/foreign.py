"""Ears from a generator that shares no code and no shape family with the training simulator."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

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
    rows, columns = np.indices((CAMERA.height, CAMERA.width))
    rays = np.dstack([(columns - CAMERA.cx) / 700, (rows - CAMERA.cy) / 700, np.ones(rows.shape)])
    spine = np.array([ear.at(share) for share in np.linspace(0, 1, 200)])
    x, y = np.rint(spine[:, :2] / spine[:, 2:] * 700 + (CAMERA.cx, CAMERA.cy)).astype(int).T
    off_spine = np.ones(rows.shape, bool)
    off_spine[y.clip(0, CAMERA.height - 1), x.clip(0, CAMERA.width - 1)] = False
    near = ndimage.distance_transform_edt(off_spine) < 0.7 * ear.width_m * 700 / spine[:, 2].min()
    steps = np.arange(
        spine[:, 2].min() - ear.width_m / 2, spine[:, 2].max() + ear.width_m / 2, 1e-3
    )
    offsets = (rays[near][:, None] * steps[:, None] - ear.center).astype(np.float32)
    along = offsets @ np.float32(ear.axis)
    table = ear.radius(np.linspace(0, 1, 2001)).astype(np.float32) ** 2
    squared = table[((along / ear.length_m + 0.5).clip(0, 1) * 2000).astype(int)]
    inside = (np.einsum("ijk,ijk->ij", offsets, offsets) - along**2 < squared) & (squared > 0)
    depth = np.full(rows.shape, np.nan)
    depth[near] = np.where(inside.any(axis=1), steps[inside.argmax(axis=1)], np.nan)
    return depth


def see(ear, rng, leaves=(), smear_px=5):
    """The depth frame and the mask. A leaf is a flat band between two shares of the length."""
    depth = exact_depth(ear)
    mask = np.isfinite(depth)
    depth[~mask] = ear.center[2] + rng.uniform(0.4, 1.0)
    pixels = np.dstack(np.indices(depth.shape)[::-1])
    for shares in leaves:
        start, end = (CAMERA.project(ear.at(share)) for share in shares)
        way = end - start + rng.normal(0, 0.15, 2) * np.linalg.norm(end - start)
        band = ((pixels - start) @ way > 0) & ((pixels - end) @ way < 0)
        nearest = min(ear.at(share)[2] for share in shares)
        depth[band], mask[band] = nearest - ear.width_m / 2 - rng.uniform(0.03, 0.12), False
    noise = ndimage.gaussian_filter(rng.normal(size=depth.shape), 3)
    depth = ndimage.uniform_filter(depth, smear_px) + noise / noise.std() * 0.002 * depth**2
    depth[rng.random(depth.shape) < 0.05] = np.nan
    mask = (
        ndimage.gaussian_filter(mask.astype(float), 1) + 0.1 * np.roll(noise / noise.std(), 50)
        > 0.5
    )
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
