"""The two directions in which a trial's straight edges run."""

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from cropviewer.core.arrays import Floats

_LEAF_M = 0.07
_WAVES_PER_M = (0.25, 4.0)
_BINS_PER_DEG = 4
_MOST_SKEW_DEG = 12
_MOST_VOTES = 150_000
_VOTE_BIN_M = 0.025


def edge_directions(relief: Floats, cell_m: float) -> tuple[Floats, Floats]:
    """Unit vectors (east, north) along rows and along alleys, in either order.

    Each is measured for itself, since a planter's alleys are seldom quite square to its rows.
    """
    slopes = _slopes(relief, cell_m)
    power = _power_by_angle(np.abs(slopes), cell_m)
    votes = _Votes(slopes, cell_m)
    first = votes.sharpest(power.argmax() / _BINS_PER_DEG)
    square = round((first + 90) * _BINS_PER_DEG)
    near = square + np.arange(-_MOST_SKEW_DEG * _BINS_PER_DEG, _MOST_SKEW_DEG * _BINS_PER_DEG + 1)
    skewed = near[power[near % len(power)].argmax()] / _BINS_PER_DEG
    second = max(votes.sharpest(first + 90), votes.sharpest(skewed), key=votes.sharpness)
    # Short rows give a vague peak, which long alleys can correct.
    first = max(first, votes.sharpest(second - 90), key=votes.sharpness)
    one, other = np.radians([first, second])
    return np.array([-np.sin(one), np.cos(one)]), np.array([-np.sin(other), np.cos(other)])


def _slopes(relief: Floats, cell_m: float) -> np.ndarray:
    """As complex numbers, east + i north. Capped, so that an edge counts by its length."""
    north, east = np.gradient(gaussian_filter(relief, max(_LEAF_M / cell_m, 0.6), truncate=3))
    slopes = np.nan_to_num(east + 1j * north, copy=False)
    sizes = np.abs(slopes)
    cap = np.quantile(sizes[sizes > 0], 0.95) if sizes.any() else 1
    return slopes / np.maximum(sizes, cap)


def _power_by_angle(edges: Floats, cell_m: float) -> Floats:
    """Parallel edges put their power on the line of the spectrum that is normal to them."""
    shape = [fft.next_fast_len(side, real=True) for side in edges.shape]
    power = np.abs(fft.rfft2(edges - edges.mean(), shape)) ** 2
    waves = fft.rfftfreq(shape[1], cell_m) + 1j * fft.fftfreq(shape[0], cell_m)[:, None]
    kept = (np.abs(waves) > _WAVES_PER_M[0]) & (np.abs(waves) < _WAVES_PER_M[1])
    count = 180 * _BINS_PER_DEG
    bins = np.round(np.angle(waves[kept], deg=True) * _BINS_PER_DEG).astype(int) % count
    sums = np.bincount(bins, power[kept], count).astype(float)
    return gaussian_filter1d(sums, _BINS_PER_DEG / 2, mode="wrap")


class _Votes:
    """A Hough transform: the steepest cells vote for the lines that they lie on."""

    def __init__(self, slopes: np.ndarray, cell_m: float) -> None:
        rng = np.random.default_rng(0)
        sizes = np.abs(slopes)
        rows, columns = np.nonzero(
            rng.random(sizes.shape, np.float32) * sizes.sum() < sizes * _MOST_VOTES
        )
        # Scattered within their cells, or the raster's own rows would win.
        self._north, self._east = (rng.random((2, len(rows))) + (rows, columns)) * cell_m
        self._doubled = np.exp(2j * np.angle(slopes[rows, columns])) * np.maximum(
            sizes[rows, columns] * _MOST_VOTES / max(sizes.sum(), 1), 1
        )

    def sharpness(self, normal_deg: float) -> float:
        if not len(self._east):
            return 0
        angle = np.radians(normal_deg)
        places = (self._east * np.cos(angle) + self._north * np.sin(angle)) / _VOTE_BIN_M
        agreement = (self._doubled * np.exp(-2j * angle)).real
        counts = np.bincount((places - places.min()).astype(int), agreement)
        return float((gaussian_filter1d(counts, 2, mode="constant") ** 2).sum())

    def sharpest(self, near_deg: float) -> float:
        for step in (0.15, 0.03, 0.006):
            reach = 12 if step > 0.1 else 3
            near_deg = max(near_deg + step * np.arange(-reach, reach + 1), key=self.sharpness)
        return near_deg
