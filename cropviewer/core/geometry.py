"""Vector arithmetic that both the simulator and the measurements use."""

import numpy as np

from cropviewer.core.arrays import Floats


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def frame_along(axis: Floats, away: Floats) -> Floats:
    """A rotation (3, 3) whose first column is `axis` and whose third is closest to `away`."""
    x = axis / np.sqrt(axis @ axis)
    z = away - x * (away @ x)
    if z @ z < 1e-18:
        return frame_along(axis, np.eye(3)[np.argmin(np.abs(x))])
    z = z / np.sqrt(z @ z)
    y = z[1] * x[2] - z[2] * x[1], z[2] * x[0] - z[0] * x[2], z[0] * x[1] - z[1] * x[0]
    return np.array([x, y, z]).T


def spread_directions(count: int) -> Floats:
    """Directions (count, 3) that cover half a sphere evenly."""
    rank = np.arange(count)
    z = (rank + 0.5) / count
    turn = rank * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])


def sphere_rings(rings: int, sectors: int) -> Floats:
    """The unit sphere as rings (rings, sectors, 3) from -x to +x, each starting at +z.

    Points sit in the middle of their cells, so reversing either index mirrors the sphere.
    """
    polar = (np.arange(rings)[:, None] + 0.5) * np.pi / rings
    turn = (np.arange(sectors) + 0.5) * 2 * np.pi / sectors
    parts = -np.cos(polar), np.sin(polar) * np.sin(turn), np.sin(polar) * np.cos(turn)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)
