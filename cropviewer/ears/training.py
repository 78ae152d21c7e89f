"""Trains a completion model, from nothing or from another, on simulated ears and the user's."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import torch

from cropviewer.core.progress import Curves, Progress, Watch, part
from cropviewer.ears.judging import judge, with_honest_intervals
from cropviewer.ears.loss import completion_loss, patch_loss
from cropviewer.ears.mirrors import mirrored_at_random
from cropviewer.ears.model import CompletionModel, new_network
from cropviewer.ears.prior import learn_prior
from cropviewer.ears.recipes import Recipe
from cropviewer.ears.scenes import STRETCH, Scenes, gather
from cropviewer.ears.shapes import SHAPES
from cropviewer.ears.specimens import Specimen
from cropviewer.learning.cards import Card, Comparison, save_model
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.learning.loop import Schedule, fit
from cropviewer.learning.nets.scpan import PRESETS, Scpan
from cropviewer.learning.runs import how_it_ended
from cropviewer.learning.splits import SPLITS
from cropviewer.learning.tensors import weights_of
from cropviewer.parallel.team import once

_FEWEST_HELD_OUT, _MOST_HELD_OUT = 20, 2000
_BATCH_AND_RATE = {"standard": (96, 2e-3), "compact": (96, 2e-3), "paper": (9, 3e-4)}
_PATCH_BATCH_AND_RATE = 128, 3e-3
_TUNING_RATE = 0.15  # of the rate for training from nothing
# The rough costs of making a view, measuring one and taking a step, which weigh the stages.
_VIEW_COST, _MEASURE_COST, _STEP_COST = 1, 1, 30


@dataclass(frozen=True)
class Course:
    """What a model learns from, what it starts from, and what it is held against."""

    recipe: Recipe  # its `ears` are the training views of both kinds together
    own: Mapping[str, tuple[Specimen, ...]] = field(default_factory=dict)  # by split
    simulated_share: float = 1
    start: Path | None = None
    rival: Path | None = None
    learning_rate: float | None = None
    patch_only: bool = False  # `start` stays as it is, and gains a patch network

    def scenes(self, split: str) -> list[Scenes]:
        """The user's ears, if there are any, and then the simulated ones."""
        shape, views, seed = self.recipe.shape, self.recipe.ears, self.recipe.seed
        simulated = round(views * self.simulated_share)
        own = views - simulated
        if split != "train":
            simulated = own = min(max(views // 10, _FEWEST_HELD_OUT), _MOST_HELD_OUT)
        sources = [Scenes(shape, split, own, seed, self.own[split])] if self.own else []
        return [*sources, Scenes(shape, split, simulated, seed)]

    @property
    def schedule(self) -> Schedule:
        batch, rate = _BATCH_AND_RATE[self.recipe.preset]
        if self.patch_only:
            batch, rate = _PATCH_BATCH_AND_RATE
        elif self.start:
            rate *= _TUNING_RATE
        return Schedule(self.recipe.steps, batch, self.learning_rate or rate, self.recipe.seed)

    @property
    def length_m(self) -> tuple[float, float]:
        """The shortest and the longest that it learns from."""
        own = [body.length_m for specimen in self.own.get("train", ()) for body in specimen.bodies]
        lengths = [*SHAPES[self.recipe.shape].length_m, *(n * by for n in own for by in STRETCH)]
        return min(lengths), max(lengths)


def train_model(
    course: Course,
    card: Card,
    out: Path,
    work: Path,
    checkpoint: Path | None,
    progress: Progress,
    watch: Watch,
) -> Card:
    """Fills in the `card`. `work` keeps the examples and, with no other named, the checkpoint."""
    shape = replace(SHAPES[course.recipe.shape], length_m=course.length_m)
    rival = CompletionModel.load(course.rival) if course.rival else None
    start = CompletionModel.load(course.start) if course.start else None
    torch.manual_seed(course.recipe.seed)
    network = _first_network(course, start)
    sources = {split: course.scenes(split) for split in SPLITS}
    making, checking, learning, calibrating, testing = _stages(course, sources, progress)

    size = PRESETS[course.recipe.preset]
    train = gather(sources["train"], size, work, making)
    validation = gather(sources["validation"], size, work, checking)
    if not start:
        learn_prior(network, train, validation, course.recipe.seed, learning)
    examples = [(s.key, s.count) for s in sources["train"] + sources["validation"]]
    key = hashlib.sha256(repr((examples, size, start and start.id, course.schedule)).encode())
    saved = Checkpoint(
        checkpoint or work / f"checkpoint-{key.hexdigest()[:16]}.safetensors", key.hexdigest()
    )
    curves = fit(
        network,
        partial(patch_loss if course.patch_only else completion_loss, network),
        train,
        validation,
        course.schedule,
        learning,
        mirrored_at_random,
        watch,
        saved,
    )
    trained = CompletionModel(card.name, shape, network, (1, 1))
    least = start.margin_factors if start and not course.patch_only else (0, 0)

    def finish() -> Card:
        model = with_honest_intervals(trained, sources["validation"], least, calibrating)
        written = _save(out, model, card, curves, *judge(model, rival, sources["test"], testing))
        saved.path.unlink(missing_ok=True)
        return written

    return once(finish)


def _save(
    out: Path,
    model: CompletionModel,
    card: Card,
    curves: Curves,
    scores: dict[str, float],
    comparison: Comparison | None,
) -> Card:
    network = model.network
    if comparison and curves.best.step == 0:
        comparison = replace(comparison, verdict="Keep the current model: nothing was learned.")
    card = replace(
        card,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        settings=model.settings,
        scores=scores,
        comparison=comparison,
        notes=(*how_it_ended(curves), *card.notes),
    )
    weights = weights_of(network)
    return save_model(out, weights, card)


def _first_network(course: Course, start: CompletionModel | None) -> Scpan:
    network = new_network(course.recipe.preset)
    if start:
        network.load_state_dict(start.network.state_dict(), strict=not course.patch_only)
    return network


def _stages(course: Course, sources: dict[str, list[Scenes]], progress: Progress) -> list[Progress]:
    train, held_out = (sum(s.count for s in sources[split]) for split in ("train", "validation"))
    costs = [
        train * _VIEW_COST,
        held_out * _VIEW_COST,
        course.schedule.steps * _STEP_COST,
        held_out * (_VIEW_COST + _MEASURE_COST),
        held_out * (_VIEW_COST + _MEASURE_COST * (2 if course.rival else 1)),
    ]
    ends = [sum(costs[:stage]) / sum(costs) for stage in range(len(costs) + 1)]
    return [part(progress, *stage) for stage in zip(ends, ends[1:], strict=False)]
