"""Gaps as seen from the air, where every pulse comes back from something."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.lai import ScannerKind
from cropviewer.core.plots import Bounds
from cropviewer.lai.pictures import COARSE_CELLS
from cropviewer.lai.returns import CUT_M, SPHERICAL_G, Gaps, Keeps, Returns
from cropviewer.plots.grid import Grid

_FLOOR = 0.5  # of a pulse, taken to reach the soil where none did
_BAND_DEG, _LINES_APART_DEG = 20, 3
_FEWEST_IN_BAND = 200
_CELL_M = 0.05
_WINDOWS = 3, 7, 15  # cells
_LEVEL_M = 0.01
_LEAST_COVERED = 0.6
_DENSEST = 6000  # pulses per m², past which a network sees no difference


def beer_lambert(returns: Returns) -> float:
    """Effective plant area index, from the share of each band of scan angles that reaches soil.

    Each return counts as its share of one pulse, and leaves are taken to face every way alike.
    """
    angles = np.nan_to_num(returns.angle_deg)
    band = _bands(angles)
    pulses = np.bincount(band, returns.share)
    # A few stray pulses would give a band no soil by chance, so they join the nearest full one.
    full = np.flatnonzero(pulses >= min(_FEWEST_IN_BAND, pulses.max()))
    band = np.abs(np.arange(len(pulses))[:, None] - full).argmin(axis=1)[band]
    pulses, soil, cosines = (
        np.bincount(band, returns.share * factor)
        for factor in (1, returns.height <= CUT_M, np.cos(np.radians(angles)))
    )
    depths = np.log(np.maximum(pulses / np.maximum(soil, _FLOOR), 1))
    return float(depths @ cosines / pulses.sum() / SPHERICAL_G)


def _bands(angles_deg: Floats) -> Ints:
    """Bands part between flight lines, and within a run of angles only if that is very wide.

    A slanting line's last pulses over a plot meet only leaves there, and its first only soil.
    In bands of their own they would not make up for each other.
    """
    degrees = angles_deg.astype(np.intp)
    seen = np.flatnonzero(np.bincount(degrees))
    runs = np.split(seen, np.flatnonzero(np.diff(seen) > _LINES_APART_DEG) + 1)
    starts = [part[0] for run in runs for part in np.array_split(run, len(run) // _BAND_DEG or 1)]
    return (np.searchsorted(starts, np.arange(seen[-1] + 1), "right") - 1)[degrees]


@dataclass(frozen=True)
class FromAbove:
    kind: ScannerKind = "airborne"

    def gaps(self, returns: Returns, tile: Bounds, top_m: float, keeps: Keeps) -> Gaps:
        share, leafy = returns.share, returns.height > CUT_M
        pulses, angles = float(share.sum(dtype=float)), np.radians(returns.angle_deg)
        known = not np.isnan(angles[0])
        cosines = np.cos(angles) if known else np.ones_like(share)
        level = (returns.height.clip(0) / _LEVEL_M).astype(np.intp)
        layers = np.bincount(level, share)
        under = np.maximum(layers.cumsum() - layers / 2, _FLOOR) / pulses
        light = under[level].astype(np.float32)

        grid = Grid.over(tile, _CELL_M)
        cell = np.minimum(grid.cells_of(returns.along, returns.across), grid.size - 1)
        fired, soil = (
            np.bincount(cell, weights, grid.size).astype(float).reshape(grid.shape)
            for weights in (share, share * ~leafy)
        )
        covered = _covered(fired)
        density = pulses / (covered * tile.width_m * tile.height_m)
        local = np.stack([_depths(fired, soil, cells) for cells in _WINDOWS], axis=-1)
        local = local.reshape(grid.size, -1)
        lower = [share[returns.height <= cut_m].sum() for cut_m in (0.035, CUT_M, 0.15, 0.3)]
        summary = [
            *np.log(pulses / np.maximum(lower, _FLOOR)) / 2,
            *(fired.ravel() @ local / pulses),  # Lang and Xiang's average of logarithms
            math.log(min(density, _DENSEST) / 1000),
            known,
            *((2 * angles.mean(), 4 * angles.std()) if known else (0, 0)),
            2 * np.mean(share < 1),
            3 * np.mean(share < 0.4),
            np.mean(share[~leafy] < 1) if not leafy.all() else 0,
        ]

        def around(rows: Ints) -> tuple[Floats, Floats]:
            # A file tells how far a beam slants, but not which way.
            return np.outer(cosines[rows], (0, 0, -1)), local[cell[rows]]

        shadow = leafy * share * cosines / (light * pulses)
        beam_m2, lights = (
            np.full_like(share, 1 / density),
            np.zeros((0, COARSE_CELLS, COARSE_CELLS)),
        )
        seen = float(covered >= _LEAST_COVERED * keeps(*grid.centers()).mean())
        return Gaps(beam_m2, light, shadow, np.array(summary), lights, seen, around)


def _depths(fired: Floats, soil: Floats, cells: int) -> Floats:
    """Half the optical depth in a window around each cell."""
    fired, soil = (uniform_filter(c, cells, mode="constant") * cells**2 for c in (fired, soil))
    return np.log((fired + _FLOOR) / (soil + _FLOOR)) / 2


def _covered(fired: Floats) -> float:
    """The share of the tile that the survey covers, and that is not excluded."""
    cells = max(math.ceil(math.sqrt(8 / fired.mean())), 9)
    return max(float(np.mean(uniform_filter(fired, cells) > 1e-6)), 0.05)
