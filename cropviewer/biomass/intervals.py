"""90% intervals, from the errors that a method made on plots that it had not seen."""

from dataclasses import dataclass

import numpy as np

from cropviewer.biomass.calibration import Calibration
from cropviewer.biomass.lessons import Lessons
from cropviewer.core.arrays import Floats, Ints
from cropviewer.learning.folds import out_of_fold
from cropviewer.learning.metrics import covering

_POWERS = np.linspace(0, 1, 5)
_USUAL_POWER, _CONVICTION = 0.75, 2.0  # cuts of one size say nothing of the power


@dataclass(frozen=True)
class Intervals:
    """Half of an interval is a margin times the estimate to a power."""

    power: float
    margin: float  # on a date that has cuts
    margin_without: float  # on any other

    @classmethod
    def of(cls, held_out: Floats, scores: Floats, cuts: Lessons, by_date: bool) -> "Intervals":
        """`by_date` is for the date's mean, which has no use for `scores`."""
        misses = np.abs(held_out - cuts.grams)

        def surprise(power: float) -> float:  # of Laplace's distribution
            spreads = held_out**power
            fit = np.log(spreads).sum() + len(misses) * np.log(np.mean(misses / spreads) + 1e-12)
            return float(fit + _CONVICTION * (power - _USUAL_POWER) ** 2)

        power = float(min(_POWERS, key=surprise))
        margin = without = covering(misses / held_out**power)
        if cuts.dates.any():
            across = _from_other_dates(scores, cuts, by_date)
            without = max(margin, covering(np.abs(across - cuts.grams) / across**power))
        return cls(power, margin, without)

    def around(self, grams: Floats, has_cuts: bool) -> tuple[Floats, Floats]:
        half = (self.margin if has_cuts else self.margin_without) * grams**self.power
        return np.maximum(grams - half, 0), grams + half


def _from_other_dates(scores: Floats, cuts: Lessons, by_date: bool) -> Floats:
    def predict(known: Ints, asked: Ints) -> Floats:
        some = cuts[known]
        fitted = Calibration.of_means(some) if by_date else Calibration.fit(scores[known], some)
        return fitted.grams(scores[asked], cuts.days[asked])

    return out_of_fold(cuts.dates, predict)
