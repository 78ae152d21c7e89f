"""The shapes of blades and stalks, many at a time, as sheets (count, rows, columns, 3)."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats

OUTLINE_SHARE = 0.75  # of length times width


@dataclass(frozen=True)
class Blades:
    """Each field has a value for each blade. Angles are in radians."""

    length_m: Floats
    width_m: Floats
    azimuth: Floats
    angle: Floats  # from the vertical, at the collar
    bend: Floats  # gained by the tip
    break_at: Floats
    twist: Floats
    fold: Floats
    wave: Floats

    def sheets(self, rng: Generator, stations: int = 13) -> Floats:
        """Edge, midrib and edge at each station, from a collar at the origin."""
        length, width, azimuth, angle, bend, break_at, twist, fold, wave = (
            np.asarray(values, np.float32)[:, None] for values in vars(self).values()
        )
        along = np.linspace(0, 1, stations, dtype=np.float32)
        sharp = np.tanh((along - break_at) * 5)
        sharp = (sharp - sharp[:, :1]) / (sharp[:, -1:] - sharp[:, :1])
        tilt = np.minimum(angle + bend * (0.4 * along + 0.6 * sharp), np.float32(3.0))
        heading = azimuth + 0.25 * twist * along**2  # a leaf that twists also swerves
        east, north, sine, cosine = np.cos(heading), np.sin(heading), np.sin(tilt), np.cos(tilt)
        forward = np.stack([sine * east, sine * north, cosine], axis=-1)
        level = np.stack([-north, east, np.zeros_like(east)], axis=-1)
        upper = np.stack([-cosine * east, -cosine * north, sine], axis=-1)
        midrib = (forward.cumsum(axis=1) - (forward + forward[:, :1]) / 2) * length[..., None]
        midrib /= stations - 1
        # Prévot's outline, which is widest a third of the way along.
        half = width / 2 * np.maximum(0.733 + 1.567 * along - 2.3 * along**2, 0.02)
        edges = []
        for side in (-1, 1):
            pitch, phase = rng.uniform((12, 0), (30, 7), (len(length), 2)).astype(np.float32).T
            ripple = wave * np.sin(pitch[:, None] * along + phase[:, None])
            roll = fold * (1 - 0.6 * along) + ripple + side * twist * along
            across = (side * np.cos(roll))[..., None] * level + np.sin(roll)[..., None] * upper
            edges.append(midrib + half[..., None] * across)
        return np.stack([edges[0], midrib, edges[1]], axis=2)


def tubes(bases: Floats, tips: Floats, radii_m: Floats, sides: int = 6) -> Floats:
    """Straight tubes with radii (count, rings) at even steps from base to tip."""
    axes = tips - bases
    first = np.cross(axes, (0.6, 0.8, 0.013))
    second = np.cross(axes, first)
    first, second = (
        (v / np.linalg.norm(v, axis=1, keepdims=True))[:, None, None] for v in (first, second)
    )
    turn = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    centers = bases[:, None] + np.linspace(0, 1, radii_m.shape[1])[:, None] * axes[:, None]
    rim = np.cos(turn) * first + np.sin(turn) * second
    return centers[:, :, None] + radii_m[..., None, None] * rim


def pointing(azimuth: Floats, from_vertical: Floats) -> Floats:
    level = np.sin(from_vertical)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.cos(from_vertical)], -1)
