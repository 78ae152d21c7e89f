"""A point's echo as one byte of its record, and a whole survey's echoes as a tally."""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.clouds import Echoes

_ANGLE_BITS, _ANGLE_STEP_DEG = 5, 2
_STEEPEST = 2**_ANGLE_BITS - 1
_MOST_RETURNS = 2 ** (8 - _ANGLE_BITS)
_NUMBERS = 16  # LAS counts a pulse's returns in four bits
_SHARES = (1 / ((np.arange(256) >> _ANGLE_BITS) + 1)).astype(np.float32)
_ANGLES_DEG = ((np.arange(256) & _STEEPEST) * _ANGLE_STEP_DEG).astype(np.float32)
_ROUNDING = 0.02  # of the later returns that the first ones promise


def packed(echoes: Echoes) -> Ints:
    """A number of returns that is 0, or less than the return's own number, counts as 1."""
    returns = np.where(echoes.returns < echoes.number, 1, echoes.returns).clip(1, _MOST_RETURNS)
    steps = np.minimum(np.abs(echoes.angle_deg) / _ANGLE_STEP_DEG + 0.5, _STEEPEST)
    return (returns.astype(np.uint8) - 1) << _ANGLE_BITS | steps.astype(np.uint8)


def counted(echoes: Echoes) -> Ints:
    """How many points have each number of returns (rows) and return number (columns)."""
    pairs = np.bincount(echoes.returns * _NUMBERS + echoes.number, minlength=_NUMBERS**2)
    return pairs.reshape(_NUMBERS, _NUMBERS)


@dataclass(frozen=True)
class Tally:
    several: bool = False  # some pulses have more than one return
    angled: bool = False  # scan angles were recorded
    firsts_only: bool = False  # the later returns were left out
    lasts_only: bool = False
    missing: float = 0.0  # the share of the pulses' energy whose returns are lost or misnumbered
    lacks_lasts: bool = False  # those are mostly the last ones, which reach the soil

    @classmethod
    def of(cls, counts: Ints, angled: bool) -> "Tally":
        """In a whole scan, pulses of n returns give as many first returns as second or nth."""
        ranks = [counts[n, 1 : n + 1] for n in range(1, _NUMBERS)]
        pulses = sum(each.max() for each in ranks) + counts[:, 0].sum()
        firsts, later, lasts = counts[2:, 1].sum(), counts[:, 2:].sum(), np.trace(counts[2:, 2:])
        firsts_only = bool(later < _ROUNDING * firsts)
        lost = 0 if firsts_only else sum(each.max() - each.mean() for each in ranks)
        misnumbered = np.triu(counts, 1)[:, 2:].sum()
        missing = float((lost + misnumbered) / max(pulses + counts[0, 1], 1))
        several, lasts_only = bool(counts[2:].any() or later), bool(firsts < _ROUNDING * lasts)
        lacks_lasts = not firsts_only and bool(lasts < 0.7 * firsts)
        return cls(several, angled, firsts_only, lasts_only, missing, lacks_lasts)

    def shares(self, codes: Ints) -> Floats:
        """Each return's share of its pulse. A first return that is left alone stands for it all."""
        return np.ones(len(codes), np.float32) if self.firsts_only else _SHARES.take(codes)

    def angles_deg(self, codes: Ints) -> Floats:
        return _ANGLES_DEG.take(codes) if self.angled else np.full(len(codes), np.nan, np.float32)
