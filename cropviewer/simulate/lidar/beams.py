"""A diverging pulse as a bundle of rays, and the returns that their hits make."""

import math

import numpy as np
from numba import njit

from cropviewer.core.arrays import Floats, Ints

_RING = 0.75  # of the beam's radius, at which its Gaussian has fallen to 1/e
_TURNS = np.arange(6) * np.pi / 3
OFFSETS = np.vstack([[0, 0], _RING * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])])
WEIGHTS = np.exp(-(OFFSETS**2).sum(axis=1)) / np.exp(-(OFFSETS**2).sum(axis=1)).sum()


@njit(cache=True, nogil=True)
def spread(rays: Floats, flown_m: Floats, offsets_rad: Floats) -> Floats:
    """Rays (pulses, 6) as bundles (pulses, offsets, 6), which meet at the scanner."""
    bundles = np.empty((len(rays), len(offsets_rad), 6), np.float32)
    for pulse in range(len(rays)):
        x, y, z = rays[pulse, 3], rays[pulse, 4], rays[pulse, 5]
        level = math.hypot(x, y)
        east, north = (x / level, y / level) if level > 1e-6 else (1.0, 0.0)
        for ray in range(len(offsets_rad)):
            aside, up = offsets_rad[ray, 0], offsets_rad[ray, 1]
            turn = -aside * north - up * z * east, aside * east - up * z * north, up * level
            for axis in range(3):
                bundles[pulse, ray, axis] = rays[pulse, axis] + flown_m[pulse] * turn[axis]
                bundles[pulse, ray, 3 + axis] = rays[pulse, 3 + axis] + turn[axis]
    return bundles


@njit(cache=True, nogil=True)
def echoes(
    rays: Floats,
    hits: tuple[Floats, Floats, Ints],
    reflectances: Floats,
    weights: Floats,
    receiver: tuple[int, float, float, float],
    noise_m: Floats,
) -> tuple[Floats, Ints]:
    """Each return's x, y, z and intensity, and its pulse, number, pulse's count and triangle.

    `hits` are the ranges, normals and triangles of (pulses, rays). `receiver` is the most returns,
    their separation, their threshold and the longest range. Hits within the separation of a nearer
    one merge with it, into a point on the beam's axis that may lie on neither surface.
    """
    (ranges, normals, triangles), (most, separation_m, threshold, longest_m) = hits, receiver
    values = np.empty((len(rays) * min(most, len(weights)), 4), np.float32)
    labels = np.empty((len(values), 4), np.int32)
    count = 0
    for pulse in range(len(rays)):
        first, passed_m = count, -1.0
        while count - first < most:
            nearest_m = np.inf
            for ray in range(len(weights)):
                if passed_m < ranges[pulse, ray] < nearest_m:
                    nearest_m = ranges[pulse, ray]
            if nearest_m >= longest_m:
                break
            passed_m = nearest_m + separation_m
            energy, moment, strongest, triangle = 0.0, 0.0, -1.0, 0
            for ray in range(len(weights)):
                if nearest_m <= ranges[pulse, ray] <= passed_m:
                    facing = 0.0
                    for axis in range(3):
                        facing += normals[pulse, ray, axis] * rays[pulse, 3 + axis]
                    sent = weights[ray] * reflectances[triangles[pulse, ray]] * (abs(facing) + 1e-6)
                    energy, moment = energy + sent, moment + sent * ranges[pulse, ray]
                    if sent > strongest:
                        strongest, triangle = sent, triangles[pulse, ray]
            if energy >= threshold:
                range_m = moment / energy + noise_m[count % len(noise_m)]
                for axis in range(3):
                    values[count, axis] = rays[pulse, axis] + range_m * rays[pulse, 3 + axis]
                values[count, 3] = energy
                labels[count, 0], labels[count, 1] = pulse, count - first + 1
                labels[count, 3] = triangle
                count += 1
        labels[first:count, 2] = count - first
    return values[:count], labels[:count]
