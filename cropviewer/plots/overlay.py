"""One survey slid over another in patches, which then vote on each move.

A trial repeats itself, so a slip by one row is told from the truth only at its edges and gaps. A
single correlation would drown those few places; a vote can hear that they all say the same.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.plots import Point
from cropviewer.plots.looks import Looks

LONGEST_STEP_M = 1.25
CLEARLY = 3.5  # times chance
_SMALLEST_PATCH_M = 1.6
_SMALLEST_PATCH_CELLS = 4
_MOST_PATCHES = 160
_LEAST_CHANCE_M2 = 0.03
_TREND, _LARGEST_TREND = 0.15, 0.02
_SLACK = 0.005  # of a patch's crop: differences this small come from the grid, in every patch alike


@dataclass(frozen=True)
class Agreement:
    """How well each patch fits the other survey, as an area, under any move within reach."""

    surfaces_m2: Floats  # (patches, north, east), in cells; no move is in the middle
    crop_m2: Floats  # (patches,)
    arms_m: Floats  # (patches, 2), from the pivot
    cell_m: float
    side_m: float

    def __add__(self, other: "Agreement") -> "Agreement":
        surfaces, crop = self.surfaces_m2 + other.surfaces_m2, self.crop_m2 + other.crop_m2
        return replace(self, surfaces_m2=surfaces, crop_m2=crop)

    def scores(self, turn_deg: float, east_m: Floats, north_m: Floats) -> Floats:
        """(patches, north, east), for a turn and then each of the steps."""
        x, y = math.radians(turn_deg) * self.arms_m.T[..., None]
        return self._blur(north_m + x) @ self.surfaces_m2 @ self._blur(east_m - y).swapaxes(1, 2)

    def plausible_steps(self, scores: Floats, steps_m: Floats) -> Mask:
        """The steps (north, east) that are not clearly worse than the best."""
        north, east = np.unravel_index(scores.sum(axis=0).argmax(), scores.shape[1:])
        away_m = np.hypot.outer(steps_m - steps_m[north], steps_m - steps_m[east]).ravel()
        # An outline that crosses a patch costs it away / side. A much smaller loss is only a trend,
        # such as ridges that flatten towards the headland, and trends change from date to date.
        trends = np.minimum(_TREND * away_m / self.side_m, _LARGEST_TREND).astype(np.float32)
        doubts = self.doubts(scores.reshape(len(scores), -1), trends)
        return np.reshape(doubts < CLEARLY, scores.shape[1:])

    def doubts(self, scores: Floats, trends: Floats | float = 0) -> Floats:
        """How much worse than the best each move is, given scores (patches, moves).

        The unit is chance, as shown by the patches that prefer the move to the best one.
        """
        losses = scores[:, scores.sum(axis=0).argmax(), None] - scores
        crop = self.crop_m2[:, None]
        dissent = np.minimum(losses + _SLACK * crop, 0)
        chance = np.sqrt(2 * np.einsum("pm,pm->m", dissent, dissent) + _LEAST_CHANCE_M2**2)
        slack = (_SLACK + trends) * crop
        return np.asarray((losses - losses.clip(-slack, slack)).sum(axis=0) / chance)

    def _blur(self, moves_m: Floats) -> Floats:
        """Weights that read between cells. Unlike linear ones, they do not favour whole cells."""
        cells = np.arange(self.surfaces_m2.shape[1], dtype=np.float32)
        places = (moves_m / self.cell_m + len(cells) // 2).astype(np.float32)
        weights = np.exp(-np.minimum((places[..., None] - cells) ** 2, 20))
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


class Overlay:
    """The land that two surveys share, cut into square patches."""

    def __init__(self, moving: Looks, fixed: Looks) -> None:
        grid, shared = moving.grid, moving.known * fixed.known
        self._cell_m, self._known = grid.cell_m, fixed.known
        smallest = max(_SMALLEST_PATCH_M / grid.cell_m, _SMALLEST_PATCH_CELLS)
        self._side = round(max(smallest, math.sqrt(shared.sum() / _MOST_PATCHES)))
        self._used = self._windows(shared, 0).any(axis=(2, 3))
        crop = self._windows(moving.cover * shared, 0)[self._used].sum(axis=(1, 2))
        side_m = self._side * grid.cell_m
        middles = (np.argwhere(self._used)[:, ::-1] + 0.5) * side_m + (grid.west, grid.south)
        east, north = np.average(middles, axis=0, weights=crop + 1e-6).tolist()
        self.pivot: Point = east, north
        self._arms_m = middles - self.pivot
        self.radius_m = float(np.hypot(*self._arms_m.T).max()) + side_m / 2

    def agreement(self, moving: Floats, fixed: Floats, step_m: float, turn_deg: float) -> Agreement:
        """Of one of the surveys' maps, for moves up to that step and turn."""
        reach = math.ceil((step_m + self.radius_m * math.radians(abs(turn_deg))) / self._cell_m) + 2
        crop = self._windows(abs(moving), 0)[self._used].sum(axis=(1, 2))
        seen = self._slid(abs(moving), self._known, reach) / (crop[:, None, None] + 1e-3)
        # Where the other survey ends, the rest of a patch speaks for the part that is lost.
        # Otherwise the move that lines up the two flights' outlines would win.
        scores = self._slid(moving, fixed, reach) / seen.clip(0.02)
        near = round(LONGEST_STEP_M / self._cell_m)
        steps = slice(reach - near, reach + near + 1)
        weights = seen[:, steps, steps].min(axis=(1, 2)).clip(0, 1) * self._cell_m**2
        return Agreement(
            scores * weights[:, None, None],
            crop * weights,
            self._arms_m,
            self._cell_m,
            self._side * self._cell_m,
        )

    def _slid(self, moving: Floats, fixed: Floats, reach: int) -> Floats:
        """Each patch's product with what lies under it, after each step of whole cells."""
        size = (fft.next_fast_len(self._side + 2 * reach, real=True),) * 2
        ours = fft.rfft2(self._windows(moving, 0)[self._used], size)
        theirs = fft.rfft2(self._windows(fixed, reach)[self._used], size)
        theirs *= np.conj(ours, out=ours)
        steps = slice(2 * reach + 1)
        return np.asarray(fft.irfft2(theirs, size, overwrite_x=True)[:, steps, steps])

    def _windows(self, values: Floats, border: int) -> Floats:
        room = [(border, border + -count % self._side) for count in values.shape]
        windows = sliding_window_view(np.pad(values, room), (self._side + 2 * border,) * 2)
        return windows[:: self._side, :: self._side]
