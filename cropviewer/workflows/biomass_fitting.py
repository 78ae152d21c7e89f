"""Compares the methods on a trial's cuts, and saves the model of one.

Torch is loaded only while a network trains, so the window may import this.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cropviewer.biomass.comparing import Effort, Fitted, can_do_without, compare, learner_of
from cropviewer.biomass.intervals import Intervals
from cropviewer.biomass.lessons import Lessons
from cropviewer.biomass.model import BiomassModel, Settings
from cropviewer.biomass.scope import Scope
from cropviewer.biomass.standings import Standings
from cropviewer.core.biomass import (
    DATE_MEAN,
    METHODS,
    NETWORKS,
    NETWORKS_FROM,
    QUICK,
    SUBJECT,
    method_named,
    methods_named,
)
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.errors import InputError, explain
from cropviewer.core.progress import Curves, Progress, Watch, part, unwatched
from cropviewer.learning.cards import Card
from cropviewer.workflows.biomass_rows import card_scores
from cropviewer.workflows.biomass_samples import Fieldwork, Sampled, gather_samples
from cropviewer.workflows.field_readings import BadRow


@dataclass(frozen=True)
class Wishes:
    methods: Sequence[str] = ()  # with none: the quick ones and, given enough cuts, the networks
    use: str | None = None  # the method to save, in place of the one that is chosen
    within_days: int = NEAR_DAYS
    cut_outside: bool = False  # the cuts were not taken within the plots' outlines
    effort: Effort = Effort()

    def __post_init__(self) -> None:
        if self.use:
            method_named(self.use)
        if self.tried(0) == (DATE_MEAN,):
            raise InputError("The date's mean is always tried. Name a method to compare with it.")

    def tried(self, cuts: int) -> tuple[str, ...]:
        usual = QUICK + NETWORKS * (cuts >= NETWORKS_FROM)
        return methods_named([*(self.methods or usual), *filter(None, [self.use])])

    @property
    def networks_from(self) -> float:
        """Cuts."""
        if {*self.tried(0)} & {*NETWORKS}:
            return 0
        return math.inf if self.methods else NETWORKS_FROM


@dataclass(frozen=True)
class Fit:
    standings: Standings
    method: str  # that of the model
    card: Card
    left_out: tuple[BadRow, ...]
    notes: tuple[str, ...]


def fit_model(
    work: Fieldwork,
    wishes: Wishes,
    out: Path,
    progress: Progress,
    watch: Watch = unwatched,
    show: Callable[[Standings], None] = lambda standings: None,
    *,
    command: str = "",
) -> tuple[Fit, Sampled]:
    """`show` is given the standings once the quick methods are done, and after each network.

    When `watch` answers True, the comparison ends with the methods that are done.
    """
    basis, effort, measuring = work.basis, wishes.effort, part(progress, 0, 0.15)
    sampled = gather_samples(
        work, wishes.within_days, wishes.cut_outside, wishes.networks_from, measuring
    )
    samples, cuts = sampled.samples, sampled.lessons
    tried = wishes.tried(len(samples))
    failures: dict[str, Exception] = {}  # by network
    comparing, ending = part(progress, 0.15, 0.95), part(progress, 0.95, 1)
    standings = compare(samples, cuts, tried, effort, comparing, watch, show, failures.__setitem__)
    standings, method, fitted = _kept(standings, cuts, wishes, ending, failures)
    settings = Settings(
        method,
        basis,
        standings.has_skill(method),
        fitted.calibration,
        Intervals.of(standings.estimates[method], cuts.grams),
        Scope.of(cuts, work.plots, [sample.survey for sample in samples], sampled.cut_on),
        fitted.scorer.stored()[0],
    )
    notes = _outcome(standings, method, tried, wishes, failures)
    card = Card(
        method, method, SUBJECT, _data(standings, basis), command, 0, {},
        card_scores(standings, method), notes=(standings.verdict, *notes),
    )  # fmt: skip
    card = BiomassModel(settings, fitted.scorer).save(out, card)
    return Fit(standings, method, card, sampled.left_out, (*sampled.notes, *notes)), sampled


def _kept(
    standings: Standings,
    cuts: Lessons,
    wishes: Wishes,
    progress: Progress,
    failures: dict[str, Exception],
) -> tuple[Standings, str, Fitted]:
    """Fits one method to every cut. A network that fails leaves the standings for `failures`."""
    wanted = wishes.use and method_named(wishes.use)
    method = wanted if wanted and wanted in standings.estimates else standings.chosen

    def watching(curves: Curves) -> bool:
        progress(curves.step / curves.steps, f"{METHODS[method]}, on every cut")
        return False

    try:
        fitted = Fitted.of(method, learner_of(method, wishes.effort), cuts, watching)
    except Exception as error:
        if not can_do_without(method, error, standings):
            raise
        failures[method] = error
        others = {name: own for name, own in standings.estimates.items() if name != method}
        return _kept(replace(standings, estimates=others), cuts, wishes, progress, failures)
    return standings, method, fitted


def _data(standings: Standings, basis: str) -> str:
    dates = sorted(filter(None, set(standings.dates)))
    when = f", surveyed on {dates[0]}" if dates else ""
    if len(dates) > 1:
        when = f", surveyed on {len(dates)} dates from {dates[0]} to {dates[-1]}"
    cuts = " ".join(filter(None, [str(len(standings.samples)), basis, "cuts"]))
    return f"{cuts} in {len(set(standings.plots))} plots{when}"


def _outcome(
    standings: Standings,
    method: str,
    tried: Sequence[str],
    wishes: Wishes,
    failures: Mapping[str, Exception],
) -> list[str]:
    notes = [f"{METHODS[n]} failed, and is left out. {explain(e)}" for n, e in failures.items()]
    if stopped := [
        METHODS[name] for name in tried if name not in {*standings.estimates, *failures}
    ]:
        notes.append(f"The comparison was stopped before it had tried {', '.join(stopped)}.")
    elif not wishes.methods and len(standings.samples) < NETWORKS_FROM:
        notes.append(
            f"With under {NETWORKS_FROM} cuts, a network is tried only if it is asked for."
        )
    if method != standings.chosen:
        notes.append(f"The model is {METHODS[method]}, as was asked.")
    return notes
