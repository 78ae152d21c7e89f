"""Trains a network, which starts from simulated canopies, on the user's cuts."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.biomass.lessons import Lessons
from cropviewer.biomass.network import HUBER, BiomassNetwork, mirrored
from cropviewer.biomass.observing import Canopy
from cropviewer.biomass.tiles import TILES
from cropviewer.core.arrays import Arrays, Floats
from cropviewer.core.progress import Watch, silent
from cropviewer.learning.cards import building_from, read_card, read_weights
from cropviewer.learning.devices import best_device
from cropviewer.learning.folds import grouped_folds
from cropviewer.learning.loop import Batch, Epochs, fit
from cropviewer.learning.tensors import weights_of
from cropviewer.learning.weights import ready

_PLOTS_AT_ONCE = 4
_BATCH = 16
_TILES_A_STEP = 2  # of each plot, when the whole network is trained


@dataclass(frozen=True)
class Tuned:
    network: BiomassNetwork
    # Embeddings by the `id` of a canopy, which is held so that no other can take its `id`.
    known: dict[int, tuple[Canopy, Tensor]] | None = None

    @classmethod
    def load(cls, method: str, path: Path) -> "Tuned":
        weights = read_weights(path, read_card(path))
        with building_from(path):
            return cls(ready(BiomassNetwork(method), weights))

    @torch.no_grad()
    def scores(self, canopies: Sequence[Canopy]) -> Floats:
        bulks_m = _bulks_m(canopies).to(best_device())
        found: Floats = self.network.of_plots(self.embeddings(canopies), bulks_m).cpu().numpy()
        return found.astype(float)

    @torch.no_grad()
    def embeddings(self, canopies: Sequence[Canopy]) -> Tensor:
        known = {} if self.known is None else self.known
        new = [canopy for canopy in canopies if id(canopy) not in known]
        for first in range(0, len(new), _PLOTS_AT_ONCE):
            some = new[first : first + _PLOTS_AT_ONCE]
            found = self.network.embed(*(t.to(best_device()) for t in _tiles(some).values()))
            known |= {id(one): (one, own) for one, own in zip(some, found, strict=True)}
        return torch.stack([known[id(canopy)][1] for canopy in canopies])

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {}, weights_of(self.network)


@dataclass(frozen=True)
class Tuner:
    method: str
    pretrained: Path
    seed: int
    whole: bool  # or else only the head is trained, on embeddings that the folds share
    _known: dict[int, tuple[Canopy, Tensor]] = field(default_factory=dict)

    @cached_property
    def _start(self) -> Tuned:
        return Tuned(Tuned.load(self.method, self.pretrained).network, self._known)

    def learn(self, cuts: Lessons, watch: Watch) -> tuple[Tuned, Floats]:
        """A fifth of the plots say when to stop, and may keep the weights that it started with."""
        network = copy.deepcopy(self._start.network).requires_grad_(self.whole)
        network.head.requires_grad_(True)
        dated = _Dated(network, self._start.scores(cuts.canopies), cuts)
        examples = {
            "bulk_m": _bulks_m(cuts.canopies),
            "date": torch.from_numpy(cuts.dates),
            "log": torch.from_numpy(cuts.logs).float(),
        }
        if self.whole:
            examples |= _tiles(cuts.canopies)
            epochs = Epochs(15, _BATCH, 1e-4, 4, self.seed)
        else:
            examples["embedding"] = self._start.embeddings(cuts.canopies).cpu()
            epochs = Epochs(40, _BATCH, 2e-4, 8, self.seed)
        held = torch.from_numpy(grouped_folds(cuts.plots, [self.seed, 1]) == 0)
        train, validation = ({k: v[rows] for k, v in examples.items()} for rows in (~held, held))
        fit(dated, dated.loss, train, validation, epochs, silent, _some_tiles, watch)
        tuned = Tuned(network, None if self.whole else self._known)
        return tuned, tuned.scores(cuts.canopies)


class _Dated(nn.Module):
    """Each date has a level of its own, as in the calibration. That leaves the network only the
    differences between plots to learn."""

    centers: Tensor

    def __init__(self, network: BiomassNetwork, scores: Floats, cuts: Lessons) -> None:
        super().__init__()
        self.network, first = network, np.unique(cuts.days, return_index=True)[1]
        centers, levels = cuts.date_means(scores), cuts.date_means(cuts.logs)
        apart = scores - centers
        gain = np.clip(apart @ (cuts.logs - levels) / (apart @ apart + 1e-9), 0.3, 2)
        self.register_buffer("centers", torch.tensor(centers[first]).float())
        self.levels = nn.Parameter(torch.tensor(levels[first]).float())
        self.gain = nn.Parameter(torch.tensor(gain).float())

    def loss(self, batch: Batch) -> Tensor:
        embeddings = batch.get("embedding")
        if embeddings is None:
            embeddings = self.network.embed(batch["points"], batch["summary"])
        apart = self.network.of_plots(embeddings, batch["bulk_m"]) - self.centers[batch["date"]]
        logs = self.levels[batch["date"]] + self.gain * apart
        return functional.smooth_l1_loss(logs, batch["log"], beta=HUBER)


def _some_tiles(batch: Batch) -> Batch:
    if "points" not in batch:
        return batch
    some = torch.randperm(TILES)[:_TILES_A_STEP]
    return mirrored(batch | {name: batch[name][:, some] for name in ("points", "summary")})


def _tiles(canopies: Sequence[Canopy]) -> Batch:
    tiles = [canopy.tiles or {} for canopy in canopies]
    return {n: torch.from_numpy(np.stack([t[n] for t in tiles])) for n in ("points", "summary")}


def _bulks_m(canopies: Sequence[Canopy]) -> Tensor:
    return torch.tensor([canopy.structure.bulk_m for canopy in canopies])
