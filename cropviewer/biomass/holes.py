"""The holes that cuts leave in a canopy."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_opening, label, maximum_filter1d, uniform_filter

from cropviewer.core.arrays import Floats, Ints
from cropviewer.plots.strip import Patch
from cropviewer.plots.traits import Land

_CELL_M = 0.1
_LEAST_CELLS = 3  # along the plot, and across it
_CREST = 0.85  # of the highest lane nearby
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
    def _tops_m(self) -> Floats:
        """With the lanes on either side, since plants do not stand exactly in line."""
        return maximum_filter1d(self.heights_m, self._window, axis=1)

    @cached_property
    def _window(self) -> int:
        return max(round(math.sqrt(_LEAST_POINTS / self.points_per_cell)), _LEAST_CELLS)

    @cached_property
    def _rows_m(self) -> Floats:
        """The usual top of each lane of cells that runs along the middle of a row; else 0."""
        seen = np.isfinite(self.heights_m)
        means = np.where(seen, self.heights_m, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
        crests = means >= _CREST * maximum_filter1d(means, 2 * _LEAST_CELLS + 1)
        ordered = np.sort(self._tops_m, axis=0)
        usual = ordered[len(ordered) - 1 - np.isfinite(ordered).sum(axis=0) // 3, range(len(means))]
        return np.where(crests & (usual > max(_LOWEST_ROW_M, usual.max() / 2)), usual, 0)

    @cached_property
    def _bare(self) -> tuple[Ints, int]:
        """Numbered patches of soil where a row should stand, and their count."""
        # Land that is excluded has no points, and is neither crop nor hole.
        seen = uniform_filter(np.isfinite(self.heights_m).astype(float), self._window)
        known = seen > 0.7 * -math.expm1(-self.points_per_cell)
        low = known & (self._rows_m > 0) & (self._tops_m < _STUBBLE * self._rows_m)
        return label(binary_opening(low, np.ones((self._window, 1))))

    @property
    def is_coarse(self) -> bool:
        """Too much so to show the hole of a small quadrat."""
        return self._window > _LEAST_CELLS + 1

    @property
    def has_rows(self) -> bool:
        return bool(self._rows_m.any())

    def holes(self, earlier: "Tops | None" = None) -> int:
        """The bare patches, less those that were gaps in an earlier survey as well."""
        patches, count = self._bare
        if earlier is None or earlier.heights_m.shape != self.heights_m.shape:
            return int(count)
        stood = earlier._tops_m > _STUBBLE * max(earlier._rows_m.max(), _LOWEST_ROW_M)
        cells, standing = (np.bincount(patches.ravel(), w) for w in (None, stood.ravel()))
        return int(np.sum((standing > cells / 2)[1:]))
