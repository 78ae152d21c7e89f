"""Trains a completion model on simulated ears: the prior first, then SCPAN."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from safetensors.torch import load_file
from threadpoolctl import threadpool_limits

from cropviewer import __version__
from cropviewer.core.processes import exit_with_parent
from cropviewer.core.progress import Progress, part
from cropviewer.ears.evaluation import margins_needed, scores, simulated_errors
from cropviewer.ears.examples import make_examples
from cropviewer.ears.loss import completion_loss, mirrored_at_random
from cropviewer.ears.model import CompletionModel, new_network
from cropviewer.ears.recipes import Recipe
from cropviewer.ears.shapes import SHAPES
from cropviewer.formats.files import whole_file
from cropviewer.learning.cards import Card, save_model
from cropviewer.learning.loop import Batch, Schedule, fit
from cropviewer.learning.nets.scpan import PRESETS, Scpan
from cropviewer.learning.nets.shape_prior import ShapePrior

_SHARD = 1000
_PRIOR_STEPS = 600  # however short the run: a half-learned prior spoils every width
_MOST_HELD_OUT = 2000
_BATCH_AND_RATE = {"compact": (96, 2e-3), "paper": (9, 3e-4)}


def train_model(recipe: Recipe, out: Path, work: Path, progress: Progress) -> Card:
    """`work` keeps the simulated examples for the next run, and the best weights so far."""
    held_out = min(_MOST_HELD_OUT, max(recipe.ears // 10, 20))
    train = _examples(recipe, "train", recipe.ears, work, part(progress, 0, 0.17))
    validation = _examples(recipe, "validation", held_out, work, part(progress, 0.17, 0.18))
    torch.manual_seed(recipe.seed)
    network = new_network(recipe.preset)
    _learn_prior(network, train, validation, recipe, part(progress, 0.18, 0.19))

    card = Card(
        name=out.stem,
        network="SCPAN",
        subject=recipe.shape,
        data=f"{recipe.ears:,} simulated shapes, each seen once by a simulated depth camera",
        command=recipe.command,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        settings={"preset": recipe.preset, "margin_factors": (2.3, 2.3)},
        scores={},
    )
    fit(
        network,
        lambda batch: completion_loss(network, batch),
        train,
        validation,
        Schedule(recipe.steps, *_BATCH_AND_RATE[recipe.preset], recipe.seed),
        part(progress, 0.19, 0.97),
        augment=mirrored_at_random,
    )
    return _save(out, network, _judged(card, network, recipe, held_out, part(progress, 0.97, 1)))


def _examples(recipe: Recipe, split: str, count: int, work: Path, progress: Progress) -> Batch:
    shards = [range(start, min(start + _SHARD, count)) for start in range(0, count, _SHARD)]
    pool = ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), exit_with_parent)
    parts: list[Batch] = []
    try:
        progress(0, "Simulating ears")
        for path in pool.map(partial(_shard, recipe, split, work), shards):
            parts.append(load_file(path))
            progress(len(parts) / len(shards), "Simulating ears")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return {name: torch.cat([shard[name] for shard in parts]) for name in parts[0]}


def _shard(recipe: Recipe, split: str, work: Path, ears: range) -> Path:
    name = __version__, recipe.shape, recipe.preset, recipe.seed, split, ears.start, ears.stop
    path = work / f"{'-'.join(map(str, name))}.safetensors"
    if not path.exists():
        with threadpool_limits(1), whole_file(path) as draft:
            size = PRESETS[recipe.preset]
            save_file(make_examples(recipe.shape, split, ears, recipe.seed, size), draft)
    return path


def _learn_prior(
    network: Scpan, train: Batch, validation: Batch, recipe: Recipe, progress: Progress
) -> None:
    size = network.size
    prior = ShapePrior(size.rings * size.sectors, size.prior_width)

    def loss(batch: Batch) -> torch.Tensor:
        # Point for point: from a random start, the Chamfer distance leaves the rings tangled.
        return torch.nn.functional.l1_loss(prior(batch["rings"]), batch["rings"])

    schedule = Schedule(_PRIOR_STEPS, 32, 3e-3, recipe.seed)
    fit(prior, loss, {"rings": train["rings"]}, {"rings": validation["rings"]}, schedule, progress)
    network.adopt_prior(prior.cpu(), train["rings"][:_SHARD])


def _judged(card: Card, network: Scpan, recipe: Recipe, count: int, progress: Progress) -> Card:
    """The card with intervals calibrated on the validation ears and scores on the test ears."""
    shape, seed = recipe.shape, recipe.seed
    model = CompletionModel(card.name, SHAPES[shape], network.eval(), (1, 1))
    errors = simulated_errors(model, shape, "validation", count, seed, part(progress, 0, 0.5))
    length, width = (
        float(np.quantile(margins_needed(errors, s), 0.9)) for s in ("length", "width")
    )
    model = replace(model, margin_factors=(length, width))
    errors = simulated_errors(model, shape, "test", count, seed, part(progress, 0.5, 1))
    settings = {**card.settings, "margin_factors": model.margin_factors}
    return replace(card, settings=settings, scores=scores(errors, count, model.shape.has_ends))


def _save(path: Path, network: Scpan, card: Card) -> Card:
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    return save_model(path, weights, card)
