"""How a mesh looks in the sun. A point has one colour, from wherever it is seen."""

import math

import cv2
import numpy as np
import open3d
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Bounds
from cropviewer.simulate.lidar.tracing import Scene

_SUN = np.array([0.35, 0.45, 1], np.float32)  # towards it, rising 1 m
_SUNLIGHT, _SKYLIGHT = 0.8, 0.35
_SHADOW_SLACK = 1.5  # texels by which a surface may lie under its own shadow
_SOIL, _GREEN = (0.34, 0.23, 0.14), (0.11, 0.25, 0.06)  # linear reflectances
_ALBEDOS = np.array([_SOIL if organ is Organ.SOIL else _GREEN for organ in Organ], np.float32)
_AMONG_LEAVES = 0.2  # the standard deviation of the logarithm of brightness
# Of clods, crusts and damp patches: the size of each, and by how much it varies the brightness.
_BLOTCHES = (0.015, 0.12), (0.035, 0.12), (0.08, 0.1), (0.2, 0.08), (0.6, 0.07), (2.5, 0.07)
_MOST_TEXELS = 30e6


class Scenery:
    """Its blotches and shadows are maps that the sun casts onto it, with texels of that size."""

    def __init__(self, mesh: Mesh, land: Bounds, texel_m: float, rng: Generator) -> None:
        self.scene = Scene(mesh)
        self._texel_m = max(texel_m, math.sqrt(land.width_m * land.height_m / _MOST_TEXELS))
        self._corner = land.west, land.south
        self._top_m = float(mesh.vertices[:, 2].max()) + 1
        shape = math.ceil(land.height_m / self._texel_m), math.ceil(land.width_m / self._texel_m)
        self._maps = np.dstack([self._blotches(shape, rng), self._sunlit_levels(shape)])
        self._albedos = _ALBEDOS[mesh.organs]
        green = mesh.organs != Organ.SOIL
        self._albedos[green] *= rng.lognormal(0, _AMONG_LEAVES, (green.sum(), 1))

    def look(self, starts: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """The points that rays (rows, columns, 3) hit, and the linear light from each."""
        lengths, triangles, normals = self._cast(starts, directions)
        points = starts + lengths[..., None] * directions
        x, y, z = np.moveaxis(points.astype(np.float32), -1, 0)
        column = (x - z * _SUN[0] - self._corner[0]) / self._texel_m
        row = (y - z * _SUN[1] - self._corner[1]) / self._texel_m
        blotches, sunlit_m = cv2.split(cv2.remap(self._maps, column, row, cv2.INTER_LINEAR))
        sunlit = z > sunlit_m - _SHADOW_SLACK * self._texel_m
        facing = np.abs(normals @ (_SUN / np.linalg.norm(_SUN)))  # leaves let light through
        light = blotches * (_SKYLIGHT + _SUNLIGHT * facing * sunlit)
        return points, self._albedos.take(triangles, axis=0, mode="clip") * light[..., None]

    def _cast(self, starts: Floats, directions: Floats) -> tuple[Floats, Ints, Floats]:
        rays = np.empty((*np.broadcast_shapes(starts.shape, directions.shape)[:-1], 6), np.float32)
        rays[..., :3], rays[..., 3:] = starts, directions
        found = self.scene.caster.cast_rays(open3d.core.Tensor.from_numpy(rays))
        lengths = np.nan_to_num(found["t_hit"].numpy(), posinf=self._top_m)
        return lengths, found["primitive_ids"].numpy(), found["primitive_normals"].numpy()

    def _blotches(self, shape: tuple[int, int], rng: Generator) -> Floats:
        total = np.zeros(shape, np.float32)
        for size_m, spread in _BLOTCHES:
            shrink = min(self._texel_m / size_m, 1)
            knots = rng.standard_normal([math.ceil(n * shrink) + 1 for n in shape], np.float32)
            total += spread * cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC)
        return np.exp(total)

    def _sunlit_levels(self, shape: tuple[int, int]) -> Floats:
        """The elevation at which each sunbeam ends."""
        rows, columns = np.indices(shape, np.float32) * self._texel_m
        ends = np.dstack([columns + self._corner[0], rows + self._corner[1], np.zeros_like(rows)])
        bands = np.array_split(ends + self._top_m * _SUN, math.ceil(rows.size / 1e6))
        return self._top_m - np.vstack([self._cast(band, -_SUN)[0] for band in bands])
