"""Tie points from a few pairs of photos: where cameras and photos, alone, put the ground."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.shots import Shot

_FEATURES = 1500
_DISTINCT = 0.7  # Lowe's ratio
_ALIKE = 0.9  # the cosine between two cameras' axes
_SHORTEST_BASE_M = 0.5
_MOST_MISS_PX = 3.0
_LEAST_ANGLE = np.radians(1.5)


@dataclass(frozen=True)
class Ties:
    matches: int  # between the photos, whether or not the cameras agree
    points: Floats  # (n, 3), of those whose rays meet


def find_ties(
    chosen: Sequence[Shot], shots: Sequence[Shot], read: Callable[[Shot], Picture]
) -> Ties:
    """Between each chosen shot and its neighbour. `read` may give pictures of any size."""
    sift, matcher = cv2.SIFT.create(_FEATURES, contrastThreshold=0.02), cv2.BFMatcher()

    @cache
    def features(shot: Shot) -> tuple[Floats, Floats, float]:
        """Their rays and descriptors, and a pixel's angle."""
        picture = read(shot)
        lens = shot.lens.resized(picture.shape[1], picture.shape[0])
        spots, looks = sift.detectAndCompute(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), None)
        pixels = np.array([spot.pt for spot in spots]).reshape(-1, 2) + 0.5
        rays = lens.rays(pixels) @ np.array(shot.rotation)
        return rays / np.linalg.norm(rays, axis=1, keepdims=True), np.asarray(looks), 1 / lens.fx

    points: list[Floats] = [np.empty((0, 3))]
    matches = 0
    for one in chosen:
        if (other := _neighbour(one, shots)) is None:
            continue
        (ours, our_looks, pixel), (theirs, their_looks, _) = features(one), features(other)
        if min(len(ours), len(theirs)) < 2:
            continue
        nearest = matcher.knnMatch(our_looks, their_looks, 2)
        good = [best for best, second in nearest if best.distance < _DISTINCT * second.distance]
        rays = ours[[m.queryIdx for m in good]], theirs[[m.trainIdx for m in good]]
        matches += len(good)
        points.append(_meeting(np.array(one.center), np.array(other.center), *rays, pixel))
    return Ties(matches, np.concatenate(points))


def _neighbour(one: Shot, shots: Sequence[Shot]) -> Shot | None:
    apart = np.linalg.norm(np.array([shot.center for shot in shots]) - one.center, axis=1)
    alike = np.array([shot.rotation[2] for shot in shots]) @ one.rotation[2] > _ALIKE
    apart[~alike | (apart < _SHORTEST_BASE_M)] = np.inf
    return shots[int(apart.argmin())] if np.isfinite(apart.min()) else None


def _meeting(one: Floats, other: Floats, ours: Floats, theirs: Floats, pixel: float) -> Floats:
    """Where unit rays (n, 3) from two centres pass within a few pixels of each other."""
    normals, base = np.cross(ours, theirs), other - one
    sines = np.maximum(np.linalg.norm(normals, axis=1), 1e-9)
    ranges = (np.cross(base, theirs) * normals).sum(axis=1) / sines**2
    misses = np.abs(normals @ base) / sines
    met = (sines > _LEAST_ANGLE) & (misses < _MOST_MISS_PX * pixel * ranges)
    points: Floats = one + ours[met] * ranges[met, None]
    return points
