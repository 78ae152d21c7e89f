"""The lie of the land under a crop.

Forestry's ground filters follow the lowest points closely, and so take a closed canopy for ground.
This fits a stiff sheet that only the lowest cells can pull on, then lets it settle by degrees.
Where no soil is seen, it spans from one alley to the next.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.ndimage import minimum_filter
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Mask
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
_RISE_M = 0.1
_LONE_PULL, _ON_SHEET_M, _LONE_WITHIN_M = 0.3, 0.03, 0.3
_LONE_APART_M, _LONE_LEVEL_M = 2.0, 0.08


def lower_envelope(lows: Lows, progress: Progress, stiffest: bool = False) -> Raster:
    """A smooth surface under the cells. At its stiffest it is little more than a tilted plane."""
    known, lone = np.isfinite(lows.levels), np.isfinite(lows.lone)
    x, y = (np.append(centers[known], centers[lone]) for centers in lows.grid.centers())
    level, cells = np.median(lows.levels[known]), int(known.sum())
    z, firmness = np.append(lows.levels[known], lows.lone[lone]) - level, lows.firmness[known]
    plate = cache(partial(_Plate.over, lows.grid, x, y))
    finest_m = Grid.at_most(_MOST_NODES, lows.grid.bounds, _NODE_M).cell_m
    pull, rises, climbing = (
        np.append(firmness, np.zeros(len(z) - cells)),
        np.zeros(cells, bool),
        not stiffest,
    )
    for done, (reach_m, tolerance_m) in enumerate(_ROUNDS):
        progress(done / len(_ROUNDS), "Finding the ground")
        reach_m = _STIFFEST_M if stiffest else reach_m
        sheet, fitted = plate(max(finest_m, reach_m / _NODES_PER_REACH)).fit(z, pull, reach_m)
        above, lone_above = np.split(z - fitted, [cells])
        scale = np.where(above > 0, tolerance_m, max(_DEEPEST_FURROW_M, 6 * tolerance_m))
        near = np.exp(-((above / scale) ** 2))
        if climbing and done in _CLIMBING:
            relief = np.full(known.shape, np.nan)
            relief[known] = above
            found = open_soil(relief, np.abs(relief) < tolerance_m / 2)[known] & (above > _RISE_M)
            climbing, rises = bool(found.any()), rises | found
        pull[:cells] = firmness * (np.maximum(near, rises) if done in _CLIMBING else near)
        if done >= _CLIMBING.start:
            soil = _agreeing(x[cells:], y[cells:], lone_above)
            pull[cells:] = _LONE_PULL * _in_furrows(lone, np.where(soil, lone_above, np.inf))
    return Raster(sheet.grid, sheet.values + level)


def _in_furrows(cells: Mask, above: Floats) -> Mask:
    """The sheet runs under the ridges in the alleys, so it must do the same under the crop."""
    levels = np.full(cells.shape, np.inf, np.float32)
    levels[cells] = above
    return above < minimum_filter(levels, 7)[cells] + 0.05


def _agreeing(x: Floats, y: Floats, above: Floats) -> Mask:
    """Lone returns are soil if they lie on the sheet, or near it and level with two others."""
    soil, near = np.abs(above) < _ON_SHEET_M, np.abs(above) < _LONE_WITHIN_M
    if (asked := near & ~soil).any():
        places = np.column_stack([x / _LONE_APART_M, y / _LONE_APART_M, above / _LONE_LEVEL_M])
        tree = KDTree(places[near], balanced_tree=False)
        soil[asked] = np.isfinite(tree.query(places[asked], [3], distance_upper_bound=1)[0][:, 0])
    return soil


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
