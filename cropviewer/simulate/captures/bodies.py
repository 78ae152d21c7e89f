"""Closed ears and round fruit of widely varied shape."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.core.geometry import sphere_rings, spread_directions


@dataclass(frozen=True)
class Body:
    """A closed shape and its true sizes. It is made along +x, base first, around the origin."""

    rings: Floats  # (rings, sectors, 3), ordered as `sphere_rings` orders them
    length_m: float
    width_m: float
    volume_m3: float
    center: Floats  # of its box
    axis: Floats  # from base to tip

    def placed(self, rotation: Floats, center: Floats) -> "Body":
        rings = (self.rings - self.center) @ rotation.T + center
        return replace(self, rings=rings, center=center, axis=rotation @ self.axis)


def random_ear(rng: Generator, in_husk: bool, rings: int = 72, sectors: int = 36) -> Body:
    length = rng.uniform(0.1, 0.3)
    typical_width = (0.036 if in_husk else 0.030) + 0.085 * length
    width = np.clip(typical_width * np.exp(rng.normal(0, 0.17)), length / 8, length / 2)
    sphere = sphere_rings(rings, sectors)
    along = (sphere[:, 0, 0] / sphere[-1, 0, 0] + 1) / 2
    profile = _spindle if rng.random() < 0.3 else _capped_cone
    radius = profile(rng, along, width / length, in_husk) * (1 + _wobble(rng, along, 0.012))
    radius[[0, -1]] = 0
    turn = np.arctan2(sphere[0, :, 1], sphere[0, :, 2])
    radii = radius[:, None] * _cross_sections(rng, along, turn, in_husk)
    radii *= width / (radii + np.roll(radii, sectors // 2, axis=1)).max()

    bow, heading = _bow(rng, along), rng.uniform(0, 2 * np.pi)
    toward = np.array([0, np.sin(heading), np.cos(heading)])
    slope = np.arctan(np.gradient(bow, along))[:, None]
    inward = radii * np.cos(turn - heading)
    x = (along[:, None] * length - inward * np.sin(slope))[..., None] * np.eye(3)[0]
    y = (bow[:, None] * length + inward * np.cos(slope))[..., None] * toward
    z = (radii * np.sin(turn - heading))[..., None] * np.cross(toward, np.eye(3)[0])
    points = x + y + z

    # Pappus: the volume of a bent tube is its sections' areas summed along its spine.
    spine = np.concatenate([[0], np.cumsum(np.hypot(np.diff(along), np.diff(bow)))]) * length
    volume = np.trapezoid(np.pi * (radii**2).mean(axis=1), spine)
    extent = np.ptp(points[..., 0])
    return Body(points, float(extent), float(width), float(volume), _middle(points), np.eye(3)[0])


def random_fruit(rng: Generator, rings: int = 48, sectors: int = 48) -> Body:
    """From a flat ribbed tomato through an apple with its hollows to a lemon."""
    sphere = sphere_rings(rings, sectors)
    pole, turn = sphere[..., 0], np.arctan2(sphere[..., 1], sphere[..., 2])
    girth = 1 - pole**2
    irregular = rng.choice([0.0, 0.5, 1.0], p=[0.1, 0.45, 0.45])
    radii = np.exp(irregular * np.clip(rng.normal(-0.02, 0.15), -0.35, 0.35) * pole**2)
    relief = rng.uniform(0, 0.3) * pole**2 * girth  # shoulders
    relief += rng.normal(0, 0.15) * pole * girth  # one end narrower
    relief += rng.uniform(0, 0.03) * girth * np.cos(2 * turn + rng.uniform(0, 7))
    relief += rng.uniform(0, 0.02) * girth * np.cos(rng.integers(3, 9) * turn)
    for end in (-1, 1):  # a hollow, or a lemon's nipple
        relief += rng.uniform(-0.25, 0.06) * np.exp((end * pole - 1) / rng.uniform(0.02, 0.07))
    radii *= (1 + irregular * relief) * np.exp(rng.uniform(np.log(0.0125), np.log(0.075)))
    points = sphere * radii[..., None]
    calipers = np.ptp(points.reshape(-1, 3) @ spread_directions(150).T, axis=0)
    volume = 4 / 3 * np.pi * np.average(radii**3, weights=np.sqrt(girth))
    sizes = float(calipers.max()), float(calipers.min()), float(volume)
    return Body(points, *sizes, _middle(points), np.eye(3)[0])


def _middle(points: Floats) -> Floats:
    return (points.min(axis=(0, 1)) + points.max(axis=(0, 1))) / 2


def _capped_cone(rng: Generator, along: Floats, stoutness: float, in_husk: bool) -> Floats:
    widest = rng.uniform(0.1, 0.5) if in_husk else rng.uniform(0.0, 0.45)
    to_tip = np.clip((along - widest) / (1 - widest), 0, 1)
    to_base = np.clip((widest - along) / max(widest, 1e-3), 0, 1)
    radius = 1 - rng.uniform(0.05, 0.75 if in_husk else 0.55) * to_tip ** rng.uniform(1, 3.5)
    radius *= 1 - rng.uniform(0, 0.45 if in_husk else 0.15) * min(4 * widest, 1) * to_base**2
    for distance, longest in ((along, 0.8), (1 - along, 1.6 if in_husk else 1.0)):
        cap = min(stoutness * longest * rng.uniform(0.08, 1), 0.45)
        squareness = rng.uniform(1.5, 3)
        radius *= (1 - np.clip(1 - distance / cap, 0, 1) ** squareness) ** (1 / squareness)
    return radius


def _spindle(rng: Generator, along: Floats, stoutness: float, in_husk: bool) -> Floats:
    skewed = along ** rng.uniform(0.6, 1.0)
    fullness = rng.uniform(0.25, 0.75) if in_husk else rng.uniform(0.12, 0.5)
    return (4 * skewed * (1 - skewed)) ** fullness * (1 - rng.uniform(0, 0.3) * along)


def _wobble(rng: Generator, along: Floats, size: float) -> Floats:
    waves = np.sin(along[:, None] * rng.uniform(4, 16, 3) + rng.uniform(0, 7, 3))
    return waves @ rng.normal(0, size, 3)


def _cross_sections(rng: Generator, along: Floats, turn: Floats, in_husk: bool) -> Floats:
    """Each section's radius (rings, sectors) as a multiple of a circle's."""
    twisted = turn + rng.normal(0, 0.5) * along[:, None] + rng.uniform(0, 7)
    oval = abs(rng.normal(0, 0.018)) * np.cos(2 * twisted)
    ribs = rng.integers(3, 8) if in_husk else 2 * rng.integers(5, 9)
    return 1 + oval + rng.uniform(0, 0.015) * np.cos(ribs * twisted)


def _bow(rng: Generator, along: Floats) -> Floats:
    """The spine's distance from the line between base and tip, as a share of the length."""
    depth = rng.uniform(0.04, 0.2) if rng.random() < 0.18 else abs(rng.normal(0, 0.025))
    return depth * 4 * along * (1 - along) * (1 + rng.uniform(-0.8, 0.8) * (along - 0.5))
