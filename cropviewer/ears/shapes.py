"""What length, width and axis mean for each kind of crop, given a closed surface of rings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import resample
from scipy.spatial.distance import pdist

from cropviewer.core.arrays import Floats
from cropviewer.core.geometry import spread_directions


@dataclass(frozen=True)
class Size:
    length_m: float
    width_m: float
    axis: Floats


@dataclass(frozen=True)
class Shape:
    size: Callable[[Floats, Floats], Size]
    has_ends: bool  # a base and a tip, which the network finds
    farthest_m: float  # that the model was trained on
    length_m: tuple[float, float]  # likewise


def size_along(rings: Floats, axis: Floats) -> Size:
    """The extent along the axis, and the greatest diameter of a ring."""
    width = max(pdist(ring).max() for ring in rings)
    return Size(float(np.ptp(rings @ axis)), float(width), axis)


def size_by_calipers(rings: Floats, axis: Floats) -> Size:
    """The largest and smallest diameters, and the direction of the largest, upward in the photo."""
    directions = spread_directions(400)
    diameters = np.ptp(rings.reshape(-1, 3) @ directions.T, axis=0)
    longest = directions[diameters.argmax()]
    return Size(
        float(diameters.max()), float(diameters.min()), longest * np.copysign(1, -longest[1])
    )


def rounded(rings: Floats, sectors: int = 48) -> Floats:
    """The rings with more points each. Interpolating by waves keeps a circle a circle."""
    return np.asarray(resample(rings, max(sectors, rings.shape[1]), axis=1))


def closed(rings: Floats) -> Floats:
    """The rings, with one more at each end that has shrunk to a point."""
    caps = np.broadcast_to(rings.mean(axis=1, keepdims=True), rings.shape)
    return np.concatenate([caps[:1], rings, caps[-1:]])


def volume_m3(rings: Floats) -> float:
    """The volume inside closed rings, by the divergence theorem."""
    a = rings - rings.mean(axis=(0, 1))
    b = np.roll(a, 1, axis=1)
    six_times = np.cross(a[:-1], b[:-1]) * b[1:] + np.cross(a[:-1], b[1:]) * a[1:]
    return abs(float(six_times.sum())) / 6


SHAPES = {
    "maize": Shape(size_along, has_ends=True, farthest_m=1.5, length_m=(0.1, 0.3)),
    "round": Shape(size_by_calipers, has_ends=False, farthest_m=2.0, length_m=(0.025, 0.15)),
}
