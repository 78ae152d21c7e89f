"""The one training loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cropviewer.core.progress import Progress
from cropviewer.learning.muon import Muon

Batch = dict[str, Tensor]  # named tensors with a row per example
Loss = Callable[[Batch], Tensor]

_WARM_UP = 0.02
_CHECKS = 40


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    seed: int = 0


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    network: nn.Module,
    loss: Loss,
    train: Batch,
    validation: Batch,
    schedule: Schedule,
    progress: Progress,
    augment: Callable[[Batch], Batch] = lambda batch: batch,
    on_best: Callable[[], object] = lambda: None,
) -> list[float]:
    """Leaves the network with its best weights on `validation`, and returns the losses there."""
    torch.manual_seed(schedule.seed)
    device = best_device()
    network.to(device)
    optimizers = _optimizers(network, schedule.learning_rate)
    rates = [
        torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _rate(step / schedule.steps))
        for optimizer in optimizers
    ]
    losses: list[float] = []
    best: dict[str, Tensor] = {}
    for step in range(1, schedule.steps + 1):
        rows = torch.randint(_count(train), (schedule.batch,))
        network.zero_grad()
        loss(augment(_take(train, rows, device))).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimizer, rate in zip(optimizers, rates, strict=True):
            optimizer.step()
            rate.step()
        if step % max(schedule.steps // _CHECKS, 50) == 0 or step == schedule.steps:
            losses.append(_validate(loss, validation, schedule.batch, device))
            if losses[-1] == min(losses):
                best = {name: value.clone() for name, value in network.state_dict().items()}
                on_best()
        progress(
            step / schedule.steps, f"Training, loss {losses[-1]:.3f}" if losses else "Training"
        )
    network.load_state_dict(best)
    return losses


def _optimizers(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for parameter in network.parameters():
        (matrices if parameter.ndim == 2 and min(parameter.shape) >= 16 else others).append(
            parameter
        )
    return [Muon(matrices, rate), torch.optim.AdamW(others, rate, weight_decay=0, fused=True)]


def _rate(done: float) -> float:
    return min(done / _WARM_UP + 0.01, 1, 1.3 * (1 - done))


@torch.no_grad()
def _validate(loss: Loss, examples: Batch, batch: int, device: torch.device) -> float:
    groups = torch.arange(_count(examples)).split(batch)
    total = math.fsum(float(loss(_take(examples, rows, device))) * len(rows) for rows in groups)
    return total / _count(examples)


def _count(examples: Batch) -> int:
    return len(next(iter(examples.values())))


def _take(examples: Batch, rows: Tensor, device: torch.device) -> Batch:
    return {name: values[rows].to(device) for name, values in examples.items()}
