"""A plot as the networks see it: tiles of about 1 m², each a fixed number of canopy points.

The points stay in metres, because size is the signal.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Arrays, Floats, Ints, Mask
from cropviewer.core.plots import GROUND_CUT_M
from cropviewer.plots.strip import Patch
from cropviewer.plots.traits import Land

POINTS = 128
TILES = 16  # that stand for a plot
SUMMARY = 5
LAYERS = 8  # of a simulated tile's profile of mass
_SIDE_M = 1.0


@dataclass(frozen=True)
class Tiling:
    land: Land
    points: Patch  # with z as their height

    @cached_property
    def _grid(self) -> Mask:
        return self.land.cells(_SIDE_M)

    @cached_property
    def _tile(self) -> Ints:
        return self.land.cell_of(self.points, self._grid)

    @cached_property
    def _canopy(self) -> list[Ints]:
        """Each tile's canopy points."""
        canopy = np.flatnonzero(self.points.z > GROUND_CUT_M)
        ends = np.bincount(self._tile[canopy], minlength=self._grid.size).cumsum()
        return np.split(canopy[np.argsort(self._tile[canopy], kind="stable")], ends[:-1])

    @property
    def counts(self) -> Ints:
        """Of each tile's canopy points."""
        return np.array([len(canopy) for canopy in self._canopy])

    @property
    def sides_m(self) -> Floats:
        return np.divide((self.land.plot.length_m, self.land.plot.width_m), self._grid.shape)

    def middle(self, tile: int) -> Floats:
        """Along the plot, and across it."""
        corner = np.array([0, -self.land.plot.width_m / 2])
        return corner + np.add(np.unravel_index(tile, self._grid.shape), 0.5) * self.sides_m

    def of_plot(self) -> Arrays:
        """Tiles are drawn by their bulk, so their plain mean is the plot's. One may recur."""
        bulks = np.cumsum([self.points.z[canopy].sum(dtype=float) for canopy in self._canopy])
        drawn = np.searchsorted(bulks, (np.arange(TILES) + 0.5) / TILES * bulks[-1])
        return self.of_tiles(drawn, np.random.default_rng(0))

    def of_tiles(self, tiles: Ints, rng: Generator) -> Arrays:
        """`points` (tiles, POINTS, 3), and a `summary` whose first value is the log of the bulk."""
        everything, clouds, summaries = np.bincount(self._tile), [], []
        for tile in tiles:
            canopy = self._canopy[tile]
            heights = self.points.z[canopy]
            some = np.resize(rng.choice(canopy, min(len(canopy), POINTS), replace=False), POINTS)
            level = np.column_stack([self.points.along[some], self.points.across[some]])
            clouds.append(np.column_stack([level - self.middle(tile), self.points.z[some]]))
            shares = np.array([heights.sum(), len(canopy)]) / everything[tile]
            top_m = np.sort(heights)[int(0.95 * len(heights))]
            summaries.append(np.log([*shares, top_m, *self.sides_m]))
        return {"points": np.array(clouds, np.float16), "summary": np.array(summaries, np.float32)}
