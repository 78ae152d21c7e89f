"""The lie of the land under a crop.

Forestry's ground filters follow the lowest points closely, and so take a closed canopy for ground.
This fits a stiff sheet that only the lowest cells can pull on, then lets it settle by degrees.
Where no soil is seen, it spans from one alley to the next.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from cropviewer.core.arrays import Floats
from cropviewer.core.progress import Progress
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.lows import Lows
from cropviewer.plots.open_soil import open_soil

_NODE_M = 1.25
_NODES_PER_REACH = 3  # a stiff sheet needs few, and is solved faster for it
_STIFFEST_M = 25
_MOST_NODES = 20_000
_DEEPEST_FURROW_M = 0.4
# Each round: the distance over which the sheet bends, and the height above it at which pull fades.
_ROUNDS = (
    *((16, 3.0), (16, 1.0), (16, 0.5), (16, 0.25), (16, 0.15), (12, 0.1), (8, 0.1), (5, 0.1)),
    *((3, 0.08), (2, 0.07), (1.5, 0.05), (1.2, 0.04), (1, 0.04), (1, 0.04)),
)
_CLIMBING = range(5, 12)  # the rounds in which open soil pulls from however high above the sheet


def lower_envelope(lows: Lows, progress: Progress, stiffest: bool = False) -> Raster:
    """A smooth surface under the cells. At its stiffest it is little more than a tilted plane."""
    known = np.isfinite(lows.levels)
    x, y = (centers[known] for centers in lows.grid.centers())
    level = np.median(lows.levels[known])
    z, firmness = lows.levels[known] - level, lows.firmness[known]
    plate = cache(partial(_Plate.over, lows.grid, x, y))
    finest_m = Grid.at_most(_MOST_NODES, lows.grid.bounds, _NODE_M).cell_m
    pull, rises = firmness, np.zeros(len(z), bool)
    for done, (reach_m, tolerance_m) in enumerate(_ROUNDS):
        progress(done / len(_ROUNDS), "Finding the ground")
        reach_m = _STIFFEST_M if stiffest else reach_m
        sheet, fitted = plate(max(finest_m, reach_m / _NODES_PER_REACH)).fit(z, pull, reach_m)
        above = z - fitted
        scale = np.where(above > 0, tolerance_m, max(_DEEPEST_FURROW_M, 6 * tolerance_m))
        pull = np.exp(-((above / scale) ** 2))
        if done == _CLIMBING.start and not stiffest:
            relief = np.full(known.shape, np.nan)
            relief[known] = above
            rises = open_soil(relief, np.abs(relief) < tolerance_m / 2)[known] & (
                above > tolerance_m
            )
        pull = firmness * (np.maximum(pull, rises) if done in _CLIMBING else pull)
    return Raster(sheet.grid, sheet.values + level)


@dataclass(frozen=True)
class _Plate:
    nodes: Grid
    blend: sparse.csr_array
    bending: sparse.csr_array
    cell_share: float  # of the area around a node

    @classmethod
    def over(cls, cells: Grid, x: Floats, y: Floats, node_m: float) -> "_Plate":
        nodes = Grid.over(cells.bounds.grown(node_m), node_m)
        share = (cells.cell_m / node_m) ** 2
        return cls(nodes, _blending(nodes, x, y), _bending(*nodes.shape), share)

    def fit(self, z: Floats, pull: Floats, reach_m: float) -> tuple[Raster, Floats]:
        """The plate as the cells pull it, and its level at each of them."""
        nodes, weighted = self.nodes, self.blend.T * (pull * self.cell_share)
        stiffness = 0.02 * (reach_m / nodes.cell_m) ** 4
        system = (
            weighted @ self.blend + stiffness * self.bending + 1e-9 * sparse.eye_array(nodes.size)
        )
        levels = splu(system.tocsc(), "MMD_AT_PLUS_A", 0).solve(weighted @ z)
        return Raster(nodes, levels.reshape(nodes.shape)), self.blend @ levels


def _blending(nodes: Grid, x: Floats, y: Floats) -> sparse.csr_array:
    """The matrix that interpolates between the nodes at each place."""
    row, north = np.divmod((y - nodes.south) / nodes.cell_m - 0.5, 1)
    column, east = np.divmod((x - nodes.west) / nodes.cell_m - 0.5, 1)
    width = nodes.shape[1]
    corners = (row * width + column).astype(int)[:, None] + [0, 1, width, width + 1]
    shares = [(1 - north) * (1 - east), (1 - north) * east, north * (1 - east), north * east]
    entries = np.column_stack(shares).ravel(), corners.ravel(), np.arange(len(x) + 1) * 4
    return sparse.csr_array(entries, shape=(len(x), nodes.size))


def _bending(rows: int, columns: int) -> sparse.csr_array:
    """The bending energy of a thin plate, as a quadratic form."""

    def differences(count: int, order: int) -> sparse.csr_array:
        matrix = sparse.eye_array(count, format="csr")
        for _ in range(order):
            matrix = matrix[1:] - matrix[:-1]
        return matrix

    down, twist, across = (
        sparse.kron(differences(rows, order), differences(columns, 2 - order), format="csr")
        for order in (2, 1, 0)
    )
    return sparse.csr_array(down.T @ down + 2 * twist.T @ twist + across.T @ across)
