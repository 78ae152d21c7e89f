"""The labelled tiles of a simulated scan."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from cropviewer.core.arrays import Ints
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.meshes import BLADES
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.scans import Scan
from cropviewer.lai.airborne import FromAbove
from cropviewer.lai.returns import CUT_M, Returns, View
from cropviewer.lai.scenes import Sighting
from cropviewer.lai.station import Station
from cropviewer.lai.tiles import Arrays, Tile, cut_tiles, stacked
from cropviewer.lai.tripod import FromTripod
from cropviewer.plots.grid import Grid, Raster
from cropviewer.simulate.lidar.scanners import Tripod
from cropviewer.simulate.maize.canopy import Canopy

_MAP_CELL_M = 0.1


def labelled(canopy: Canopy, sighting: Sighting, scan: Scan, rng: Generator) -> Iterator[Arrays]:
    """Each plot's tiles with their `lai`, and with `hints`: what the simulator knows of each point.

    The ground is the true one, spoilt about as much as finding it would.
    """
    ridges, error_m = rng.choice([1, rng.random()]), 0.008 * rng.standard_t(3)
    x, y, z = scan.points.T
    height = z - (canopy.soil.level(x, y, ridges) + error_m)
    shares, station = 1 / scan.returns.astype(np.float32), None
    if isinstance(sighting.scanner, Tripod):
        position = sighting.scanner.position
        offsets = scan.points - np.float32(position)
        try:
            station = Station.of(position, [(offsets, shares, height > CUT_M)])
        except UnmeasurableError:
            return
    angles = np.abs(scan.angle_deg).round() + (0 if rng.random() < 0.75 else np.nan)
    every = Returns(x, y, z, height.astype(np.float32), shares, angles.astype(np.float32))
    for plot in sighting.plots:
        rows = np.flatnonzero(plot.covers(scan.points))
        along, across = plot.along_across(x[rows], y[rows])
        view: View = FromAbove()
        if station:
            grid = Grid.over(Bounds(0, -plot.width_m / 2, plot.length_m, plot.width_m / 2), 0.1)
            places = np.moveaxis(plot.to_world(np.stack(grid.centers(), axis=-1)), -1, 0)
            ground = Raster(grid, canopy.soil.level(*places, ridges) + error_m)
            view = FromTripod(station, plot, ground)
        if tiles := cut_tiles(plot, replace(every[rows], along=along, across=across), view):
            yield stacked([tiles]) | _labels(canopy, plot, tiles, scan, rows)


def _labels(canopy: Canopy, plot: Plot, tiles: list[Tile], scan: Scan, rows: Ints) -> Arrays:
    mesh, (centers, areas) = canopy.mesh, canopy.mesh.blades
    along, across = plot.along_across(centers[:, 0], centers[:, 1])
    lai = [
        areas[(along >= b.west) & (along < b.east) & (across >= b.south) & (across < b.north)].sum()
        / (b.width_m * b.height_m)
        for b in (tile.bounds for tile in tiles)
    ]
    picked = rows[np.stack([tile.rows for tile in tiles])]
    triangles, points = scan.triangle[picked], scan.points[picked]
    a, b, c = np.moveaxis(mesh.vertices[mesh.triangles[triangles]], 2, 0)
    normals = np.cross(b - a, c - a)
    grid = Grid.over(Bounds.around(plot.corners()).grown(0.5), _MAP_CELL_M)
    columns = np.bincount(grid.cells_of(centers[:, 0], centers[:, 1]), areas, grid.size + 1)[:-1]
    columns = gaussian_filter(columns.reshape(grid.shape) / _MAP_CELL_M**2, 1)
    hints = [
        np.isin(mesh.organs[triangles], BLADES),
        np.abs(normals[..., 2]) / np.linalg.norm(normals, axis=-1).clip(1e-12),
        np.log1p(Raster(grid, columns).at(points[..., 0], points[..., 1])),
    ]
    return {"lai": np.array(lai, np.float32), "hints": np.stack(hints, axis=-1).astype(np.float16)}
