"""The holes that cuts leave in a canopy."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_opening, label, uniform_filter

from cropviewer.core.arrays import Floats, Mask
from cropviewer.plots.strip import Patch
from cropviewer.plots.traits import Land

_CELL_M = 0.1
_LEAST_CELLS = 3, 2  # along the plot, and across it
_LEAST_POINTS = 20  # in a hole, lest a few pulses that slip through the leaves pass for one
_LOWEST_ROW_M = 0.1
_STUBBLE = 0.35  # of its row's height


@dataclass(frozen=True)
class Tops:
    heights_m: Floats  # (along, across); minus infinity where nothing was seen
    points_per_cell: float

    @classmethod
    def of(cls, land: Land, points: Patch) -> "Tops":
        cells = land.cells(_CELL_M)
        return cls(land.tops(points, cells), len(points) / max(int(cells.sum()), 1))

    @cached_property
    def _rows_m(self) -> Floats:
        """The usual top of each lane of cells; 0 between the rows."""
        ordered = np.sort(self.heights_m, axis=0)
        seen = np.isfinite(ordered).sum(axis=0)
        usual = ordered[len(ordered) - 1 - seen // 3, np.arange(len(seen))]
        return np.where(usual > max(_LOWEST_ROW_M, usual.max() / 2), usual, 0)

    @cached_property
    def bare(self) -> Mask:
        """Patches of soil where a row should stand."""
        growth = max(math.sqrt(_LEAST_POINTS / self.points_per_cell / math.prod(_LEAST_CELLS)), 1)
        window = tuple(round(cells * growth) for cells in _LEAST_CELLS)
        low = (self._rows_m > 0) & (self.heights_m < _STUBBLE * self._rows_m)
        # Land that is excluded has no points, and neither counts as crop nor as a hole.
        seen = uniform_filter(np.isfinite(self.heights_m).astype(float), window)
        known = seen > min(self.points_per_cell, 1) / 2
        patches: Mask = binary_opening(low & (known | np.isfinite(self.heights_m)), np.ones(window))
        return patches

    @property
    def has_rows(self) -> bool:
        return bool(self._rows_m.any())

    def holes(self, earlier: "Tops | None" = None) -> int:
        """The bare patches, less those that were gaps in an earlier survey as well."""
        patches, count = label(self.bare)
        if earlier is None or earlier.heights_m.shape != self.heights_m.shape:
            return int(count)
        stood = (earlier._rows_m > 0) & (earlier.heights_m > _STUBBLE * earlier._rows_m)
        seen = np.bincount(patches.ravel(), np.isfinite(earlier.heights_m).ravel())
        return int(np.sum((np.bincount(patches.ravel(), stood.ravel()) > seen / 3)[1:]))
