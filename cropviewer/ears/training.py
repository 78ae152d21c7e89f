"""Trains a completion model, from nothing or from another, on simulated ears and the user's."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import torch

from cropviewer.core.progress import Curves, Progress, Watch, part
from cropviewer.ears.examples import SPLITS
from cropviewer.ears.judging import judge, with_honest_intervals
from cropviewer.ears.loss import completion_loss
from cropviewer.ears.mirrors import mirrored_at_random
from cropviewer.ears.model import CompletionModel, new_network
from cropviewer.ears.recipes import Recipe
from cropviewer.ears.scenes import STRETCH, Scenes, gather
from cropviewer.ears.shapes import SHAPES
from cropviewer.ears.specimens import Specimen
from cropviewer.learning.cards import Card, save_model
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.learning.loop import Batch, Schedule, fit
from cropviewer.learning.nets.scpan import PRESETS, Scpan
from cropviewer.learning.nets.shape_prior import ShapePrior

_PRIOR_STEPS = 600  # however short the run: a half-learned prior spoils every width
_PRIOR_SHAPES = 1000
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 20, 2000
_BATCH_AND_RATE = {"compact": (96, 2e-3), "paper": (9, 3e-4)}
_TUNING_RATE = 0.15  # of the rate for training from nothing
# What making a view and measuring one cost, in examples learned from. They weigh the stages.
_VIEW_COST, _MEASURE_COST = 2, 2


@dataclass(frozen=True)
class Course:
    """What a model learns from, what it starts from, and what it is held against."""

    recipe: Recipe  # its `ears` are the training views of both kinds together
    own: Mapping[str, tuple[Specimen, ...]] = field(default_factory=dict)  # by split
    simulated_share: float = 1
    start: Path | None = None
    rival: Path | None = None
    learning_rate: float | None = None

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
        rate = self.learning_rate or rate * (_TUNING_RATE if self.start else 1)
        return Schedule(self.recipe.steps, batch, rate, self.recipe.seed)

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
    network = start.network if start else new_network(course.recipe.preset)
    sources = {split: course.scenes(split) for split in SPLITS}
    making, checking, learning, calibrating, testing = _stages(course, sources, progress)

    size = PRESETS[course.recipe.preset]
    train = gather(sources["train"], size, work, making)
    validation = gather(sources["validation"], size, work, checking)
    if not start:
        _learn_prior(network, train, validation, course.recipe.seed, learning)
    examples = [(s.key, s.count) for s in sources["train"] + sources["validation"]]
    key = hashlib.sha256(repr((examples, size, start and start.id, course.schedule)).encode())
    saved = Checkpoint(
        checkpoint or work / f"checkpoint-{key.hexdigest()[:16]}.safetensors", key.hexdigest()
    )
    curves = fit(
        network,
        lambda batch: completion_loss(network, batch),
        train,
        validation,
        course.schedule,
        learning,
        mirrored_at_random,
        watch,
        saved,
    )

    model = CompletionModel(card.name, shape, network, (1, 1))
    model = with_honest_intervals(model, sources["validation"], calibrating)
    scores, comparison = judge(model, rival, sources["test"], testing)
    card = replace(
        card,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        settings=model.settings,
        scores=scores,
        comparison=comparison,
        notes=(*_how_it_ended(curves), *card.notes),
    )
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    card = save_model(out, weights, card)
    saved.path.unlink(missing_ok=True)
    return card


def _stages(course: Course, sources: dict[str, list[Scenes]], progress: Progress) -> list[Progress]:
    train, held_out = (sum(s.count for s in sources[split]) for split in ("train", "validation"))
    costs = [
        train * _VIEW_COST,
        held_out * _VIEW_COST,
        course.schedule.steps * _BATCH_AND_RATE["compact"][0],
        held_out * (_VIEW_COST + _MEASURE_COST),
        held_out * (_VIEW_COST + _MEASURE_COST * (2 if course.rival else 1)),
    ]
    ends = [sum(costs[:stage]) / sum(costs) for stage in range(len(costs) + 1)]
    return [part(progress, *stage) for stage in zip(ends, ends[1:], strict=False)]


def _learn_prior(
    network: Scpan, train: Batch, validation: Batch, seed: int, progress: Progress
) -> None:
    size = network.size
    prior = ShapePrior(size.rings * size.sectors, size.prior_width)

    def loss(batch: Batch) -> torch.Tensor:
        # Point for point: from a random start, the Chamfer distance leaves the rings tangled.
        return torch.nn.functional.l1_loss(prior(batch["rings"].float()), batch["rings"].float())

    fit(
        prior,
        loss,
        {"rings": train["rings"]},
        {"rings": validation["rings"]},
        Schedule(_PRIOR_STEPS, 32, 3e-3, seed),
        lambda share, doing: progress(0, "Learning the usual shape"),
    )
    # In no order, because the user's ears come first and the prior keeps only its first codes.
    chosen = torch.randperm(len(train["rings"]))[:_PRIOR_SHAPES]
    network.adopt_prior(prior.cpu(), train["rings"][chosen].float())


def _how_it_ended(curves: Curves) -> list[str]:
    notes = []
    if curves.step < curves.steps:
        notes.append(f"Training was stopped after {curves.step:,} of {curves.steps:,} steps.")
    if curves.best.step == 0:
        notes.append("No step improved on the weights that it started with, so those were kept.")
    return notes
