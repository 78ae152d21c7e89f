"""90% intervals, from the errors that a method made on plots that it had not seen."""

import math
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.learning.metrics import covering

_POWERS = np.linspace(0, 1, 5)
_USUAL_POWER, _CONVICTION = 0.75, 2.0  # cuts of one size say nothing of the power
_WIDEST = 50  # times the estimate; such an interval tells nothing


@dataclass(frozen=True)
class Intervals:
    """Half of an interval is the margin times the estimate to a power."""

    power: float
    margin: float

    @classmethod
    def of(cls, held_out: Floats, cuts: Floats) -> "Intervals":
        misses = np.abs(held_out - cuts)

        def surprise(power: float) -> float:  # of Laplace's distribution
            spreads = held_out**power
            fit = np.log(spreads).sum() + len(misses) * np.log(np.mean(misses / spreads) + 1e-12)
            return float(fit + _CONVICTION * (power - _USUAL_POWER) ** 2)

        power = float(min(_POWERS, key=surprise))
        return cls(power, covering(misses / held_out**power))

    def around(self, grams: float, doubt: float = 0) -> tuple[float, float] | tuple[None, None]:
        """`doubt` is that of the survey's level, in logarithms."""
        share = self.margin * grams ** (self.power - 1)
        low = grams / math.exp(math.hypot(math.log1p(-share), doubt)) if share < 1 else 0.0
        high = grams * math.exp(math.hypot(math.log1p(share), doubt))
        return (low, high) if high < _WIDEST * grams else (None, None)
