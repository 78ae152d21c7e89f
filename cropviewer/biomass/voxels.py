"""3DVI that does not depend on how dense the survey is.

A denser survey fills more voxels. So the index is taken as if the plot had been thinned at random
to one density, which needs no draw: a voxel of n points stays filled with chance 1 - (1 - p)^n.
"""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Ints
from cropviewer.plots.strip import Patch
from cropviewer.plots.traits import Land

VOXELS_M = 0.05, 0.08, 0.13, 0.2, 0.3
# The same sum foretells a denser survey without bias, but past this it is all noise.
MOST_GAIN = 2


@dataclass(frozen=True)
class Occupancy:
    """How many cells hold how many points."""

    points: Ints
    cells: Ints

    @classmethod
    def of(cls, cell_of_point: Ints) -> "Occupancy":
        ordered = np.sort(cell_of_point.astype(np.min_scalar_type(-cell_of_point.max() - 2**16)))
        starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
        cells = np.bincount(np.diff(starts, prepend=0, append=len(ordered)))
        points = np.flatnonzero(cells)
        return cls(points, cells[points])

    def filled(self, kept: float) -> float:
        """The cells that are expected to hold a point when that share of the points is kept."""
        return float(self.cells @ (1 - (1 - kept) ** self.points))


@dataclass(frozen=True)
class Voxels:
    canopy: Occupancy
    columns: Occupancy  # of every point, seen from above

    @classmethod
    def of(cls, land: Land, points: Patch, canopy: Ints, size_m: float) -> "Voxels":
        """`canopy` indexes the points that are above the ground cut."""
        grid = land.whole_cells(size_m)
        column = land.cell_of(points, grid)
        whole = grid.ravel()[column]
        if not whole[canopy].any():
            whole[:] = True
        canopy = canopy[whole[canopy]]
        layer = (points.z[canopy] / size_m).astype(np.intp)
        return cls(Occupancy.of(layer * grid.size + column[canopy]), Occupancy.of(column[whole]))

    def index(self, kept: float) -> float:
        """Over the columns that stay filled, and not over all. A grid of points fills more cells
        than as many scattered ones do, and so that cancels."""
        return self.canopy.filled(kept) / max(self.columns.filled(kept), 1)
