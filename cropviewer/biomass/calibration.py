"""From a method's score and a date to grams."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from cropviewer.biomass.lessons import UNDATED, Lessons
from cropviewer.core.arrays import Floats, Ints

# In cuts: what it takes to move a date off the season's curve, and to give dates their own slope.
_OFFSET_PRIOR, _SLOPE_PRIOR, _ANY_PRIOR = 0.5, 0.005, 2e-5
_SEASON_DAYS = 120  # the most between two dates with cuts, or beyond one
# Rules of thumb for what no cut tells, as half of a 90% interval in logarithms.
_DOUBT_A_DAY, _DOUBT_OF_GROWTH, _DOUBT_OF_FIELD, _DOUBT_OF_SEASON = 0.04, 0.15, 0.15, 0.5
_MOST_DOUBT = 2.5


@dataclass(frozen=True)
class Level:
    """What a survey's typical plot weighs."""

    center: float  # that plot's score
    log: float  # of its g/m²
    doubt: float = 0  # what an interval gains, in logarithms, where no cut tells the level


@dataclass(frozen=True)
class Calibration:
    """Each date with cuts has a level, about which its plots follow a power law.

    A crop gets denser as it grows, so a tenth more size is worth more between two dates than
    between two plots. The season therefore has a slope of its own.
    """

    slope: float
    season_slope: float
    days: tuple[int, ...]
    levels: tuple[Level, ...]

    @classmethod
    def fit(cls, scores: Floats, cuts: Lessons) -> "Calibration":
        """By gamma quasi-likelihood, which unlike a line through logarithms allows a cut of zero
        and aims at the mean."""
        days, middle = np.unique(cuts.days), scores.mean()
        centers = np.array([center_of(scores[cuts.days == day]) for day in days])
        columns = np.ones(len(scores)), scores - middle, scores - centers[cuts.dates]
        design = np.column_stack([*columns, cuts.days[:, None] == days])
        priors = np.array([0, _ANY_PRIOR, _SLOPE_PRIOR, *[_OFFSET_PRIOR] * len(days)])
        mean, season, within, *offsets = _gamma_fit(design, priors, cuts).tolist()
        logs = mean + season * (centers - middle) + offsets
        levels = map(Level, centers.tolist(), logs.tolist())
        return cls(season + within, season, tuple(days.tolist()), tuple(levels))

    @classmethod
    def of_means(cls, cuts: Lessons) -> "Calibration":
        days, first = np.unique(cuts.days, return_index=True)
        levels = (Level(0, log) for log in np.log(cuts.scales[first]).tolist())
        return cls(0, 0, tuple(days.tolist()), tuple(levels))

    def about(self, level: Level, scores: Floats) -> Floats:
        return np.exp(level.log + self.slope * (scores - level.center))

    def grams(self, scores: Floats, days: Ints) -> Floats:
        """In the cuts' own field. A date with no cuts takes its center from these scores."""
        grams = np.empty(len(scores))
        for day in np.unique(days).tolist():
            own = scores[days == day]
            level = self.level_on(day) if day in self.days else self.inferred(day, center_of(own))
            grams[days == day] = self.about(level, own)
        return grams

    def level_on(self, day: int) -> Level:
        return self.levels[self.days.index(day)]

    def inferred(self, day: int, center: float) -> Level:
        """For a survey in which nothing was cut, from its date and its plots' typical score."""
        near = neighbours(self.days, day)
        if len(near) == 2:
            return self._between(day, center, *near)
        # In another season, the date whose crop was most alike stands in.
        alike = min(self.levels, key=lambda level: abs(level.center - center))
        level = self.level_on(near[0]) if near else alike
        growth = self.season_slope * (center - level.center)
        doubt = _DOUBT_OF_SEASON
        if near:
            doubt = min(_DOUBT_A_DAY * abs(day - near[0]), _MOST_DOUBT) or _DOUBT_OF_FIELD
        return Level(center, level.log + growth, math.hypot(doubt, growth / 2))

    def _between(self, day: int, center: float, first_day: int, last_day: int) -> Level:
        """Halfway between what the date says and what the size says. Size runs ahead of mass, and
        the calendar knows nothing of the weather."""
        first, last = self.level_on(first_day), self.level_on(last_day)
        by_date, grown = (day - first_day) / (last_day - first_day), last.center - first.center
        by_size = min(max((center - first.center) / grown, 0), 1) if grown else by_date
        share, rise = (by_date + by_size) / 2, last.log - first.log
        # A crop that is not between the two in size is scaled as a plot would be.
        beyond = self.slope * (center - first.center - by_size * grown)
        doubt = (abs(by_size - by_date) / 2 + _DOUBT_OF_GROWTH * min(share, 1 - share)) * abs(rise)
        return Level(center, first.log + share * rise + beyond, math.hypot(doubt, beyond))

    def deviance(self, scores: Floats, cuts: Lessons) -> float:
        grams = self.grams(scores, cuts.days)
        return float(np.sum(cuts.grams / grams + np.log(grams)))


def center_of(scores: Floats) -> float:
    """The median, so that a few failed plots do not move the others."""
    return float(np.median(scores))


def neighbours(days: Sequence[int], day: int) -> tuple[int, ...]:
    """Of the dates with cuts: the two that it lies between, or else the nearest of its season."""
    if UNDATED in (day, *days):
        return ()
    at = bisect(days, day)
    around = tuple(days[max(at - 1, 0) : at + 1])
    if len(around) == 2 and day not in around and around[1] - around[0] <= _SEASON_DAYS:
        return around
    nearest = min(around, key=lambda other: abs(other - day))
    return (nearest,) if abs(nearest - day) <= _SEASON_DAYS else ()


def _gamma_fit(design: Floats, priors: Floats, cuts: Lessons) -> Floats:
    # A date whose cuts are all zero would sink without end.
    grams = np.maximum(cuts.grams, 1e-3 * cuts.scales)
    # The least-squares fit to logarithms is the start, and its curvature makes the problem round.
    basis = np.linalg.inv(np.linalg.cholesky(design.T @ design + np.diag(priors))).T
    whitened, penalty = design @ basis, basis.T * priors @ basis

    def loss(at: Floats) -> tuple[float, Floats]:
        logs = whitened @ at
        ratios = grams * np.exp(-logs)
        value = np.sum(ratios + logs) + at @ penalty @ at / 2
        return value, whitened.T @ (1 - ratios) + penalty @ at

    found: Floats = basis @ minimize(loss, whitened.T @ cuts.logs, jac=True, method="L-BFGS-B").x
    return found
