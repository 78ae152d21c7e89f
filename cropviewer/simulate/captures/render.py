"""A depth buffer for surfaces given as grids of points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.capture import Intrinsics

NOTHING = -1
_NEAREST_M = 0.05


@dataclass(frozen=True)
class Surface:
    points: Floats  # (rows, columns, 3), in the camera's frame
    tube: bool = False  # the last column joins the first
    colors: Floats | None = None  # (rows, columns, 3), from 0 to 1


@dataclass(frozen=True)
class Rendering:
    depth_m: Floats  # NaN where nothing was hit
    labels: Ints  # the index of the surface seen, or NOTHING
    colors: Floats  # (height, width, 3); no channels unless every surface has colours


def render(surfaces: Sequence[Surface], camera: Intrinsics) -> Rendering:
    shape = camera.height, camera.width
    painted = all(surface.colors is not None for surface in surfaces)
    nearness = np.zeros(shape, np.float32)
    labels = np.full(shape, NOTHING, np.int16)
    colors = np.zeros((*shape, 3 if painted else 0), np.float32)
    for label, surface in enumerate(surfaces):
        depth = np.where(surface.points[..., 2:] > _NEAREST_M, surface.points[..., 2:], np.nan)
        layers = [camera.project(surface.points), 1 / depth]
        if painted and surface.colors is not None:
            layers.append(surface.colors)
        corners = np.concatenate(layers, axis=-1)
        _draw_grid(corners, surface.tube, label, nearness, labels, colors)
    nearness[labels == NOTHING] = np.nan
    return Rendering(1 / nearness, labels, colors)


@njit(cache=True)
def _draw_grid(
    corners: Floats, tube: bool, label: int, nearness: Floats, labels: Ints, colors: Floats
) -> None:
    rows, columns, _ = corners.shape
    for row in range(rows - 1):
        for column in range(columns if tube else columns - 1):
            after = (column + 1) % columns
            a, b = corners[row, column], corners[row + 1, after]
            _draw_triangle(a, b, corners[row, after], label, nearness, labels, colors)
            _draw_triangle(a, b, corners[row + 1, column], label, nearness, labels, colors)


@njit(cache=True, inline="always")
def _draw_triangle(
    a: Floats, b: Floats, c: Floats, label: int, nearness: Floats, labels: Ints, colors: Floats
) -> None:
    """Each corner is x, y, 1 / depth, then its colour."""
    area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
    if abs(area) < 1e-12 or np.isnan(a[2] + b[2] + c[2]):
        return
    height, width = labels.shape
    left = max(int(np.ceil(min(a[0], b[0], c[0]))), 0)
    right = min(int(np.floor(max(a[0], b[0], c[0]))), width - 1)
    top = max(int(np.ceil(min(a[1], b[1], c[1]))), 0)
    bottom = min(int(np.floor(max(a[1], b[1], c[1]))), height - 1)
    bx, by = (c[1] - a[1]) / area, (a[0] - c[0]) / area
    cx, cy = (a[1] - b[1]) / area, (b[0] - a[0]) / area
    for y in range(top, bottom + 1):
        for x in range(left, right + 1):
            of_b = bx * (x - a[0]) + by * (y - a[1])
            of_c = cx * (x - a[0]) + cy * (y - a[1])
            of_a = 1 - of_b - of_c
            if min(of_a, of_b, of_c) < -1e-9:
                continue
            near = of_a * a[2] + of_b * b[2] + of_c * c[2]
            if near > nearness[y, x]:
                nearness[y, x] = near
                labels[y, x] = label
                for k in range(colors.shape[2]):
                    colors[y, x, k] = of_a * a[3 + k] + of_b * b[3 + k] + of_c * c[3 + k]
