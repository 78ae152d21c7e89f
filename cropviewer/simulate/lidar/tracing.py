"""Scans a mesh, on Open3D's ray caster."""

import numpy as np
import open3d
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Bounds
from cropviewer.core.progress import Progress, silent
from cropviewer.core.scans import Scan
from cropviewer.simulate.lidar.beams import OFFSETS, WEIGHTS, echoes, spread
from cropviewer.simulate.lidar.scanners import Scanner

_PULSES_AT_ONCE = 300_000
_NOISE_DRAWS = 65_521  # then they repeat; a prime, so that no scan line follows another's
_REFLECTANCES = np.array([0.28 if organ is Organ.SOIL else 0.45 for organ in Organ], np.float32)


class Scene:
    """A mesh made ready for any number of scans. `threads` of 0 takes every core."""

    def __init__(self, mesh: Mesh, threads: int = 0) -> None:
        self.caster = open3d.t.geometry.RaycastingScene(threads)
        self.caster.add_triangles(
            open3d.core.Tensor.from_numpy(mesh.vertices.astype(np.float32, order="C")),
            open3d.core.Tensor.from_numpy(mesh.triangles.astype(np.uint32, order="C")),
        )
        self._threads, self._reflectances = threads, _REFLECTANCES[mesh.organs]
        self._levels_m = float(mesh.vertices[:, 2].min()), float(mesh.vertices[:, 2].max())

    def scan(
        self, scanner: Scanner, area: Bounds, rng: Generator, progress: Progress = silent
    ) -> Scan:
        """From the air, the returns over `area`. From a tripod, all within its range."""
        pulses = scanner.fire(area, self._levels_m, rng)
        flown_m, angle_deg = (
            np.broadcast_to(np.float32(each), len(pulses.rays))
            for each in (pulses.flown_m, pulses.angle_deg)
        )
        parts = []
        for first in range(0, max(len(pulses.rays), 1), _PULSES_AT_ONCE):
            progress(first / max(len(pulses.rays), 1), "Scanning")
            some = slice(first, first + _PULSES_AT_ONCE)
            parts.append(self._trace(scanner, pulses.rays[some], flown_m[some], rng))
            parts[-1][1][:, 0] += first
        values, labels = parts[0] if len(parts) == 1 else map(np.vstack, zip(*parts, strict=True))
        if np.isinf(scanner.range_m):
            x, y = values[:, 0], values[:, 1]
            inside = (x >= area.west) & (x <= area.east) & (y >= area.south) & (y <= area.north)
            values, labels = values[inside], labels[inside]
        pulse, number, returns, triangle = labels.T
        return Scan(values[:, :3], pulse, number, returns, values[:, 3], angle_deg[pulse], triangle)

    def tops(self, x: Floats, y: Floats) -> Floats:
        """The elevation of the highest surface at each place, or the lowest of all if none is."""
        lowest_m, above_m = self._levels_m[0], self._levels_m[1] + 0.1
        rays = np.zeros((*x.shape, 6), np.float32)
        rays[..., 0], rays[..., 1], rays[..., 2], rays[..., 5] = x, y, above_m, -1
        found = self.caster.cast_rays(open3d.core.Tensor.from_numpy(rays), self._threads)
        return np.maximum(above_m - found["t_hit"].numpy(), lowest_m)

    def _trace(
        self, scanner: Scanner, rays: Floats, flown_m: Floats, rng: Generator
    ) -> tuple[Floats, Ints]:
        beam = scanner.beam
        if beam.divergence_rad:
            bundles = spread(rays, np.ascontiguousarray(flown_m), OFFSETS * beam.divergence_rad)
            weights, threshold = WEIGHTS, beam.threshold
        else:
            bundles, weights, threshold = rays[:, None], np.ones(1), 0.0
        found = self.caster.cast_rays(open3d.core.Tensor.from_numpy(bundles), self._threads)
        hits = tuple(found[key].numpy() for key in ("t_hit", "primitive_normals", "primitive_ids"))
        receiver = beam.returns, float(beam.separation_m), float(threshold), float(scanner.range_m)
        noise_m = beam.noise_m * rng.standard_normal(_NOISE_DRAWS, np.float32)
        return echoes(rays, hits, self._reflectances, weights, receiver, noise_m)
