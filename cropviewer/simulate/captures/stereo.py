"""What a depth camera and a segmenter make of a perfect rendering."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Mask

_FAR_M = 6.0


@dataclass(frozen=True)
class StereoCamera:
    baseline_m: float = 0.12
    noise_px: float = 0.1  # of disparity
    grain_px: float = 4.0  # the distance over which the noise is correlated
    smear_px: float = 1.5  # depth is blurred across outlines
    fatten_px: int = 0  # near things spread over far ones
    flying_px: int = 0  # beside an outline, depth lands anywhere between the two sides
    blind_px: int = 0  # beside an outline, there is no depth
    shadows: bool = True  # what the second lens cannot see has no depth
    holes: float = 0.03  # the share of pixels lost in patches
    shift_px: tuple[int, int] = (0, 0)  # depth is out of register with colour


def random_camera(rng: Generator) -> StereoCamera:
    def sometimes(chance: float, most: int) -> int:
        return int(rng.integers(1, most + 1)) if rng.random() < chance else 0

    shift = np.rint(rng.normal(0, 1.8, 2) * (rng.random() < 0.3))
    return StereoCamera(
        baseline_m=rng.uniform(0.06, 0.13),
        noise_px=float(np.exp(rng.uniform(np.log(0.02), np.log(0.3)))),
        grain_px=rng.uniform(1.5, 12),
        smear_px=rng.uniform(0.4, 2.8) * (rng.random() < 0.75),
        fatten_px=sometimes(0.25, 3),
        flying_px=sometimes(0.3, 4),
        blind_px=sometimes(0.2, 4),
        shadows=bool(rng.random() < 0.5),
        holes=rng.uniform(0, 0.6) ** 2,
        shift_px=(int(shift[0]), int(shift[1])),
    )


def sense_depth(depth_m: Floats, fx: float, camera: StereoCamera, rng: Generator) -> Floats:
    """Noisy, smeared and holed depth, in whole millimetres."""
    empty = np.isnan(depth_m)
    scale = np.float32(fx * camera.baseline_m)
    true = scale / np.where(empty, np.float32(_FAR_M), depth_m)
    seen: Any = cv2.dilate(true, _square(camera.fatten_px))
    if camera.flying_px:
        near, far, outline = _sides(true, camera.flying_px)
        mix = rng.random(int(outline.sum()), np.float32)
        seen[outline] = far[outline] + mix * (near[outline] - far[outline])
    if camera.smear_px:
        seen = cv2.GaussianBlur(seen, (0, 0), camera.smear_px)
    seen += camera.noise_px * (smooth_noise(rng, true.shape, camera.grain_px))
    seen += camera.noise_px * 0.3 * rng.standard_normal(true.shape, np.float32)

    patches = smooth_noise(rng, true.shape, rng.uniform(2, 14))
    lost = empty | (seen < scale / _FAR_M)
    lost |= patches < np.quantile(patches[::7, ::7], camera.holes)
    if camera.blind_px:
        lost |= _sides(true, camera.blind_px)[2]
    if camera.shadows:
        lost |= _shadowed(true)
    sensed = np.rint(1000 * scale / np.where(lost, np.float32(np.nan), seen)) / 1000
    return np.roll(sensed, camera.shift_px, axis=(0, 1))


def imperfect_mask(mask: Mask, rng: Generator) -> Mask:
    """The mask with rounded corners, a wandering outline, and a little too much or too little."""
    coarseness = rng.uniform(1.5, 2.8) if rng.random() < 0.2 else rng.uniform(0.5, 1.2)
    blur_px = 1.3 * coarseness
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), blur_px)
    wander = smooth_noise(rng, mask.shape, rng.uniform(5, 20))
    offset_px = coarseness * (0.45 * wander + rng.normal(0, 0.35))
    # Across a blurred edge the value changes by 0.4 / blur_px for each pixel.
    return soft > np.clip(0.5 + 0.4 * offset_px / blur_px, 0.06, 0.94)


def smooth_noise(rng: Generator, shape: tuple[int, ...], grain_px: float) -> Floats:
    """Noise of about unit deviation, correlated over `grain_px`."""
    coarse = rng.standard_normal([int(side / grain_px) + 2 for side in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _square(reach_px: int) -> Floats:
    return np.ones((2 * reach_px + 1, 2 * reach_px + 1), np.float32)


def _sides(disparity: Floats, reach_px: int) -> tuple[Floats, Floats, Mask]:
    """The nearest and farthest disparity around each pixel, and where they differ by a step."""
    near = np.asarray(cv2.dilate(disparity, _square(reach_px)), np.float32)
    far = np.asarray(cv2.erode(disparity, _square(reach_px)), np.float32)
    return near, far, near > far * 1.04


def _shadowed(disparity: Floats) -> Mask:
    landing = np.arange(disparity.shape[1], dtype=np.float32) - disparity
    leftmost_after = np.minimum.accumulate(landing[:, ::-1], axis=1)[:, ::-1]
    return landing > leftmost_after + 1.5
