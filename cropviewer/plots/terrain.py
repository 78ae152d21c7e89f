"""The lie of the land under a crop.

Forestry's ground filters follow the lowest points closely, and so take a closed canopy for ground.
This fits a stiff sheet that only the lowest cells can pull on, then lets it settle by degrees.
Where no soil is seen, it spans from one alley to the next.
"""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Bounds
from cropviewer.core.progress import Progress
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.store import PointStore

_CELL_M = 0.25
_MOST_CELLS = 1_000_000
_NODE_M = 1.25
_MOST_NODES = 20_000
_STRAYS_PER_CELL = 2
_DENSE_CELL = 10  # points, from which the lowest few may be strays
_DEEPEST_FURROW_M = 0.4
# Each round: the distance over which the sheet bends, and the height above it at which pull fades.
_ROUNDS = (
    *((16, 3.0), (16, 1.0), (16, 0.5), (16, 0.25), (16, 0.15), (12, 0.1), (8, 0.1), (6, 0.1)),
    *((4, 0.1), (3, 0.1), (3, 0.08), (3, 0.06), (3, 0.05), (2.5, 0.05)),
)


def lowest_points(store: PointStore, bounds: Bounds, spacing_m: float) -> Raster:
    """The low point of each cell, passing over a stray or two beneath it; NaN in an empty cell."""
    cell_m = max(_CELL_M, spacing_m, math.sqrt(bounds.width_m * bounds.height_m / _MOST_CELLS))
    grid = Grid.over(bounds, cell_m)
    lows = np.full((_STRAYS_PER_CELL + 1, grid.size + 1), np.inf, np.float32)
    counts = np.zeros(grid.size + 1, np.int64)
    for points in store.within(bounds):
        cells, z = grid.cells_of(points["x"], points["y"]), points["z"].copy()
        counts += np.bincount(cells, minlength=grid.size + 1)
        found = np.full_like(lows, np.inf)
        for low in found:
            np.minimum.at(low, cells, z)
            z[z <= low[cells]] = np.inf
        lows = np.sort(np.vstack([lows, found]), axis=0)[: len(lows)]
    # Soil that is flat to the file's last digit has a single level, which must not count as stray.
    supported = (counts >= _DENSE_CELL) & (lows[-1] < np.inf)
    values = np.where(counts > 0, np.where(supported, lows[-1], lows[0]), np.nan)
    return Raster(grid, values[:-1].reshape(grid.shape).astype(float))


def lower_envelope(lows: Raster, progress: Progress, stiffest: bool = False) -> Raster:
    """A smooth surface under the cells. At its stiffest it is little more than a tilted plane."""
    bounds = lows.grid.bounds
    node_m = max(_NODE_M, math.sqrt(bounds.width_m * bounds.height_m / _MOST_NODES))
    nodes = Grid.over(bounds.grown(node_m), node_m)
    known = np.isfinite(lows.values)
    x, y = (centers[known] for centers in lows.grid.centers())
    level = np.median(lows.values[known])
    z = lows.values[known] - level
    blend, bending = _blending(nodes, x, y), _bending(*nodes.shape)
    cell_share = (lows.grid.cell_m / node_m) ** 2
    pull = np.ones(len(z))
    for done, (reach_m, tolerance_m) in enumerate(_ROUNDS):
        progress(done / len(_ROUNDS), "Finding the ground")
        weighted = blend.T * (pull * cell_share)
        stiffness = 0.02 * ((25 if stiffest else reach_m) / node_m) ** 4
        system = weighted @ blend + stiffness * bending + 1e-9 * sparse.eye_array(nodes.size)
        sheet = splu(system.tocsc(), "MMD_AT_PLUS_A", 0).solve(weighted @ z)
        above = z - blend @ sheet
        scale = np.where(above > 0, tolerance_m, max(_DEEPEST_FURROW_M, 6 * tolerance_m))
        pull = np.exp(-((above / scale) ** 2))
    return Raster(nodes, sheet.reshape(nodes.shape) + level)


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
