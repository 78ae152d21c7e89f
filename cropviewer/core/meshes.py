"""Surfaces made of triangles, in metres with z up."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from cropviewer.core.arrays import Floats, Ints


class Organ(IntEnum):
    SOIL = 0
    BLADE = 1
    DRY_BLADE = 2
    STEM = 3
    TASSEL = 4
    EAR = 5  # or any other fruit: a boll, or a head of grain
    WEED = 6


BLADES = Organ.BLADE, Organ.DRY_BLADE  # what counts as leaf area


@dataclass(frozen=True)
class Facets:
    centers: Floats  # (n, 3)
    areas: Floats  # of one side
    shadows: Floats  # straight down


@dataclass(frozen=True)
class Mesh:
    vertices: Floats  # (n, 3)
    triangles: Ints  # (m, 3)
    organs: Ints  # (m,)

    @classmethod
    def of_sheets(cls, sheets: Floats, organs: Ints | int) -> "Mesh":
        """Sheets (count, rows, columns, 3) are grids of vertices. Each is of one organ."""
        count, rows, columns = sheets.shape[:3]
        corners = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1]
        halves = np.array([[0, 1, columns], [1, columns + 1, columns]], np.int32)
        sheet = (corners[..., None, None] + halves).reshape(-1, 3)
        return cls.of_copies(sheets.reshape(count, rows * columns, 3), sheet, organs)

    @classmethod
    def of_copies(cls, corners: Floats, triangles: Ints, organs: Ints | int) -> "Mesh":
        """Shapes (count, corners, 3) that the same `triangles` join. Each is of one organ."""
        firsts = np.arange(len(corners), dtype=np.int32) * corners.shape[1]
        return cls(
            corners.reshape(-1, 3).astype(np.float32),
            (firsts[:, None, None] + triangles.astype(np.int32)).reshape(-1, 3),
            np.broadcast_to(organs, len(corners)).astype(np.uint8).repeat(len(triangles)),
        )

    @classmethod
    def joined(cls, meshes: Sequence["Mesh"]) -> "Mesh":
        firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])]).tolist()
        return cls(
            np.concatenate([mesh.vertices for mesh in meshes]),
            np.concatenate([m.triangles + first for m, first in zip(meshes, firsts, strict=True)]),
            np.concatenate([mesh.organs for mesh in meshes]),
        )

    @cached_property
    def blades(self) -> Facets:
        return self.facets(BLADES)

    def facets(self, organs: Sequence[Organ]) -> Facets:
        triangles = self.triangles[np.isin(self.organs, organs)]
        a, b, c = (self.vertices.take(corner, axis=0) for corner in triangles.T)
        normals = np.cross(b - a, c - a)
        areas = np.sqrt(np.einsum("ij,ij->i", normals, normals)) / 2
        return Facets((a + b + c) / 3, areas, np.abs(normals[:, 2]) / 2)
