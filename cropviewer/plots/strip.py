"""The points of one plot, and of the alleys at its ends."""

import math
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.flags import FLAGS
from cropviewer.core.plots import Bounds, Plot
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.store import PointStore

ALLEY_WITHIN_M = 2.0  # of a plot's end
MOST_POINTS = 20_000_000
_ALLEY_POINTS_PER_M2 = 800
_GROUND_CELL_M = 0.04
_MOST_GROUND_CELLS = 200_000


@dataclass(frozen=True)
class Patch:
    """Points in a plot's own frame: along it from its start, left of its middle line, and up."""

    along: Floats
    across: Floats
    z: Floats

    def __len__(self) -> int:
        return len(self.z)

    def __getitem__(self, kept: Mask | slice) -> "Patch":
        return Patch(self.along[kept], self.across[kept], self.z[kept])

    def above(self, ground: Raster) -> "Patch":
        return Patch(self.along, self.across, self.z - ground.at(self.along, self.across))


@dataclass(frozen=True)
class Strip:
    plot: Plot
    inside: Patch  # every point inside the outline
    sample: Patch  # across the plot's width, along its length and past both ends; thinned if dense

    @property
    def grid(self) -> Grid:
        """Cells in the plot's own frame, on which its ground is given."""
        side, end = self.plot.width_m / 2 + _GROUND_CELL_M, self.plot.length_m + ALLEY_WITHIN_M
        bounds = Bounds(-ALLEY_WITHIN_M, -side, end, side)
        return Grid.at_most(_MOST_GROUND_CELLS, bounds, _GROUND_CELL_M)

    def places(self) -> Floats:
        """Where the grid's cells are in the survey: (rows, columns, 2)."""
        return self.plot.to_world(np.stack(self.grid.centers(), axis=-1))


def crop_strip(store: PointStore, plot: Plot) -> Strip:
    reach_m = store.cell_m * math.sqrt(0.5)

    def patch(beyond_m: float, most_per_m2: float) -> Patch:
        def covered(x: Floats, y: Floats, margin_m: float) -> tuple[Floats, Floats, Mask]:
            along, across = plot.along_across(x, y)
            kept = (along >= -beyond_m - margin_m) & (along <= plot.length_m + beyond_m + margin_m)
            return along, across, kept & (np.abs(across) <= plot.width_m / 2 + margin_m)

        bounds = Bounds.around(plot.corners(beyond_m))
        runs = store.select(bounds, lambda at: covered(at[:, 0], at[:, 1], reach_m)[2])
        if not beyond_m and runs[:, 3].sum() > MOST_POINTS:
            raise UnmeasurableError("too_many_points", FLAGS["too_many_points"])
        points = store.points(runs, most_per_m2)
        along, across, kept = covered(points.x, points.y, 0)
        return Patch(
            along[kept].astype(np.float32), across[kept].astype(np.float32), points.z[kept]
        )

    return Strip(plot, patch(0, math.inf), patch(ALLEY_WITHIN_M, _ALLEY_POINTS_PER_M2))
