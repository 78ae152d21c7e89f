"""How the strategies did out of fold, and which one to offer. The window may import it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.errors import InputError
from cropviewer.core.readings import Sample
from cropviewer.lai.transfer.strategies import (
    AS_IT_IS,
    DATE_MEAN,
    FEWEST_PLOTS,
    FEWEST_SAMPLES,
    FROM_TRAITS,
    STRATEGIES,
)
from cropviewer.learning.folds import (
    clearly_worse,
    group_means,
    grouped_folds,
    numbered,
    out_of_fold,
)
from cropviewer.learning.metrics import r_squared, r_squared_within, rmse

_FEW_PLOTS = 20


@dataclass(frozen=True)
class Score:
    strategy: str
    date: str | None  # None for all dates together; empty for surveys that have none
    n: int
    rmse: float
    r2: float  # NaN if the readings do not vary
    r2_within_dates: float
    bias: float


@dataclass(frozen=True, eq=False)
class Standings:
    samples: tuple[Sample, ...]
    folds: Ints  # of each sample
    # Of each sample, by a model that never saw its plot. They are by strategy, simplest first.
    estimates: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def begun(cls, samples: tuple[Sample, ...], seed: int) -> "Standings":
        """With the folds, and with the date's mean as the one to beat."""
        check_enough(samples)
        plots = [sample.plot_id for sample in samples]
        begun = cls(samples, grouped_folds(numbered(plots), seed))
        values, dates = begun.readings, numbered(begun.dates)
        means = out_of_fold(begun.folds, lambda *rows: group_means(values, dates, *rows))
        return begun.adding(DATE_MEAN, means)

    def adding(self, strategy: str, estimates: Floats) -> "Standings":
        every = self.estimates | {strategy: estimates}
        return replace(self, estimates={name: every[name] for name in STRATEGIES if name in every})

    @property
    def readings(self) -> Floats:
        return np.array([sample.value for sample in self.samples])

    @property
    def plots(self) -> Ints:
        return numbered([sample.plot_id for sample in self.samples])

    @property
    def dates(self) -> list[str]:
        return [str(sample.date or "") for sample in self.samples]

    def score(self, strategy: str, date: str | None = None) -> Score:
        rows = np.array([date in (None, own) for own in self.dates])
        found, truth = self.estimates[strategy][rows], self.readings[rows]
        within = r_squared_within(found, truth, numbered(self.dates)[rows])
        figures = rmse(found, truth), r_squared(found, truth), within, float(np.mean(found - truth))
        return Score(strategy, date, len(truth), *figures)

    @property
    def scores(self) -> list[Score]:
        """Of all dates together, and then of each if there are several."""
        dates = sorted(set(self.dates))
        each = dates if len(dates) > 1 else []
        return [self.score(name, date) for date in (None, *each) for name in self.estimates]

    def beats(self, strategy: str, rival: str) -> bool:
        errors = (self.estimates[name] - self.readings for name in (rival, strategy))
        return clearly_worse(next(errors), next(errors), self.plots)

    @property
    def models(self) -> list[str]:
        """The strategies that give a model, which the date's mean does not."""
        return [name for name in self.estimates if name != DATE_MEAN]

    @property
    def best(self) -> str:
        return min(self.models, key=lambda name: self.score(name).rmse)

    @property
    def winner(self) -> str:
        """The simplest that is not clearly worse than the best, whose lead may be luck."""
        best = self.best
        return next(name for name in self.models if not self.beats(best, name))

    @property
    def verdict(self) -> str:
        winner, best, plots = self.winner, self.best, len(set(self.plots))
        words = [self._against_the_model(winner)] if AS_IT_IS in self.estimates else []
        words.append(self.against_the_date(winner))
        if round(self.score(best).rmse, 2) < round(self.score(winner).rmse, 2):
            words.append(
                f"{STRATEGIES[best].title} has the least error ({self.score(best).rmse:.2f}), "
                "but its lead could be chance."
            )
        if plots < _FEW_PLOTS:
            words.append(f"{plots} plots are too few to be sure; read {_FEW_PLOTS} or more.")
        return " ".join(words)

    def against_the_date(self, strategy: str) -> str:
        errors = f"RMSE {self.score(strategy).rmse:.2f} against {self.score(DATE_MEAN).rmse:.2f}"
        it = "The regression" if strategy == FROM_TRAITS else "It"
        if self.beats(strategy, DATE_MEAN) and self.score(strategy).r2_within_dates > 0:
            return f"{it} tells the plots of one date apart: {errors} for the date's mean."
        return (
            f"{it} does not clearly beat the date's mean ({errors}), so these readings do not show "
            "that it can tell the plots of one date apart."
        )

    def _against_the_model(self, winner: str) -> str:
        before, after = self.score(AS_IT_IS).rmse, self.score(winner).rmse
        if winner == AS_IT_IS:
            if len(self.models) == 1:
                return f"Only the model as it is was tried (RMSE {before:.2f})."
            return f"Keep the model as it is (RMSE {before:.2f}): nothing clearly beats it."
        how = "beats" if self.beats(winner, AS_IT_IS) else "may beat"
        return (
            f"{STRATEGIES[winner].title} {how} the model as it is: "
            f"RMSE {after:.2f} against {before:.2f}."
        )


def check_enough(samples: Sequence[Sample], cause: str = "") -> None:
    plots = len({sample.plot_id for sample in samples})
    if plots < FEWEST_PLOTS or len(samples) < FEWEST_SAMPLES:
        raise InputError(
            f"Too few readings can be used: {len(samples)}, in {plots} plots, with repeats "
            f"counted once. It takes {FEWEST_SAMPLES} in {FEWEST_PLOTS} plots at the least, and a "
            f"few dozen to do well.{cause}"
        )
