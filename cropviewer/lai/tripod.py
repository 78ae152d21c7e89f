"""Gaps as seen from a tripod, above the canopy, inside it or beside it.

A layer's foliage density is the cross-section of the pulses that it stops, over the volume that
pulses reach. Beams that leave sideways, and blind cones, therefore need no care of their own.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.geometry import unit
from cropviewer.core.lai import ScannerKind
from cropviewer.core.plots import Bounds, Plot
from cropviewer.lai.pictures import COARSE_CELLS, STOREYS, cells_in, grid_of
from cropviewer.lai.returns import CUT_M, Gaps, Keeps, Returns
from cropviewer.lai.station import Station
from cropviewer.plots.grid import Raster

_LAYERS, _BLOCKS = 12, 4  # up a tile, and along each of its sides
_PROBES = 4096
_GOLDEN_3D = 1.2207440846  # what the golden ratio is to a line, it is to a cube
_DIMMEST = 0.01
_LIT = 0.03
_WIDEST_BEAM_M = 0.15
_FINEST_BEAM_M = 0.005


@dataclass(frozen=True)
class FromTripod:
    station: Station
    plot: Plot
    ground: Raster  # its elevation, in the plot's frame
    kind: ScannerKind = "tripod"

    def gaps(self, returns: Returns, tile: Bounds, top_m: float, keeps: Keeps) -> Gaps:
        corner = np.array([tile.west, tile.south, CUT_M])
        size = np.array([tile.width_m, tile.height_m, top_m - CUT_M])
        along, across, height = (corner + _probes() * size).T
        kept = keeps(along, across)
        probes = self._offsets(along, across, self.ground.at(along, across) + height)[kept]
        reach, (layer, block) = self.station.light(probes), _cells(_probes()[kept])
        sharp = self.station.beam_m2(probes) < _WIDEST_BEAM_M**2
        by_layer = _means(layer, reach, _LAYERS)
        by_block = _means(block, reach, _LAYERS // 2 * _BLOCKS**2)

        offsets = self._offsets(returns.along, returns.across, returns.z)
        places = np.column_stack([returns.along, returns.across, returns.height])
        its_layer, its_block = _cells((places - corner) / size)
        light = by_layer[its_layer].clip(_DIMMEST)
        # A block's few probes lean on their layer, so that a dark corner cannot swamp the tile.
        nearby = (0.85 * by_block[its_block] + 0.15 * light).clip(_DIMMEST)
        beam_m2 = self.station.beam_m2(offsets)
        area_m2 = size[0] * size[1] * kept.mean()
        stopped = (returns.height > CUT_M) * returns.share * beam_m2 / area_m2
        seen = float(np.mean((reach > _LIT) & sharp))
        middle = probes.mean(axis=0)
        summary = [
            *np.log(by_layer.reshape(-1, 2).mean(axis=1).clip(_DIMMEST)) / 2 + 0.5,
            *(math.log(float(total) + 0.02) for total in (stopped.sum(), (stopped / nearby).sum())),
            *(np.mean(reach > share) for share in (_LIT, 0.15, 0.5)),
            math.log(math.hypot(*middle[:2]) + 0.5),
            np.tanh(middle[2]),
            math.log(max(self.station.pulses_per_rad2**-0.5, _FINEST_BEAM_M) * 100),
            3 * np.mean(returns.share < 1),
        ]

        def around(rows: Ints) -> tuple[Floats, Floats]:
            own = self.station.light(offsets[rows]).clip(_DIMMEST)
            range_m = np.linalg.norm(offsets[rows], axis=1) + 0.3
            features = np.log([nearby[rows] / light[rows], own / nearby[rows], range_m / 2]).T
            position = np.array(self.station.position)
            scanner = np.append(self.plot.to_local(position), position[2])
            toward = np.column_stack([returns.along[rows], returns.across[rows], returns.z[rows]])
            return unit(toward - scanner), features

        grid = grid_of(tile, COARSE_CELLS)
        cell = layer * STOREYS // _LAYERS * grid.size + cells_in(grid, along[kept], across[kept])
        lights = np.sqrt(_means(cell, reach, STOREYS * grid.size)).reshape(-1, *grid.shape)
        return Gaps(beam_m2, light, stopped / light, np.array(summary), lights, seen, around)

    def _offsets(self, along: Floats, across: Floats, z: Floats) -> Floats:
        places = self.plot.to_world(np.column_stack([along, across]))
        return (np.column_stack([places, z]) - self.station.position).astype(np.float32)


@cache
def _probes() -> Floats:
    """Places spread evenly through a unit cube."""
    return (0.5 + np.arange(_PROBES)[:, None] * _GOLDEN_3D ** -np.arange(1.0, 4)) % 1


def _cells(shares: Floats) -> tuple[Ints, Ints]:
    """The layer and the block of places in a unit cube."""
    cells = (shares.clip(0, 0.9999) * (_BLOCKS, _BLOCKS, _LAYERS)).astype(np.intp)
    return cells[:, 2], (cells[:, 2] // 2 * _BLOCKS + cells[:, 1]) * _BLOCKS + cells[:, 0]


def _means(cells: Ints, values: Floats, count: int) -> Floats:
    return np.bincount(cells, values, count) / np.bincount(cells, minlength=count).clip(1)
