"""Land that swells gently, with ridges under rows that run north."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Bounds

_STEPS_M = 0.125, 0.25  # of a mesh, across the ridges and along them
_CLODS_M = 0.006


@dataclass(frozen=True)
class Soil:
    swells: Floats  # (n, 4): height, waves per metre east and north, and phase
    ridge_m: float
    row_m: float
    first_row_m: float

    def level(self, x: Floats, y: Floats, ridges: float = 1) -> Floats:
        """The elevation, with that share of the ridges."""
        level = sum(a * np.sin(east * x + north * y + at) for a, east, north, at in self.swells)
        across = np.pi * (x - self.first_row_m) / self.row_m
        return level + ridges * self.ridge_m * np.cos(across) ** 2

    def under(self, places: Floats) -> Floats:
        """Places (n, 2) as points (n, 3) on the soil."""
        return np.column_stack([places, self.level(places[:, 0], places[:, 1])])

    def mesh(self, area: Bounds, rng: Generator) -> Mesh:
        spans = (area.west, area.east), (area.south, area.north)
        x, y = np.meshgrid(
            *(
                np.linspace(low, high, math.ceil((high - low) / step_m) + 1)
                for (low, high), step_m in zip(spans, _STEPS_M, strict=True)
            )
        )
        z = self.level(x, y) + rng.normal(0, _CLODS_M, x.shape)
        return Mesh.of_sheets(np.stack([x, y, z], axis=-1)[None], Organ.SOIL)


def swells(relief_m: float, rng: Generator) -> Floats:
    lengths, headings = np.array([60, 17, 7]), rng.uniform(0, 2 * np.pi, 3)
    waves = 2 * np.pi / lengths * np.array([np.cos(headings), np.sin(headings)])
    return np.column_stack([relief_m * np.array([4, 0.6, 0.15]), *waves, rng.uniform(0, 7, 3)])


def centred(span_m: float, step_m: float) -> Floats:
    """As many even steps as the span holds, about 0."""
    count = max(round(span_m / step_m), 1)
    return (np.arange(count) - (count - 1) / 2) * step_m
