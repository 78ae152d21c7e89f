"""What a bushy plant is like, and how a row of them is sown."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats

_PATCH_LENGTHS_M = np.array([11.0, 4.7, 2.3])
_GAP_M = 0.25, 0.7


@dataclass(frozen=True)
class Bush:
    """The typical plant, fully grown. The defaults are of dryland cotton."""

    height_m: float = 0.88
    nodes: int = 16  # on the main stem, each with a leaf and all but the lowest with a branch
    joints: int = 3  # on a branch, each with a leaf and perhaps a boll
    vegetative: int = 2  # the lowest branches, which are longer and steeper and bear no bolls
    reach_m: float = 0.48  # the length of the lowest fruiting branch
    taper: float = 0.6  # the share by which the highest is shorter
    branch_deg: float = 62  # from the vertical
    leaf_m: float = 0.125  # the length of the largest
    leaf_shape: float = 1.15  # width over length
    leaf_tilt_deg: float = 30  # from the horizontal
    leaf_life: float = 0.72  # in seasons
    stem_m: float = 0.0138  # its diameter at the soil
    boll_m: float = 0.0355  # its diameter
    boll_load: float = 0.55  # the chance that a branch's first joint keeps its boll
    leaf_thickness_m: float = 0.0003
    # Dry matter in ripe tissue.
    leaf_kg_m3: float = 250
    stem_kg_m3: float = 340
    boll_kg_m3: float = 230


@dataclass(frozen=True)
class Sowing:
    plants_per_m: float = 10  # of row
    gaps_per_m: float = 0.02
    patchiness: float = 0.06  # the standard deviation of log vigour along a row
    variation: float = 0.18  # and among neighbours

    def sow(self, rows_m: Floats, length_m: float, rng: Generator) -> tuple[Floats, Floats]:
        """Places (n, 2) in rows that run north, about y = 0, and each plant's vigour, near 1."""
        count = max(round(length_m * self.plants_per_m), 1)
        shape = len(rows_m), count
        x = rows_m[:, None] + rng.normal(0, 0.015, shape)
        y = ((np.arange(count) + rng.random(shape)) / count - 0.5) * length_m
        # The soil makes the patches, so rows that are side by side have much the same.
        phases = rng.uniform(0, 2 * np.pi, 3) + rng.normal(0, 0.7, (len(rows_m), 1, 3))
        waves = np.sin(2 * np.pi * y[..., None] / _PATCH_LENGTHS_M + phases).sum(axis=-1)
        own = rng.normal(-(self.variation**2) / 2, self.variation, shape)
        vigour = np.exp(self.patchiness * np.sqrt(2 / 3) * waves + own)
        standing = np.ones(shape, bool)
        for _ in range(rng.poisson(self.gaps_per_m * length_m * len(rows_m))):
            row, middle_m = rng.integers(len(rows_m)), rng.uniform(-0.5, 0.5) * length_m
            standing[row] &= np.abs(y[row] - middle_m) > rng.uniform(*_GAP_M) / 2
        return np.column_stack([x[standing], y[standing]]), vigour[standing]
