"""Where the pulses of one tripod scan went, those that never came back included.

A file holds no misses. But a scanner steps evenly in zenith and azimuth, so it fires as many
pulses into each cell of those angles, and the cells in which all came back tell how many.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.errors import UnmeasurableError

_CELL_RAD = np.radians(3)
_RINGS, _SECTORS = 61, 120
_NEAREST_M, _RANGE_STEP, _RANGES = 0.05, 0.06, 128  # steps of the range's logarithm
_STEEP_RING = 37  # from 111°, a pulse meets the soil within three times the scanner's height
_EVEN = 0.05
_LEAST_EVEN = 0.4  # of the steep cells that have returns
_FEWEST_PER_CELL = 3
_THICK, _CLOSE_STEP = 0.15, 61  # the share of the pulses that is stopped within 2 m

# Returns as offsets (n, 3) from the scanner, their shares of a pulse, and which are foliage.
Echoes = tuple[Floats, Floats, Mask]


@dataclass(frozen=True)
class Station:
    position: tuple[float, float, float]  # in the survey's coordinates
    pulses_per_rad2: float  # of zenith times azimuth
    passing: Floats  # (rings, sectors, ranges): the share of pulses that no foliage has stopped
    blind_deg: tuple[float, float]  # the cones of foliage that it missed: above it, and below

    @classmethod
    def of(cls, position: tuple[float, float, float], parts: Iterable[Echoes]) -> "Station":
        """From every return of the scan, in any number of parts."""
        counts = np.zeros((_RINGS, _SECTORS, _RANGES))
        lowest, highest = 0.0, np.pi
        for offsets, shares, leafy in parts:
            if len(offsets):
                ring, sector, step = _cells(offsets)
                counts += _blended(ring, sector, np.where(leafy, step, _RANGES - 1), shares)
                lowest, highest = max(lowest, ring.max()), min(highest, ring.min() * _CELL_RAD)
        came_back = counts.sum(axis=-1)
        usual = _fired_per_cell(came_back, lowest)
        fired = _fired(came_back, usual, highest / _CELL_RAD, lowest)
        stopped = counts[..., :-1].cumsum(axis=-1) - counts[..., :-1] / 2
        passing = (fired[..., None] - stopped) / np.maximum(fired, 1e-9)[..., None]
        # A canopy thins out to its top. If it is thick in the highest ring, the scan ended first.
        edge = min(math.ceil(highest / _CELL_RAD) + 1, _RINGS - 1)
        is_cut = stopped[edge, :, _CLOSE_STEP].sum() > _THICK * fired[edge].sum()
        blind_deg = math.degrees(highest) * is_cut, 180 - math.degrees(lowest * _CELL_RAD)
        return cls(position, usual / _CELL_RAD**2, passing.clip(0).astype(np.float32), blind_deg)

    def light(self, offsets: Floats) -> Floats:
        """The share of the pulses aimed at each place that reach it."""
        ring, sector, step = (np.rint(index).astype(np.intp) for index in _cells(offsets))
        return self.passing[ring, sector % _SECTORS, step]

    def beam_m2(self, offsets: Floats) -> Floats:
        """The cross-section that one pulse stands for, at each place."""
        level_m = np.hypot(offsets[:, 0], offsets[:, 1])
        return level_m * np.hypot(level_m, offsets[:, 2]) / self.pulses_per_rad2


def _cells(offsets: Floats) -> tuple[Floats, Floats, Floats]:
    level_m = np.hypot(offsets[:, 0], offsets[:, 1])
    range_m = np.maximum(np.hypot(level_m, offsets[:, 2]), _NEAREST_M)
    return (
        np.minimum(np.arctan2(level_m, offsets[:, 2]) / _CELL_RAD, _RINGS - 1.001),
        (np.arctan2(offsets[:, 1], offsets[:, 0]) + np.pi) / _CELL_RAD,
        np.minimum(np.log(range_m / _NEAREST_M) / _RANGE_STEP, _RANGES - 2),
    )


def _blended(ring: Floats, sector: Floats, step: Floats, shares: Floats) -> Floats:
    """Each return is shared among four cells, or the scanner's grid would beat against ours."""
    (row, column), step = (ring.astype(np.intp), sector.astype(np.intp)), np.rint(step).astype(int)
    down, right = ring - row, sector - column
    corners = [
        np.bincount(
            ((row + r) * _SECTORS + (column + c) % _SECTORS) * _RANGES + step,
            shares * (down if r else 1 - down) * (right if c else 1 - right),
            _RINGS * _SECTORS * _RANGES,
        )
        for r in (0, 1)
        for c in (0, 1)
    ]
    return np.sum(corners, axis=0, dtype=float).reshape(_RINGS, _SECTORS, _RANGES)


def _fired_per_cell(came_back: Floats, lowest_ring: float) -> float:
    smooth = uniform_filter(came_back, 3, mode=("nearest", "wrap"))
    steep = smooth[_STEEP_RING : max(int(lowest_ring) - 1, 0)]
    steep = steep[steep > 0]
    if len(steep) and (full := np.quantile(steep, 0.7)) >= _FEWEST_PER_CELL:
        even = steep[np.abs(steep / full - 1) < _EVEN]
        if len(even) >= _LEAST_EVEN * len(steep):
            return float(np.median(even))
    raise UnmeasurableError(
        "not_one_scan",
        "The points are not spread as one scan from that position would be. Check the position, "
        "and use one station's scan, neither thinned, cropped nor merged with others.",
    )


def _fired(came_back: Floats, usual: float, highest_ring: float, lowest_ring: float) -> Floats:
    """In each cell. None were fired into the blind cones, or into a sector with no returns."""
    rings = np.arange(_RINGS)[:, None]
    scanned = (rings >= highest_ring + 1) & (rings <= lowest_ring - 1)
    unscanned = came_back[_STEEP_RING:].sum(axis=0) == 0
    scanned = scanned & ~maximum_filter1d(unscanned, 5, mode="wrap")
    # Where every pulse comes back, its own count is exact. Elsewhere only the usual one is known.
    whole = (rings >= _STEEP_RING) & (came_back > (1 - 2 * _EVEN) * usual)
    fired = np.where(whole | ~scanned, came_back, np.maximum(usual, came_back))
    # Above the highest return there is only sky, if the scanner looked there at all.
    return np.where(rings < highest_ring + 1, np.maximum(usual * ~unscanned, came_back), fired)
