"""Leaves, stems and backdrops, as grids of points."""

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.core.geometry import frame_along, unit

_FORWARD = np.array([0.0, 0.0, 1.0])


def blade(
    rng: Generator,
    middle: Floats,
    heading: Floats,
    length_m: float,
    width_m: float,
    grid: tuple[int, int] = (24, 5),
) -> Floats:
    """A curved, folded, twisted leaf through `middle`, roughly facing the camera."""
    along = np.linspace(-1, 1, grid[0])[:, None]
    across = np.linspace(-1, 1, grid[1])
    ripple = 1 + rng.uniform(0, 0.08) * np.sin(along * rng.uniform(8, 20) + across * 2)
    y = across * width_m / 2 * (1 - along**2) ** rng.uniform(0.3, 0.8) * ripple
    twist = rng.normal(0, 0.35) + rng.normal(0, 0.5) * along
    fold = rng.normal(0, 0.25) * np.abs(y)
    sag = rng.normal(0, 0.08, 2) * length_m * along[..., None] ** 2
    parts = along * length_m / 2, y * np.cos(twist) + sag[..., 0], y * np.sin(twist) + fold
    points = np.stack(np.broadcast_arrays(*parts), axis=-1)
    points[..., 2] += sag[..., 1] / 2
    return points @ frame_along(heading, _FORWARD).T + middle


def stem(start: Floats, end: Floats, radius_m: float, grid: tuple[int, int] = (6, 10)) -> Floats:
    turn = np.linspace(0, 2 * np.pi, grid[1], endpoint=False)
    ring = np.column_stack([np.sin(turn), np.cos(turn)]) * radius_m
    spine = np.linspace(start, end, grid[0])
    return spine[:, None] + ring @ frame_along(end - start, _FORWARD)[:, 1:].T


def plane(middle: Floats, normal: Floats, size_m: float, cells: int = 12) -> Floats:
    steps = np.linspace(-size_m / 2, size_m / 2, cells + 1)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1)
    return middle + offsets @ frame_along(unit(normal), np.array([0.0, 1.0, 0.0]))[:, 1:].T
