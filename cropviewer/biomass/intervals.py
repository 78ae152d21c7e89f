"""90% intervals, from the errors that a method made on plots that it had not seen."""

from dataclasses import dataclass
from functools import partial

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
    margin_between: float  # on another date of their season, or in another field
    margin_beyond: float  # in another season

    @classmethod
    def of(cls, held_out: Floats, scores: Floats, cuts: Lessons, by_date: bool) -> "Intervals":
        """`by_date` is for the date's mean, which has no use for `scores`."""
        misses = np.abs(held_out - cuts.grams)

        def surprise(power: float) -> float:  # of Laplace's distribution
            spreads = held_out**power
            fit = np.log(spreads).sum() + len(misses) * np.log(np.mean(misses / spreads) + 1e-12)
            return float(fit + _CONVICTION * (power - _USUAL_POWER) ** 2)

        power = float(min(_POWERS, key=surprise))
        estimates = [held_out, *(_from_other_dates(scores, cuts, by_date) or [held_out] * 2)]
        margins = [covering(np.abs(own - cuts.grams) / own**power) for own in estimates]
        return cls(power, *np.maximum.accumulate(margins).tolist())

    def around(self, grams: Floats, margin: float) -> tuple[Floats, Floats]:
        half = margin * grams**self.power
        return np.maximum(grams - half, 0), grams + half


def _from_other_dates(scores: Floats, cuts: Lessons, by_date: bool) -> list[Floats]:
    """Each cut's estimate with its date left out: with the dates' levels, and then without."""

    def predict(levels: bool, known: Ints, asked: Ints) -> Floats:
        some, own = cuts[known], scores[asked]
        line = Calibration.of_means(some) if by_date else Calibration.fit(scores[known], some)
        return line.about(own.mean(), own, cuts.days[asked] if levels or by_date else None)

    ways = (True, False) if cuts.dates.any() else ()
    return [out_of_fold(cuts.dates, partial(predict, levels)) for levels in ways]
