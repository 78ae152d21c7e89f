"""Two surveys laid over each other: how well each patch of land agrees under each small move."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse
from scipy.ndimage import gaussian_filter

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Bounds, Point
from cropviewer.plots.grid import Grid, Raster

LONGEST_STEP_M = 1.25
WIDEST_TURN_DEG = 1.2
_CELL_M = 0.1
_MOST_CELLS = 2_000_000
_SMALLEST_PATCH_M = 1.6
_MOST_PATCHES = 250
_LOWEST_CROP_M = 0.03
_TEXTURE_M = 0.3


def crop_level_m(heights: Raster) -> float:
    """The height of the taller crop, or of the ridges where nothing grows."""
    sample = heights.values.ravel()[:: 1 + heights.values.size // 200_000]
    raised = sample[sample > _LOWEST_CROP_M]
    return max(float(np.percentile(raised, 75)) if len(raised) else 0, 2 * _LOWEST_CROP_M)


@dataclass(frozen=True)
class Looks:
    """A survey in terms that last while the crop grows."""

    layers: Floats  # (layers, rows, columns), the most trusted first; 0 where nothing is known
    known: Floats  # (rows, columns), 1 or 0

    @classmethod
    def of(cls, heights: Raster, grid: Grid) -> "Looks":
        own, seen = heights.grid, np.isfinite(heights.values)
        down = _averaging(own.south - grid.south, own.cell_m, grid.cell_m, own.shape, grid.shape, 0)
        along = _averaging(own.west - grid.west, own.cell_m, grid.cell_m, own.shape, grid.shape, 1)
        tall = np.where(seen, heights.values / crop_level_m(heights), 0).astype(np.float32)
        weight, cover, relief = (
            down @ values @ along.T
            for values in (
                seen.astype(np.float32),
                ((tall - 0.15) / 0.3).clip(0, 1),
                tall.clip(-0.3, 1.6),
            )
        )
        known, weight = (weight > 0).astype(np.float32), weight.clip(1e-6)
        relief /= weight

        def around(values: Floats, within_m: float) -> Floats:
            sigma = within_m / grid.cell_m
            total = gaussian_filter(values * known, sigma, truncate=2.5)
            return np.asarray(total / gaussian_filter(known, sigma, truncate=2.5).clip(1e-6))

        texture = np.tanh((relief - around(relief, _TEXTURE_M)) / 0.1)
        return cls(np.stack([cover / weight, 0.5 * texture]) * known, known)


def _averaging(start_m, cell_m, new_cell_m, shape, new_shape, axis):
    reach = max(new_cell_m / cell_m, 1)
    middles = ((np.arange(new_shape[axis]) + 0.5) * new_cell_m - start_m) / cell_m - 0.5
    old = np.floor(middles).astype(int)[:, None] + np.arange(
        -math.ceil(reach), math.ceil(reach) + 2
    )
    weights = 1 - abs(old - middles[:, None]) / reach
    used = (weights > 0) & (old >= 0) & (old < shape[axis])
    entries = weights[used].astype(np.float32), (used.nonzero()[0], old[used])
    return sparse.csr_array(entries, shape=(new_shape[axis], shape[axis]))


def common_grid(first: Grid, second: Grid) -> Grid | None:
    a, b = first.bounds, second.bounds
    shared = Bounds(
        max(a.west, b.west), max(a.south, b.south), min(a.east, b.east), min(a.north, b.north)
    )
    if min(shared.width_m, shared.height_m) < 2 * LONGEST_STEP_M:
        return None
    coarsest_m = math.sqrt(shared.width_m * shared.height_m / _MOST_CELLS)
    cell_m = max(_CELL_M, coarsest_m, first.cell_m, second.cell_m)
    return Grid.over(shared.grown(LONGEST_STEP_M), cell_m)


class Overlay:
    def __init__(self, moving: Looks, fixed: Looks, grid: Grid) -> None:
        self._cell_m = grid.cell_m
        shared = moving.known * fixed.known
        side = round(
            max(_SMALLEST_PATCH_M / grid.cell_m, math.sqrt(shared.sum() / _MOST_PATCHES), 4)
        )
        room = [(0, -count % side) for count in grid.shape]

        def patches(values, border):
            padded = np.pad(values, np.add(room, border))
            return sliding_window_view(padded, (side + 2 * border,) * 2)[::side, ::side]

        crop = patches(moving.layers[0] * shared, 0).sum(axis=(2, 3))
        used = patches(shared, 0).any(axis=(2, 3))
        middles = (np.argwhere(used)[:, ::-1] + 0.5) * side * grid.cell_m
        pivot = np.average(middles, axis=0, weights=crop[used] + 1e-6)
        self.pivot: Point = (grid.west + float(pivot[0]), grid.south + float(pivot[1]))
        self._arms = middles - pivot
        self.radius_m = float(np.hypot(*self._arms.T).max()) + side * grid.cell_m / 2
        reach_m = LONGEST_STEP_M + self.radius_m * math.radians(WIDEST_TURN_DEG)
        self._reach = reach = math.ceil(reach_m / grid.cell_m) + 2
        size = (fft.next_fast_len(side + 2 * reach, real=True),) * 2

        def spectra(values, border):
            return fft.rfft2(patches(values, border)[used], size)

        def sums(ours, theirs):
            return fft.irfft2(spectra(ours, 0).conj() * theirs, size)[
                :, : 2 * reach + 1, : 2 * reach + 1
            ]

        known, surfaces, masses = spectra(fixed.known, reach), [], []
        for ours, theirs in zip(moving.layers, fixed.layers, strict=True):
            mass = patches(abs(ours), 0)[used].sum(axis=(1, 2))[:, None, None]
            products, met = sums(ours, spectra(theirs, reach)), sums(abs(ours), known)
            # Where the other survey ends, the rest of the patch speaks for the part that is lost.
            seen = met / (mass + 1e-3)
            trust = (seen[:, self._near(), self._near()].min(axis=(1, 2))).clip(0, 1)[:, None, None]
            surfaces.append(products / seen.clip(0.02) * trust * grid.cell_m**2)
            masses.append((mass * trust).ravel() * grid.cell_m**2)
        self._surfaces = np.stack(surfaces).astype(np.float32)
        self.masses_m2 = np.stack(masses)

    def _near(self):
        cells = round(LONGEST_STEP_M / self._cell_m)
        return slice(self._reach - cells, self._reach + cells + 1)

    def agreement(self, turn_deg: float, steps_m: Floats) -> Floats:
        """(layers, patches, north, east)"""
        swing = math.radians(turn_deg) * self._arms[:, ::-1] * (-1, 1)
        places = (swing.T[..., None] + steps_m) / self._cell_m + self._reach
        away = (places[..., None] - np.arange(2 * self._reach + 1)).astype(np.float32)
        weights = np.exp(-np.minimum(away**2, 20)) * (abs(away) < 4)
        east, north = weights / weights.sum(axis=-1, keepdims=True)
        return north @ self._surfaces @ east.transpose(0, 2, 1)
