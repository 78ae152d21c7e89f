"""Sharpens a tripod's position, which a tape or a GNSS pole gives to a few centimetres at best.

That is too coarse: the leaves nearest the scanner would seem to shade the wrong part of the canopy.
Seen from the true position, and from no other, the downward pulses are spread evenly.
"""

from itertools import product

import numpy as np
from scipy.optimize import minimize

from cropviewer.core.arrays import Floats

_CELL_DEG = 4
_RINGS, _SECTORS = 90 // _CELL_DEG + 2, 360 // _CELL_DEG
_FLATTEST_RING = 21 // _CELL_DEG + 1  # pulses that dip less may never meet the soil
_EVEN = 0.01
_FIRST_STEP_M, _FARTHEST_M = 0.12, 0.5
_CLEARLY_BETTER = 0.65
_MOST_TRIES = 150


def correction(offsets: Floats, shares: Floats) -> Floats:
    """The step to the true position, given returns (n, 3) from the stated one. Mostly nil."""
    lower = offsets[:, 2] < _FIRST_STEP_M - 0.3 * np.hypot(offsets[:, 0], offsets[:, 1])
    places, shares = offsets[lower].T.astype(np.float32), shares[lower]

    def unevenness(step: Floats) -> float:
        return _unevenness(places - step[:, None].astype(np.float32), shares)

    if (stated := unevenness(np.zeros(3))) < _EVEN:
        return np.zeros(3)
    simplex = np.vstack([np.zeros(3), _FIRST_STEP_M * np.eye(3)])
    options = {"initial_simplex": simplex, "xatol": 0.002, "fatol": 1, "maxfev": _MOST_TRIES}
    best = minimize(unevenness, np.zeros(3), method="Nelder-Mead", options=options)
    is_better = best.fun < _CLEARLY_BETTER * stated and np.linalg.norm(best.x) <= _FARTHEST_M
    return best.x if is_better else np.zeros(3)


def _unevenness(places: Floats, shares: Floats) -> float:
    """The usual share by which the pulses in a cell of dip and azimuth differ from the others'."""
    x, y, z = places
    ring = np.degrees(np.arctan2(-z, np.sqrt(x * x + y * y))).clip(0) / _CELL_DEG
    sector = (np.degrees(np.arctan2(y, x)) + 180) / _CELL_DEG
    row, column = np.floor(ring), np.floor(sector)
    cell, down, right = (row * (_SECTORS + 1) + column).astype(np.intp), ring - row, sector - column
    counts = np.zeros((_RINGS, _SECTORS))
    # Blended among four cells, or the scanner's grid would beat against this one.
    for (r, by_ring), (c, by_sector) in product(*(enumerate((1 - t, t)) for t in (down, right))):
        found = np.bincount(cell, shares * by_ring * by_sector, _RINGS * (_SECTORS + 1))
        counts += np.roll(found.reshape(_RINGS, -1)[:, :-1], (r, c), axis=(0, 1))
    steep = counts[_FLATTEST_RING:-2]
    steep = steep[steep > 0]
    if not len(steep):
        return 0
    misses = np.sort(np.abs(np.log(steep / np.median(steep))))
    return float(misses[: 2 * len(misses) // 3 + 1].mean())  # the rest may border a blind cone
