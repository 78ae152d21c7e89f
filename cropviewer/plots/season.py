"""One trait over a season: each plot's curve, each group's, and the values to look at again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats

_UNUSUAL = 3.5  # robust standard deviations: Iglewicz and Hoaglin's rule
_FEWEST_PLOTS = 8


@dataclass(frozen=True)
class Outlier:
    plot_id: str
    survey: str
    value: float
    expected: float
    score: float  # robust standard deviations above what was expected
    against: str  # "trial" or "curve"


@dataclass(frozen=True)
class Agreement:
    """How a trait follows the user's own readings."""

    count: int
    r: float
    slope: float  # of the trait on the reading
    intercept: float
    rmse: float  # about that line


@dataclass(frozen=True)
class Season:
    plots: Sequence[str]
    surveys: Sequence[str]  # in order of date
    values: Floats  # (plots, surveys); NaN is unknown

    def group_means(self, groups: Mapping[str, str]) -> dict[str, Floats]:
        """The mean curve of each group. A plot that has no group is left out."""
        named = [groups.get(plot, "") for plot in self.plots]
        places = {name: place for place, name in enumerate(dict.fromkeys(named))}
        rows, known = np.array([places[name] for name in named], int), np.isfinite(self.values)
        sums, counts = np.zeros((2, len(places), len(self.surveys)))
        np.add.at(sums, rows, np.where(known, self.values, 0))
        np.add.at(counts, rows, known.astype(float))
        means = sums / np.where(counts, counts, np.nan)
        return {name: means[place] for name, place in places.items() if name}

    def outliers(self) -> list[Outlier]:
        """Values far from the rest of their survey, or off their own plot's curve; worst first."""
        middles, spreads = _middle_and_spread(self.values)
        scores = (self.values - middles) / spreads
        found = self._beyond(scores, np.broadcast_to(middles, scores.shape), "trial")
        if len(self.surveys) >= 3:
            # A plot tends to keep its rank. Its usual score, less this survey's, predicts it.
            usual = _medians_of_others(scores)
            leaps = scores - usual
            middle, spread = _middle_and_spread(leaps)
            leaps = (leaps - middle) / np.maximum(spread, 0.5)
            worst = np.abs(leaps) >= np.nan_to_num(np.abs(leaps)).max(axis=1, keepdims=True)
            expected = middles + usual * spreads
            found = self._beyond(np.where(worst, leaps, 0), expected, "curve") | found
        return sorted(found.values(), key=lambda outlier: -abs(outlier.score))

    def _beyond(self, scores: Floats, expected: Floats, against: str) -> dict[object, Outlier]:
        return {
            (plot, survey): Outlier(
                self.plots[plot],
                self.surveys[survey],
                float(self.values[plot, survey]),
                float(expected[plot, survey]),
                float(scores[plot, survey]),
                against,
            )
            for plot, survey in np.argwhere(np.abs(scores) > _UNUSUAL).tolist()
        }


def agreement(readings: Floats, traits: Floats) -> Agreement | None:
    """None with fewer than three pairs, or if either does not vary."""
    if len(readings) < 3 or not (np.ptp(readings) and np.ptp(traits)):
        return None
    slope, intercept = np.polynomial.Polynomial.fit(readings, traits, 1).convert().coef[::-1]
    rmse = np.sqrt(np.mean((traits - slope * readings - intercept) ** 2))
    r = np.corrcoef(readings, traits)[0, 1]
    return Agreement(len(readings), float(r), float(slope), float(intercept), float(rmse))


def _medians_of_others(values: Floats) -> Floats:
    """For each value, the median of the others in its row that are known; NaN if there are none."""
    order, known = np.argsort(values, axis=1), np.isfinite(values)  # NaN sorts last
    ranked, ranks = np.take_along_axis(values, order, axis=1), np.argsort(order, axis=1)
    others = known.sum(axis=1, keepdims=True) - known
    low, high = (
        np.take_along_axis(ranked, middle + (middle >= ranks), axis=1)
        for middle in (np.maximum(others - 1, 0) // 2, others // 2)
    )
    return np.where(others, (low + high) / 2, np.nan)


def _middle_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Each survey's median and robust standard deviation; NaN where it has too few values."""
    middles, spreads = np.full((2, values.shape[1]), np.nan)
    for survey, column in enumerate(values.T):
        if len(known := column[np.isfinite(column)]) >= _FEWEST_PLOTS:
            middles[survey] = np.median(known)
            apart = np.abs(known - middles[survey])
            # Where most plots share one value, as with no lodging, the median distance is 0.
            spreads[survey] = 1.4826 * np.median(apart) or 1.2533 * apart.mean() or np.nan
    return middles, spreads
