"""How each method did on plots that it had not seen, and which one to use."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.biomass import DATE_MEAN, METHODS
from cropviewer.core.errors import InputError
from cropviewer.core.readings import Sample
from cropviewer.learning.folds import FOLDS, clearly_worse, numbered
from cropviewer.learning.metrics import mare, r_squared, r_squared_within, rmse
from cropviewer.learning.ranks import FEWEST_TO_RANK, rank_correlation, rank_correlation_within

FEWEST_CUTS, FEWEST_PLOTS = 10, FOLDS
ENOUGH_CUTS, _ENOUGH_PLOTS, _ENOUGH_A_DATE = 30, 12, 8
# Claiming skill takes more proof than preferring one method to another, for which a lead of one
# standard error is the custom.
_CHANCE, _ONE_ERROR = 0.05, 0.16
_SURE = 1.645  # standard errors, for the first of those chances


@dataclass(frozen=True)
class Score:
    """Named as the table's columns are. NaN is unknown."""

    method: str
    date: str | None  # None is all of them
    mae: float
    mare: float  # of the cuts that are not zero
    rmse: float
    r2: float
    spearman: float
    n: int
    r2_within_dates: float
    spearman_within_dates: float


@dataclass(frozen=True)
class Standings:
    samples: tuple[Sample, ...]
    folds: Ints  # of each sample
    # Of each sample, by a model that never saw its plot. They are by method, simplest first.
    estimates: dict[str, Floats] = field(default_factory=dict)

    def adding(self, method: str, estimates: Floats) -> "Standings":
        every = self.estimates | {method: estimates}
        return replace(self, estimates={name: every[name] for name in METHODS if name in every})

    @cached_property
    def cuts(self) -> Floats:
        return np.array([sample.value for sample in self.samples])

    @cached_property
    def plots(self) -> Ints:
        return numbered([sample.plot_id for sample in self.samples])

    @cached_property
    def dates(self) -> list[str]:
        return [str(sample.date or "") for sample in self.samples]

    def score(self, method: str, date: str | None = None) -> Score:
        rows = np.array([date in (None, own) for own in self.dates])
        found, cuts, dates = (
            self.estimates[method][rows],
            self.cuts[rows],
            numbered(self.dates)[rows],
        )
        many = np.bincount(dates)[dates] >= FEWEST_TO_RANK
        # Within a date, the mean ranks the plots by their folds alone.
        ranks = method != DATE_MEAN
        return Score(
            method,
            date,
            float(np.mean(np.abs(found - cuts))),
            mare(found, cuts),
            rmse(found, cuts),
            r_squared(found, cuts),
            rank_correlation(found, cuts) if ranks or np.ptp(dates) else np.nan,
            len(cuts),
            r_squared_within(found[many], cuts[many], dates[many]) if many.any() else np.nan,
            rank_correlation_within(found, cuts, dates) if ranks else np.nan,
        )

    @property
    def scores(self) -> list[Score]:
        return [self.score(method) for method in self.estimates]

    @property
    def scores_by_date(self) -> list[Score]:
        return [self.score(m, date) for date in sorted(set(self.dates)) for m in self.estimates]

    def beats(self, method: str, rival: str, chance: float = _CHANCE) -> bool:
        return clearly_worse(self._errors(rival), self._errors(method), self.plots, chance)

    def has_skill(self, method: str) -> bool:
        """Whether it tells the plots of one date apart. A lower error alone could be a better
        guess at each date's level."""
        ranking = rank_correlation_within(self.estimates[method], self.cuts, numbered(self.dates))
        pairs = sum(count - 1 for count in Counter(self.dates).values() if count >= FEWEST_TO_RANK)
        return bool(ranking * pairs**0.5 > _SURE) and self.beats(method, DATE_MEAN)

    @property
    def best(self) -> str:
        return min(self.estimates, key=lambda method: float(np.mean(self._errors(method) ** 2)))

    @property
    def chosen(self) -> str:
        """The simplest with skill that is not clearly worse than the best. A lead may be luck."""
        skilled = list(filter(self.has_skill, self.estimates)) or [DATE_MEAN]
        best = min(skilled, key=lambda method: float(np.mean(self._errors(method) ** 2)))
        return next(method for method in skilled if not self.beats(best, method, _ONE_ERROR))

    @property
    def are_few(self) -> bool:
        return len(self.samples) < ENOUGH_CUTS or len(set(self.plots)) < _ENOUGH_PLOTS

    @property
    def verdict(self) -> str:
        chosen, best, plots = self.chosen, self.best, len(set(self.plots))
        if chosen == DATE_MEAN:
            words = [
                "No method beats the date's mean by more than chance could, so these cuts show no "
                "skill in telling the plots of one date apart."
            ]
        else:
            own, baseline = self.score(chosen), self.score(DATE_MEAN)
            words = [
                f"{METHODS[chosen]} is chosen. It beats the date's mean, with an RMSE of "
                f"{own.rmse:,.0f} g/m² against {baseline.rmse:,.0f}, and ranks the plots of one "
                f"date with a correlation of {own.spearman_within_dates:.2f}."
            ]
            if best != chosen:
                words.append(
                    f"As a share of each date's mean, {METHODS[best]} has a smaller error, but its "
                    "lead could be chance."
                )
        if self.are_few:
            words.append(
                f"{len(self.samples)} cuts in {plots} plots are too few to be sure of the errors "
                f"or the intervals. Take {ENOUGH_CUTS} or more, in at least {_ENOUGH_PLOTS} plots."
            )
        elif np.median(list(Counter(self.dates).values())) < _ENOUGH_A_DATE:
            words.append(
                f"Most dates have under {_ENOUGH_A_DATE} cuts, which is too few to be sure. "
                "Cut more plots on fewer dates."
            )
        elif chosen == DATE_MEAN:
            words.append("Check that the cuts' plot IDs match the layout's.")
        return " ".join(words)

    def _errors(self, method: str) -> Floats:
        """As shares of their date's mean, so that the heaviest dates do not decide alone."""
        dates = numbered(self.dates)
        means = (np.bincount(dates, self.cuts) / np.bincount(dates))[dates]
        return (self.estimates[method] - self.cuts) / np.maximum(means, 0.02 * self.cuts.mean())


def check_enough(samples: Sequence[Sample], cause: str = "") -> None:
    plots = len({sample.plot_id for sample in samples})
    if plots < FEWEST_PLOTS or len(samples) < FEWEST_CUTS:
        raise InputError(
            f"Too few cuts can be used: {len(samples)}, in {plots} plots, with repeats counted "
            f"once. It takes {FEWEST_CUTS} in {FEWEST_PLOTS} plots at the least, and "
            f"{ENOUGH_CUTS} to do well.{cause}"
        )
    if len({sample.value for sample in samples}) == 1:
        raise InputError(f"Every cut is {samples[0].value:g} g/m². Check the column of weights.")
