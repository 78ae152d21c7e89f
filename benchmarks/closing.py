"""How near closed shapes come to simulated ones of known size: python -m benchmarks.closing"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import unit
from cropviewer.ears.closing import close_scan, close_view
from cropviewer.ears.shapes import SHAPES
from cropviewer.simulate.captures.bodies import Body
from cropviewer.simulate.captures.views import CROPS, random_view

CASES, POINTS, NOISE_M = 40, 8000, 0.0004


def viewed(rng: Generator, shape: str, body: Body) -> Body:
    crop = replace(CROPS[shape], most_leaves=0)
    while (view := random_view(rng, crop, body)).hidden_fraction > 0.03 or view.end_hidden:
        pass
    return close_view(view.frame, view.mask, SHAPES[shape])


def scanned(least_facing: float) -> Callable[[Generator, str, Body], Body]:
    def close(rng: Generator, shape: str, body: Body) -> Body:
        points, normals = surface(rng, body.rings)
        points = points[normals @ unit(rng.normal(size=3) * (0.2, 1, 1)) >= least_facing]
        points += rng.normal(0, NOISE_M, points.shape)
        return close_scan(Rotation.random(rng=rng).apply(points), SHAPES[shape])

    return close


def surface(rng: Generator, rings: Floats) -> tuple[Floats, Floats]:
    """Evenly spread points, and their normals."""
    turned = np.roll(rings, -1, axis=1)
    a, b, c, d = (r.reshape(-1, 3) for r in (rings[:-1], rings[1:], turned[:-1], turned[1:]))
    normals = np.cross(d - a, c - b)
    areas = np.linalg.norm(normals, axis=1)
    cells, (s, t) = rng.choice(len(a), POINTS, p=areas / areas.sum()), rng.random((2, POINTS, 1))
    points = (1 - t) * (a[cells] + s * (b - a)[cells]) + t * (c[cells] + s * (d - c)[cells])
    return points, unit(normals[cells])


def main() -> None:
    sources = {"capture": viewed, "whole scan": scanned(-1), "one-sided scan": scanned(0.17)}
    for shape in SHAPES:
        for source, close in sources.items():
            rng, errors = np.random.default_rng(2), []
            for _ in range(CASES):
                true = CROPS[shape].make(rng)
                try:
                    found = close(rng, shape, true)
                except UnmeasurableError:
                    continue
                errors.append([found.length_m / true.length_m, found.width_m / true.width_m])
            misses = 100 * np.abs(np.array(errors) - 1)
            print(
                f"{shape}, {source}: {len(errors)} of {CASES} closed; length and width are off by "
                f"{misses.mean(axis=0).round(1)}% (mean), {misses.max(axis=0).round(1)}% at most"
            )


if __name__ == "__main__":
    main()
