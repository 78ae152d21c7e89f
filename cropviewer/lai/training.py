"""Trains a network on labelled tiles, and sets its intervals on others."""

from dataclasses import replace

import numpy as np
import torch

from cropviewer.core.lai import ScannerKind
from cropviewer.core.progress import Progress, Watch, unwatched
from cropviewer.lai.model import LaiModel, Settings, tensors
from cropviewer.lai.network import turned
from cropviewer.lai.tiles import Arrays, per_plot
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.learning.loop import Batch, Schedule, best_device, fit
from cropviewer.learning.precision import fast_products

BATCH, LEARNING_RATE = 32, 0.002
_RARE = 0.002  # a canopy that is rarer than this among the examples is outside their range


def train_model(
    kind: ScannerKind,
    backbone: str,
    examples: tuple[Arrays, Arrays],
    schedule: Schedule,
    progress: Progress,
    watch: Watch = unwatched,
    checkpoint: Checkpoint | None = None,
) -> LaiModel:
    """`examples` are those to learn from, and those that choose the weights and the intervals."""
    train, validation = examples
    torch.manual_seed(schedule.seed)
    lai, top_m = (
        (round(float(least), 2), round(float(most), 2))
        for least, most in np.quantile([train["lai"], train["top_m"]], [_RARE, 1 - _RARE], 1).T
    )
    widths = train["features"].shape[-1], train["summary"].shape[-1]
    model = LaiModel.untrained(Settings(kind, backbone, *widths, lai=lai, top_m=top_m))
    network = model.network

    def loss(tiles: Batch) -> torch.Tensor:
        with fast_products(best_device()):
            if network.training:
                return network.loss(tiles)
            return (network(tiles)[0] - tiles["lai"]).square().mean()

    fit(network, loss, *map(tensors, examples), schedule, progress, turned, watch, checkpoint)
    lai_found, spread = model.spreads(validation)
    misses = np.abs(lai_found - per_plot(validation, validation["lai"])) / spread
    margin = round(float(np.quantile(misses, 0.9)), 3)
    return replace(model, settings=replace(model.settings, margin=margin))
