"""From samples to a comparison and a model file, wherever the samples came from."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.lai import lai_subject
from cropviewer.core.progress import Progress, Watch, part
from cropviewer.lai.datasets import Dataset
from cropviewer.lai.surface_model import SURFACE_SUBJECT
from cropviewer.lai.transfer.from_traits import compare_traits, refit_traits
from cropviewer.lai.transfer.standings import Standings
from cropviewer.lai.transfer.strategies import (
    AS_IT_IS,
    FROM_TRAITS,
    STRATEGIES,
    Budget,
    strategies_named,
)
from cropviewer.learning.cards import Card, read_card, shipped_model
from cropviewer.learning.runs import usual_work
from cropviewer.workflows.field_readings import BadRow
from cropviewer.workflows.lai_samples import Sampled
from cropviewer.workflows.lai_tuning_files import card_scores, write_tables

_COMPARING = 0.9  # of the time


@dataclass(frozen=True)
class Wishes:
    model: Path | None  # to start from; None is the shipped one
    strategies: Sequence[str]
    use: str | None
    budget: Budget
    work: Path | None
    command: str = ""  # for the card


@dataclass(frozen=True)
class Tuning:
    sensor: str
    standings: Standings  # with the scores, the winner, the verdict, and points for 1:1 charts
    left_out: tuple[BadRow, ...]
    notes: tuple[str, ...]
    key: str  # names everything that the standings depend on
    used: str = ""  # the strategy whose model was saved
    card: Card | None = None


def knows(model: Path, sampled: Sampled) -> int:
    """How many of the samples the model has learned from."""
    learned = set(read_card(model).learned_from)
    return sum(bool(marks & learned) for marks in sampled.marks)


def tune(
    sampled: Sampled,
    wishes: Wishes,
    out: Path | None,
    earlier: Tuning | None,
    progress: Progress,
    watch: Watch,
    show: Callable[[Standings], None],
) -> Tuning:
    if sampled.sensor == "photos":
        tuning = _from_photos(sampled, wishes, out)
        show(tuning.standings)
    else:
        tuning = _from_lidar(sampled, wishes, out, earlier, progress, watch, show)
    if out:
        write_tables(out, tuning.standings)
    return tuning


def _from_photos(sampled: Sampled, wishes: Wishes, out: Path | None) -> Tuning:
    if wishes.use not in (None, FROM_TRAITS):
        raise InputError(
            f"A cloud from photos has no pulses, so its only strategy is {FROM_TRAITS}, "
            f"not {wishes.use}."
        )
    standings = compare_traits(sampled.samples, sampled.traits, wishes.budget.seed)
    tuning = Tuning(sampled.sensor, standings, sampled.left_out, sampled.notes, "")
    if not out:
        return tuning
    model = refit_traits(standings, sampled.traits, sampled.tasks[0].base.options.cut_m)
    blank = Card("", "Ridge regression", SURFACE_SUBJECT, "", "", 0, {}, {})
    card = _card(blank, out, sampled, standings, FROM_TRAITS, wishes.command)
    return replace(tuning, used=FROM_TRAITS, card=model.save(out, card))


def _from_lidar(
    sampled: Sampled,
    wishes: Wishes,
    out: Path | None,
    earlier: Tuning | None,
    progress: Progress,
    watch: Watch,
    show: Callable[[Standings], None],
) -> Tuning:
    from cropviewer.lai.model import LaiModel
    from cropviewer.lai.transfer.comparing import compare_strategies, refit

    if wishes.use == FROM_TRAITS:
        raise InputError(f"The strategy {FROM_TRAITS} is for clouds from photos, not for LiDAR.")
    path, budget = wishes.model or shipped_model(lai_subject(sampled.sensor)), wishes.budget
    model, start, tiles = LaiModel.load(path), read_card(path), sampled.tiles
    scenes = Dataset(model.settings.kind, "train", budget.scenes, budget.seed)
    simulate = partial(scenes.gather, wishes.work or usual_work())
    inputs = start.id, budget, sampled.samples, [(t.base.key, t.sensing) for t in sampled.tasks]
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()
    if earlier and earlier.key == key and wishes.use in (None, *earlier.standings.models):
        standings = earlier.standings
    else:
        names = strategies_named(wishes.strategies, wishes.use)
        standings = compare_strategies(
            model, sampled.samples, tiles, strategies=names, budget=budget, simulate=simulate,
            progress=part(progress, 0, _COMPARING), watch=watch, show=show,
        )  # fmt: skip
        progress = part(progress, _COMPARING, 1)
    tuning = Tuning(sampled.sensor, standings, sampled.left_out, sampled.notes, key)
    if not out:
        return tuning
    used = wishes.use or standings.winner
    if used not in standings.models:
        note = f"The comparison stopped before {used} was done, so the winner so far was saved."
        used, tuning = standings.winner, replace(tuning, notes=(*tuning.notes, note))
    kept = refit(model, standings, tiles, used, budget=budget, simulate=simulate, progress=progress)
    card = _card(start, out, sampled, standings, used, wishes.command)
    return replace(tuning, used=used, card=kept.save(out, card))


def _card(
    start: Card, out: Path, sampled: Sampled, standings: Standings, used: str, command: str
) -> Card:
    marks = {mark for marks in sampled.marks for mark in marks}
    own = f"{len(sampled.samples)} samples of the user's in {len(set(standings.plots))} plots"
    if used in (FROM_TRAITS, "measured"):
        data, learned = own, marks
    elif used == AS_IT_IS:
        data, learned = f"{start.data}, with its interval set on {own}", set(start.learned_from)
    else:
        data, learned = f"{own}, starting from {start.id}", marks | set(start.learned_from)
    strategy, winner = STRATEGIES[used], standings.winner
    verdict = standings.verdict
    if used != winner:
        verdict = (
            f"It was chosen over {STRATEGIES[winner].title}. {standings.against_the_date(used)}"
        )
    if command and " --use " not in command:
        command += f" --use {used}"
    return Card(
        out.stem, start.network, start.subject, data, command, 0, {},
        card_scores(standings, used),
        notes=(f"{strategy.title}. {strategy.meaning}", verdict, *sampled.notes),
        learned_from=tuple(sorted(learned)), validated_on=tuple(sorted(marks)),
    )  # fmt: skip
