"""The leaves, stems and bolls of many bushes: what they weigh, and a few triangles for each."""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.simulate.masses import Masses

_BOLL_SHAPE = 1.25  # length over diameter
_FOLD = 0.3  # radians by which each half of a leaf rises from its midrib
_KITE = np.array([[0, 1, 2], [0, 2, 3]])
_SPIKE = np.array([[0, 1, 3], [1, 2, 3], [2, 0, 3]])
_RIM = np.array([[1, 0, 0], [-0.5, 0.866, 0], [-0.5, -0.866, 0]], np.float32)
_BOLL = np.vstack([1.3 * _RIM, [[0, 0, _BOLL_SHAPE], [0, 0, -_BOLL_SHAPE]]], dtype=np.float32)
_BOLL_FACES = np.vstack([_SPIKE, np.where(_SPIKE == 3, 4, _SPIKE)])


@dataclass(frozen=True)
class Leaves:
    """Kites, folded along the midrib. Angles are in radians."""

    centers: Floats  # (n, 3)
    length_m: Floats
    azimuth: Floats
    droop: Floats
    roll: Floats
    shape: float  # width over length
    g_m2: Floats

    def masses(self) -> Masses:
        return Masses(self.centers, self.shape * self.length_m**2 / 2 * self.g_m2)

    def mesh(self) -> Mesh:
        east, north = np.cos(self.azimuth), np.sin(self.azimuth)
        sine, cosine = np.sin(self.droop), np.cos(self.droop)
        forward = np.column_stack([cosine * east, cosine * north, -sine]) * self.length_m[:, None]
        level = np.column_stack([-north, east, np.zeros_like(east)])
        upper = np.column_stack([sine * east, sine * north, cosine])
        half_m = (self.shape * self.length_m / 2)[:, None]
        left, right = (
            half_m * (np.cos(turn)[:, None] * level + np.sin(turn)[:, None] * upper) - 0.1 * forward
            for turn in (self.roll + _FOLD, self.roll + np.pi - _FOLD)
        )
        corners = np.stack([-0.45 * forward, right, 0.55 * forward, left], axis=1)
        return Mesh.of_copies(corners + self.centers[:, None], _KITE, Organ.BLADE)


@dataclass(frozen=True)
class Stems:
    """Straight and round, and a third as thick at the tip as at the base."""

    bases: Floats  # (n, 3)
    tips: Floats
    radius_m: Floats  # at the base
    kg_m3: float

    def masses(self) -> Masses:
        radii_m = np.column_stack([self.radius_m, self.radius_m / 3])
        return Masses.of_rods(np.stack([self.bases, self.tips], axis=1), radii_m, self.kg_m3)

    def mesh(self) -> Mesh:
        # A spike on a wider base stops about as many pulses, with half of a tube's triangles.
        rims = self.bases[:, None] + 1.6 * self.radius_m[:, None, None] * _RIM
        return Mesh.of_copies(np.hstack([rims, self.tips[:, None]]), _SPIKE, Organ.STEM)


@dataclass(frozen=True)
class Bolls:
    """Upright ellipsoids."""

    centers: Floats  # (n, 3)
    radius_m: Floats
    kg_m3: Floats

    def masses(self) -> Masses:
        volumes = 4 / 3 * np.pi * _BOLL_SHAPE * self.radius_m**3
        return Masses(self.centers, 1000 * self.kg_m3 * volumes)

    def mesh(self) -> Mesh:
        corners = self.centers[:, None] + self.radius_m[:, None, None] * _BOLL
        return Mesh.of_copies(corners, _BOLL_FACES, Organ.EAR)


@dataclass(frozen=True)
class Bushes:
    leaves: Leaves
    stems: Stems  # the main ones
    branches: Stems
    bolls: Bolls

    def masses(self) -> Masses:
        return Masses.joined([organs.masses() for organs in vars(self).values()])

    def mesh(self) -> Mesh:
        return Mesh.joined([organs.mesh() for organs in vars(self).values()])
