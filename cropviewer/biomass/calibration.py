"""From a method's score and a date to grams."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from cropviewer.biomass.lessons import Lessons
from cropviewer.core.arrays import Floats, Ints

# In cuts: what it takes to move a date off the season's curve, and to give dates their own slope.
_OFFSET_PRIOR, _SLOPE_PRIOR, _ANY_PRIOR = 0.5, 0.005, 2e-5


@dataclass(frozen=True)
class Calibration:
    """A power law through the season, off which each date with cuts has a level of its own.

    A crop gets denser as it grows, so a tenth more size is worth more between two dates than
    between two plots. The plots of a date therefore have their own slope, about their center.
    """

    intercept: float
    slope: float
    within: float  # added to the slope, about a date's center
    days: tuple[int, ...]
    centers: tuple[float, ...]  # each date's mean score
    offsets: tuple[float, ...]

    @classmethod
    def fit(cls, scores: Floats, cuts: Lessons) -> "Calibration":
        """By gamma quasi-likelihood, which unlike a line through logarithms allows a cut of zero
        and aims at the mean."""
        days, first = np.unique(cuts.days, return_index=True)
        centers, middle = cuts.date_means(scores), scores.mean()
        columns = np.ones(len(scores)), scores - middle, scores - centers
        design = np.column_stack([*columns, cuts.days[:, None] == days])
        priors = np.array([0, _ANY_PRIOR, _SLOPE_PRIOR, *[_OFFSET_PRIOR] * len(days)])
        level, slope, within, *offsets = _gamma_fit(design, priors, cuts).tolist()
        dates = tuple(days.tolist()), tuple(centers[first].tolist()), tuple(offsets)
        return cls(level - slope * float(middle), slope, within, *dates)

    @classmethod
    def of_means(cls, cuts: Lessons) -> "Calibration":
        days, first = np.unique(cuts.days, return_index=True)
        logs = np.log(cuts.scales[first])
        return cls(0, 0, 0, tuple(days.tolist()), (0.0,) * len(days), tuple(logs.tolist()))

    def grams(self, scores: Floats, days: Ints) -> Floats:
        """A date with no cuts takes its center from these scores."""
        date = np.unique(days, return_inverse=True)[1]
        own = (np.bincount(date, scores) / np.bincount(date))[date]
        return self.about(np.where(np.isin(days, self.days), self.center(days), own), scores, days)

    def center(self, days: Ints) -> Floats:
        """Of dates with cuts."""
        return np.interp(days, self.days, self.centers)

    def about(self, centers: Floats | float, scores: Floats, days: Ints | None) -> Floats:
        """With no `days`, as in another season, the level is that of the power law."""
        offsets = 0 if days is None else np.interp(days, self.days, self.offsets)
        within = self.within * (scores - centers)
        return np.exp(self.intercept + self.slope * scores + within + offsets)

    def deviance(self, scores: Floats, cuts: Lessons) -> float:
        grams = self.grams(scores, cuts.days)
        return float(np.sum(cuts.grams / grams + np.log(grams)))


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
