"""Tries the strategies on the same folds, and makes the model of one. It touches no file."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from cropviewer.core.arrays import Arrays, Floats, Ints
from cropviewer.core.progress import Curves, Progress, Watch, nth, part, silent, unwatched
from cropviewer.core.readings import Sample
from cropviewer.lai.estimates import band_of
from cropviewer.lai.model import LaiModel
from cropviewer.lai.transfer.learners import LEARNERS, Lesson
from cropviewer.lai.transfer.standings import Standings
from cropviewer.lai.transfer.strategies import (
    FOR_LIDAR,
    STRATEGIES,
    USUAL_BUDGET,
    Budget,
    strategies_named,
)
from cropviewer.learning.folds import FOLDS, out_of_fold

Simulate = Callable[[Progress], Arrays]  # gives labelled tiles; only pooling asks for them

_SIMULATING = 0.2  # of pooling's time


class _StoppedError(Exception):
    pass


class _Stopper:
    """Drops the strategy under way when `watch` answers True."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._curves: Curves | None = None

    def watch(self, curves: Curves | None = None) -> bool:
        """With no curves, it asks with the last ones."""
        self._curves = curves or self._curves
        if self._curves and self._watch(self._curves):
            raise _StoppedError
        return False

    def simulate(self, simulate: Simulate, progress: Progress) -> Arrays:
        def report(share: float, doing: str) -> None:
            self.watch()
            progress(share, doing)

        try:
            return simulate(report)
        except (KeyboardInterrupt, BrokenExecutor):  # Ctrl+C reaches the simulating processes too
            self.watch()
            raise


def compare_strategies(
    model: LaiModel,
    samples: Sequence[Sample],
    tiles: Arrays,
    *,
    strategies: Sequence[str] = FOR_LIDAR,
    budget: Budget = USUAL_BUDGET,
    simulate: Simulate | None = None,
    progress: Progress = silent,
    watch: Watch = unwatched,
    show: Callable[[Standings], None] = lambda standings: None,
) -> Standings:
    """`tiles` are `stacked`, with a plot for each sample.

    The standings are shown after each strategy, the quick ones first. When `watch` answers True,
    the strategy under way is dropped, because a part of its folds cannot be compared.
    """
    stopper = _Stopper(watch)
    simulate = partial(stopper.simulate, simulate) if simulate else None
    standings, names = Standings.begun(tuple(samples), budget.seed), strategies_named(strategies)
    lesson = Lesson(model, tiles, standings.readings, standings.plots, budget)
    ends = np.cumsum([0, *(LEARNERS[name].cost for name in names)])
    for name, start, end in zip(names, ends / ends[-1], ends[1:] / ends[-1], strict=False):
        try:
            own, stage = _prepared(lesson, name, simulate, part(progress, float(start), float(end)))
            estimates = _tried(own, name, standings.folds, stage, stopper.watch)
        except _StoppedError:
            break
        show(standings := standings.adding(name, estimates))
    return standings


def refit(
    model: LaiModel,
    standings: Standings,
    tiles: Arrays,
    strategy: str,
    *,
    budget: Budget = USUAL_BUDGET,
    simulate: Simulate | None = None,
    progress: Progress = silent,
) -> LaiModel:
    """The strategy's model of all the samples, with the interval that its folds showed."""
    lesson = Lesson(model, tiles, standings.readings, standings.plots, budget)
    lesson, progress = _prepared(lesson, strategy, simulate, progress)
    stage = partial(_renamed, progress, "Learning from all the readings")
    kept = LEARNERS[strategy].learn(lesson, np.arange(len(standings.samples)), stage, unwatched)
    band = band_of(standings.estimates[strategy], standings.readings)
    return replace(kept, settings=replace(kept.settings, band=band))


def _prepared(
    lesson: Lesson, strategy: str, simulate: Simulate | None, progress: Progress
) -> tuple[Lesson, Progress]:
    """And the progress that is left for learning."""
    if strategy != "pooled" or not simulate:
        return lesson, progress
    simulated = simulate(part(progress, 0, _SIMULATING))
    return replace(lesson, simulated=simulated), part(progress, _SIMULATING, 1)


def _tried(lesson: Lesson, strategy: str, folds: Ints, progress: Progress, watch: Watch) -> Floats:
    learner = LEARNERS[strategy]

    def predict(known: Ints, asked: Ints) -> Floats:
        fold = int(folds[asked[0]])
        doing = f"{STRATEGIES[strategy].title}: fold {fold + 1} of {FOLDS}"
        stage = partial(_renamed, nth(progress, fold, FOLDS), doing)
        stage(0, doing)
        model = learner.learn(lesson, known, stage, watch)
        return lesson.estimates(model, asked, learner.same_features)

    return out_of_fold(folds, predict)


def _renamed(progress: Progress, name: str, share: float, doing: str) -> None:
    progress(share, name)
