"""A small-grain cereal or a grass: dense tillers, with narrow blades and perhaps heads."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.simulate.maize.organs import Blades, pointing, tubes
from cropviewer.simulate.masses import Masses

_COLLARS = np.array([0.35, 0.62, 0.86])  # as shares of the stem


@dataclass(frozen=True)
class Tiller:
    """The typical one. The defaults are of wheat that is filling its grain."""

    stem_m: float = 0.75  # long
    stem_width_m: float = 0.0038
    leaf_length_m: float = 0.22
    leaf_width_m: float = 0.014
    leaf_angle_deg: float = 30  # from the vertical
    leaf_bend_deg: float = 70
    head_m: float = 0.09  # long; 0 before heading
    lean_deg: float = 6
    leaf_thickness_m: float = 0.0002
    leaf_kg_m3: float = 230
    stem_kg_m3: float = 170
    head_kg_m3: float = 200


def grow_tillers(
    tiller: Tiller, feet: Floats, sizes: Floats, rng: Generator
) -> tuple[Mesh, Masses]:
    """One at each of `feet` (n, 3), and that many times as large as the typical one."""
    count, leaves = len(feet), len(feet) * len(_COLLARS)
    leans = np.radians(rng.rayleigh(tiller.lean_deg, count))
    ways = pointing(rng.uniform(0, 2 * np.pi, count), leans) * sizes[:, None]
    tops = feet + tiller.stem_m * ways
    scales = sizes.repeat(len(_COLLARS)) * rng.uniform(0.75, 1.25, leaves)
    angle, bend = np.radians([tiller.leaf_angle_deg, tiller.leaf_bend_deg])
    least = 0, 0.5 * angle, 0.3 * bend, 0.3, -1, 0, 0
    most = 2 * np.pi, 1.5 * angle, 1.7 * bend, 0.8, 1, 0.3, 0
    poses = rng.uniform(least, most, (leaves, 7)).T
    blades = Blades(tiller.leaf_length_m * scales, tiller.leaf_width_m * scales, *poses)
    collars = feet[:, None] + _COLLARS[:, None] * (tops - feet)[:, None]
    # A narrow blade needs no midrib.
    sheets = blades.sheets(rng, stations=4)[:, :, ::2] + collars.reshape(-1, 1, 1, 3)
    stems = tubes(feet, tops, np.outer(sizes, (0.55, 0.4)) * tiller.stem_width_m, sides=3)
    meshes = [Mesh.of_sheets(sheets, Organ.BLADE), Mesh.of_sheets(stems, Organ.STEM)]
    masses = [
        Masses.of_blades(sheets, 1000 * tiller.leaf_thickness_m * tiller.leaf_kg_m3),
        Masses.of_tubes(stems, tiller.stem_kg_m3),
    ]
    if tiller.head_m:
        radii_m = np.outer(sizes, (0.075, 0.045)) * tiller.head_m
        heads = tubes(tops, tops + tiller.head_m * ways, radii_m, sides=3)
        meshes.append(Mesh.of_sheets(heads, Organ.EAR))
        masses.append(Masses.of_tubes(heads, tiller.head_kg_m3))
    return Mesh.joined(meshes), Masses.joined(masses)
