"""The labelled tiles of a simulated scan."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Arrays, Ints
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import unit
from cropviewer.core.meshes import BLADES
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.scans import Scan
from cropviewer.lai.airborne import FromAbove
from cropviewer.lai.pictures import COARSE_CELLS, cells_in, grid_of
from cropviewer.lai.returns import CUT_M, Returns, View
from cropviewer.lai.scenes import Coverage
from cropviewer.lai.station import Station
from cropviewer.lai.tiles import Tile, cut_tiles, stacked
from cropviewer.lai.tripod import FromTripod
from cropviewer.plots.grid import Grid, Raster
from cropviewer.simulate.lidar.scanners import Tripod
from cropviewer.simulate.maize.canopy import Canopy


def labelled(canopy: Canopy, coverage: Coverage, scan: Scan, rng: Generator) -> Iterator[Arrays]:
    """Each plot's tiles with their `lai`, with `maps` of their leaf area and its shadow, and with
    `hints` at each point: whether it is on a blade, and how level that is.

    The ground is the true one, spoilt about as much as finding it would.
    """
    ridges, error_m = rng.choice([1, rng.random()]), 0.008 * rng.standard_t(3)
    x, y, z = scan.points.T
    height = z - (canopy.soil.level(x, y, ridges) + error_m)
    shares, station = 1 / scan.returns.astype(np.float32), None
    if isinstance(coverage.scanner, Tripod):
        position = coverage.scanner.position
        offsets = scan.points - np.array(position, np.float32)
        try:
            station = Station.of(position, [(offsets, shares, height > CUT_M)])
        except UnmeasurableError:
            return
    angles = np.abs(scan.angle_deg).round() + (0 if rng.random() < 0.75 else np.nan)
    every = Returns(x, y, z, height.astype(np.float32), shares, angles.astype(np.float32))
    for plot in coverage.plots:
        rows = np.flatnonzero(plot.covers(scan.points))
        along, across = plot.along_across(x[rows], y[rows])
        view: View = FromAbove()
        if station:
            grid = Grid.over(Bounds(0, -plot.width_m / 2, plot.length_m, plot.width_m / 2), 0.1)
            east, north = np.moveaxis(plot.to_world(np.stack(grid.centers(), axis=-1)), -1, 0)
            ground = Raster(grid, canopy.soil.level(east, north, ridges) + error_m)
            view = FromTripod(station, plot, ground)
        if tiles := cut_tiles(plot, replace(every[rows], along=along, across=across), view):
            yield stacked([tiles]) | _labels(canopy, plot, tiles, scan, rows)


def _labels(canopy: Canopy, plot: Plot, tiles: list[Tile], scan: Scan, rows: Ints) -> Arrays:
    mesh, blades = canopy.mesh, canopy.mesh.blades
    over = np.flatnonzero(plot.covers(blades.centers))
    along, across = plot.along_across(*blades.centers[over, :2].T)
    lai, maps = [], []
    for box in (tile.bounds for tile in tiles):
        own = (
            (along >= box.west) & (along < box.east) & (across >= box.south) & (across < box.north)
        )
        grid, areas = grid_of(box, COARSE_CELLS), (blades.areas, blades.shadows)
        cells = cells_in(grid, along[own], across[own])
        found = np.stack([np.bincount(cells, each[over[own]], grid.size) for each in areas])
        lai.append(found[0].sum() / (box.width_m * box.height_m))
        maps.append(found.reshape(-1, *grid.shape) / grid.cell_m**2)
    triangles = scan.triangle[rows[np.stack([tile.rows for tile in tiles])]]
    a, b, c = np.moveaxis(mesh.vertices[mesh.triangles[triangles]], 2, 0)
    hints = np.isin(mesh.organs[triangles], BLADES), np.abs(unit(np.cross(b - a, c - a))[..., 2])
    return {
        "lai": np.array(lai, np.float32),
        "maps": np.array(maps, np.float16),
        "hints": np.stack(hints, axis=-1).astype(np.float16),
    }
