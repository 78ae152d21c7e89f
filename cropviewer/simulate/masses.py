"""Where a crop's dry matter is. It comes from its organs' volumes, never from its outer size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Plot

LONGEST_PIECE_M = 0.15


@dataclass(frozen=True)
class Masses:
    """Pieces of plants, small enough that each may count wholly where its centre is."""

    centers: Floats  # (n, 3)
    grams: Floats  # (n,), dry

    @classmethod
    def of_blades(cls, sheets: Floats, g_m2: Floats | float) -> "Masses":
        """A piece between each two rows of the sheets (count, rows, columns, 3).

        `g_m2` is thickness times density, of all the blades or of each.
        """
        rising, falling = (
            sheets[:, 1:, 1:] - sheets[:, :-1, :-1],
            sheets[:, 1:, :-1] - sheets[:, :-1, 1:],
        )
        normals = np.cross(rising, falling)
        areas = np.sqrt(np.einsum("...i,...i", normals, normals)).sum(axis=2) / 2
        midrib = sheets[:, :, sheets.shape[2] // 2]
        centers = (midrib[:, 1:] + midrib[:, :-1]) / 2
        return cls(centers.reshape(-1, 3), (areas * np.reshape(g_m2, (-1, 1))).ravel())

    @classmethod
    def of_tubes(cls, sheets: Floats, kg_m3: float) -> "Masses":
        """The round solids that the sheets (count, rings, sides + 1, 3) stand for."""
        axes = sheets[:, :, :-1].mean(axis=2)
        return cls.of_rods(axes, np.linalg.norm(sheets[:, :, 0] - axes, axis=-1), kg_m3)

    @classmethod
    def of_rods(cls, axes: Floats, radii_m: Floats, kg_m3: float) -> "Masses":
        """Round rods through the points (count, rings, 3), which taper evenly between them."""
        steps = np.diff(axes, axis=1)
        lengths_m = np.linalg.norm(steps, axis=-1)
        pieces = max(math.ceil(lengths_m.max(initial=0) / LONGEST_PIECE_M), 1)
        ends = np.linspace(0, 1, pieces + 1, dtype=np.float32)
        radii = radii_m[:, :-1, None] + np.diff(radii_m, axis=1)[..., None] * ends
        near, far = radii[..., :-1], radii[..., 1:]
        volumes = np.pi / 3 * (near**2 + near * far + far**2) * lengths_m[..., None] / pieces
        centers = axes[:, :-1, None] + steps[:, :, None] * (ends[1:, None] - 0.5 / pieces)
        return cls(centers.reshape(-1, 3), 1000 * kg_m3 * volumes.ravel())

    @classmethod
    def joined(cls, parts: Sequence["Masses"]) -> "Masses":
        return cls(
            np.concatenate([part.centers for part in parts]),
            np.concatenate([part.grams for part in parts]),
        )

    @property
    def total_g(self) -> float:
        return float(self.grams.sum(dtype=float))

    def over(self, plot: Plot) -> float:
        """In g/m², of all that hangs over the plot, wherever it is rooted."""
        return float(self.grams[plot.covers(self.centers)].sum(dtype=float)) / plot.area_m2
