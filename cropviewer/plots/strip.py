"""The points of one plot, and of the alleys at its ends."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cropviewer.core import limits
from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.flags import FLAGS
from cropviewer.core.plots import Bounds, Plot
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.store import PointStore

ALLEY_WITHIN_M = 2.0  # of a plot's end
MOST_STRAYS = 0.02  # of a plot's points
_ALLEY_POINTS_PER_M2 = 800
_GROUND_CELL_M = 0.05
_MOST_GROUND_CELLS = 200_000


@dataclass(frozen=True)
class Patch:
    """Points in a plot's own frame: along it from its start, left of its middle line, and up."""

    along: Floats
    across: Floats
    z: Floats

    def __len__(self) -> int:
        return len(self.z)

    def __getitem__(self, kept: Mask) -> "Patch":
        index = np.flatnonzero(kept)  # one pass over the mask, and not three
        return Patch(self.along.take(index), self.across.take(index), self.z.take(index))

    def above(self, ground: Raster) -> "Patch":
        return Patch(self.along, self.across, self.z - ground.at(self.along, self.across))


@dataclass(frozen=True)
class Strip:
    plot: Plot
    inside: Patch  # every point inside the outline
    sample: Patch  # across the plot's width, along its length and past both ends; thinned if dense
    echoes: Ints | None = None  # packed, of the points inside

    @cached_property
    def grid(self) -> Grid:
        """Cells in the plot's own frame, on which its ground is given."""
        side, end = self.plot.width_m / 2 + _GROUND_CELL_M, self.plot.length_m + ALLEY_WITHIN_M
        bounds = Bounds(-ALLEY_WITHIN_M, -side, end, side)
        return Grid.at_most(_MOST_GROUND_CELLS, bounds, _GROUND_CELL_M)

    def places(self) -> Floats:
        """Where the grid's cells are in the survey: (rows, columns, 2)."""
        return self.plot.to_world(np.stack(self.grid.centers(), axis=-1))


def _is_too_tall(z: Floats) -> bool:
    """Layers and voxels are counted from the ground to the top, once the strays are left out."""
    if not len(z) or np.ptp(z) <= limits.PLOT_HEIGHT_M:
        return False
    return bool(np.mean(np.abs(z - np.median(z)) > limits.PLOT_HEIGHT_M) > MOST_STRAYS)


def crop_strip(store: PointStore, plot: Plot, echoes: bool = False) -> Strip:
    runs = store.select(Bounds.around(plot.corners(ALLEY_WITHIN_M)))
    centers, reach_m = (runs[:, :2] + 0.5) * store.cell_m, store.cell_m * math.sqrt(0.5)
    run_along, run_across = plot.along_across(centers[:, 0], centers[:, 1])
    length, side = plot.length_m, plot.width_m / 2
    beside = np.abs(run_across) <= side + reach_m

    def patch(beyond_m: float, most_per_m2: float) -> tuple[Patch, Ints, Mask]:
        near = runs[beside & (np.abs(run_along - length / 2) <= length / 2 + beyond_m + reach_m)]
        if not beyond_m and near[:, 3].sum() > limits.PLOT_POINTS:
            raise UnmeasurableError("too_many_points", FLAGS["too_many_points"])
        points = store.points(near, most_per_m2)
        along, across = plot.along_across(points.x, points.y)
        kept = (along >= -beyond_m) & (along <= length + beyond_m) & (np.abs(across) <= side)
        found = Patch(along.astype(np.float32), across.astype(np.float32), points.z)
        return found[kept], points.echoes, kept

    inside, codes, kept = patch(0, math.inf)
    if _is_too_tall(inside.z):
        raise UnmeasurableError("too_tall", FLAGS["too_tall"])
    sample, _, _ = patch(ALLEY_WITHIN_M, _ALLEY_POINTS_PER_M2)
    return Strip(plot, inside, sample, codes[kept] if echoes else None)
