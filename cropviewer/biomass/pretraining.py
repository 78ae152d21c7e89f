"""Trains a network on simulated tiles.

A ripe crop is several times denser than a young one of the same size, and no cloud shows that. In
use, each date's cuts tell it. So it is taken out of the tiles' weights here, or else the network
would spend itself on guessing a crop's age.
"""

import numpy as np
import torch

from cropviewer.biomass.network import BiomassNetwork, mirrored
from cropviewer.core.arrays import Arrays, Floats
from cropviewer.core.biomass import Pretraining
from cropviewer.core.progress import Curves, Progress, Watch
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.learning.devices import best_device, fast_products
from cropviewer.learning.loop import Batch, Schedule, fit
from cropviewer.learning.metrics import mare
from cropviewer.learning.tensors import tensors
from cropviewer.simulate.stands import CROPS

_BATCH, _LEARNING_RATE = 64, 3e-3
_AGES = np.linspace(0, 1, 11)


def ageless(train: Arrays, *others: Arrays) -> list[Arrays]:
    """Each set with its grams less the effect of crop and age, as `train` shows it."""
    stages, summary = _stages(train), train["summary"]
    design = np.column_stack([stages, summary - summary.mean(axis=0)])
    logs = np.log(train["grams"]) - summary[:, 0]
    gram = design.T @ design + np.eye(design.shape[1])
    effects = np.linalg.solve(gram, design.T @ (logs - logs.mean()))[: stages.shape[1]]
    return [
        tiles | {"grams": tiles["grams"] / np.exp(_stages(tiles) @ effects).astype(np.float32)}
        for tiles in (train, *others)
    ]


def _stages(tiles: Arrays) -> Floats:
    """For each crop, how near the tile's age is to each of some ages."""
    crop, age = tiles["stage"].T
    near = np.column_stack([np.interp(age, _AGES, one) for one in np.eye(len(_AGES))])
    return np.hstack([near * (crop == number)[:, None] for number in range(len(CROPS))])


def pretrain(
    recipe: Pretraining,
    train: Arrays,
    validation: Arrays,
    checkpoint: Checkpoint,
    progress: Progress,
    watch: Watch,
) -> tuple[BiomassNetwork, Curves]:
    torch.manual_seed(recipe.seed)
    network = BiomassNetwork(recipe.network)

    def loss(tiles: Batch) -> torch.Tensor:
        with fast_products(best_device()):
            return network.pretraining_loss(tiles)

    schedule = Schedule(recipe.steps, _BATCH, _LEARNING_RATE, recipe.seed)
    examples = tensors(train), tensors(validation)
    return network, fit(network, loss, *examples, schedule, progress, mirrored, watch, checkpoint)


@torch.no_grad()
def scores(network: BiomassNetwork, train: Arrays, test: Arrays) -> dict[str, float]:
    """On test tiles of every crop, beside a regression on the tiles' summaries."""
    tiles, found = tensors(test), []
    for points, summary in zip(
        tiles["points"].split(_BATCH), tiles["summary"].split(_BATCH), strict=True
    ):
        embeddings = network.embed(points.to(best_device()), summary.to(best_device()))
        found.append(network.of_plots(embeddings[:, None], summary[:, 0].exp().to(best_device())))
    known, asked = (np.insert(own["summary"], 0, 1, axis=1) for own in (train, test))
    line = np.exp(asked @ np.linalg.lstsq(known, np.log(train["grams"]))[0])
    return {
        "tiles": len(line),
        "mare": round(mare(torch.cat(found).exp().cpu().numpy(), test["grams"]), 3),
        "regression_mare": round(mare(line, test["grams"]), 3),
    }
