"""Trains a network on simulated tiles, and sets its intervals on others."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from cropviewer.core.arrays import Arrays
from cropviewer.core.progress import Curves, Progress, Watch, part, unwatched
from cropviewer.lai.datasets import Dataset
from cropviewer.lai.model import LaiModel, Settings
from cropviewer.lai.network import turned
from cropviewer.lai.recipes import BATCH, NETWORKS, Recipe
from cropviewer.lai.tiles import per_plot
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.learning.devices import best_device, fast_products
from cropviewer.learning.loop import Batch, Schedule, fit
from cropviewer.learning.tensors import tensors
from cropviewer.simulate.maize.variety import Variety

_RARE = 0.002  # a canopy that is rarer than this among the examples is outside their range
_WILD = 5  # standard deviations


@dataclass(frozen=True)
class Course:
    recipe: Recipe
    variety: Variety
    work: Path  # keeps the examples

    @property
    def datasets(self) -> tuple[Dataset, Dataset]:
        """The one to learn from, and the one that chooses the weights and the intervals."""
        recipe = self.recipe
        train = Dataset(recipe.kind, "train", recipe.scenes, recipe.seed, self.variety)
        return train, replace(train, split="validation", scenes=recipe.validation_scenes)

    def checkpoint(self, path: Path | None = None) -> Checkpoint:
        key = hashlib.sha256(f"{self.datasets[0].key} {self.recipe}".encode()).hexdigest()
        return Checkpoint(path or self.work / f"checkpoint-{key[:16]}.safetensors", key)

    def examples(self, progress: Progress) -> tuple[Arrays, Arrays]:
        train, validation = self.datasets
        share = train.scenes / (train.scenes + validation.scenes)
        return (
            train.gather(self.work, part(progress, 0, share)),
            validation.gather(self.work, part(progress, share, 1)),
        )


def train_model(
    recipe: Recipe,
    examples: tuple[Arrays, Arrays],
    checkpoint: Checkpoint,
    progress: Progress,
    watch: Watch = unwatched,
) -> tuple[LaiModel, Curves]:
    train, validation = examples
    torch.manual_seed(recipe.seed)
    lai, top_m = (
        (round(float(least), 2), round(float(most), 2))
        for least, most in np.quantile([train["lai"], train["top_m"]], [_RARE, 1 - _RARE], 1).T
    )
    channels = train["picture"].shape[1] * (recipe.network == NETWORKS[0])
    widths = train["features"].shape[-1], train["summary"].shape[-1], channels
    model = LaiModel.untrained(Settings(recipe.kind, recipe.network, *widths, lai=lai, top_m=top_m))
    network = model.network

    def loss(tiles: Batch) -> torch.Tensor:
        with fast_products(best_device()):
            return network.loss(tiles)

    schedule = Schedule(recipe.steps, BATCH, recipe.learning_rate, recipe.seed)
    curves = fit(
        network, loss, tensors(train), tensors(validation), schedule, progress, turned, watch,
        checkpoint,
    )  # fmt: skip
    return with_honest_intervals(model, validation), curves


def with_honest_intervals(model: LaiModel, validation: Arrays) -> LaiModel:
    """They hold for 90% of the validation plots, and narrow with a plot's tiles as those do."""
    lai, spread = model.of_tiles(validation)
    scores = ((lai - validation["lai"]) / spread).clip(-_WILD, _WILD)
    plot = validation["plot"].astype(int)
    counts, products = (
        np.bincount(plot),
        np.bincount(plot, scores) ** 2 - np.bincount(plot, scores**2),
    )
    shared = products.sum() / max((counts * (counts - 1)).sum(), 1) / np.mean(scores**2)
    settings = replace(model.settings, shared_error=round(float(np.clip(shared, 0, 1)), 3))

    lai, spread = replace(model, settings=settings).spreads(validation)
    misses = np.abs(lai - per_plot(validation, validation["lai"])) / spread
    return replace(
        model, settings=replace(settings, margin=round(float(np.quantile(misses, 0.9)), 3))
    )
