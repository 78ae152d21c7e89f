"""The one training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from cropviewer.core.errors import CancelledError, CropviewerError
from cropviewer.core.progress import Check, Curves, Progress, Watch, unwatched
from cropviewer.learning.checkpoints import Checkpoint, State
from cropviewer.learning.devices import best_device
from cropviewer.learning.muon import Muon
from cropviewer.parallel import team

Batch = dict[str, Tensor]  # named tensors with a row per example
Loss = Callable[[Batch], Tensor]
Augment = Callable[[Batch], Batch]

_WARM_UP = 0.02
_CHECKS = 40
_SAVE_EVERY_S = 30


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    seed: int = 0


@dataclass(frozen=True)
class Epochs:
    """Plain Adam at one rate, through every example in turn, as most papers train."""

    most: int
    batch: int
    learning_rate: float
    patience: int  # it ends after this many with no better validation loss
    seed: int = 0


def fit(
    network: nn.Module,
    loss: Loss,
    train: Batch,
    validation: Batch,
    schedule: Schedule | Epochs,
    progress: Progress,
    augment: Augment = lambda batch: batch,
    watch: Watch = unwatched,
    checkpoint: Checkpoint | None = None,
) -> Curves:
    """Leaves the network with its best weights on `validation`, which may be its first ones.

    A run that finds its `checkpoint` goes on from there, and ends as if it had never stopped.
    The processes of a team share out each batch, so `loss` is a mean over its rows.
    """
    team.copy_first_weights(network.to(best_device()))
    if isinstance(schedule, Epochs):
        every = math.ceil(_count(train) / schedule.batch)
        steps, patience = schedule.most * every, schedule.patience * every
    else:
        steps = patience = schedule.steps
        # A check may cost a quarter of the steps before it.
        every = max(steps // _CHECKS, math.ceil(4 / 3 * _count(validation) / schedule.batch))
    state = State(network, _optimizers(network, schedule), Curves(0, steps, ()))
    if checkpoint:
        checkpoint.restore(state)
    saved_at = time.monotonic()

    def check() -> None:
        if not state.curves.checks or state.curves.checks[-1].step < state.curves.step:
            _record(state, _validate(network, loss, validation, schedule.batch))

    def save() -> None:
        nonlocal saved_at
        if checkpoint and state.curves.step and team.is_first():
            checkpoint.save(state)
        saved_at = time.monotonic()

    if not state.curves.checks:
        check()
    try:
        while state.curves.step < min(steps, state.curves.best.step + patience):
            progress(state.curves.step / steps, "Training")
            if team.summed(watch(state.curves)):
                break
            _step(state, loss, augment, train, schedule)
            if state.curves.step % every == 0:
                check()
            if state.curves.step == 1 or time.monotonic() > saved_at + _SAVE_EVERY_S:
                save()
    except CancelledError:
        save()
        raise
    save()
    check()
    watch(state.curves)
    network.eval().load_state_dict(state.best)
    return state.curves


def _step(
    state: State, loss: Loss, augment: Augment, examples: Batch, schedule: Schedule | Epochs
) -> None:
    step = state.curves.step
    # Each step has a seed of its own, so a checkpoint needs no generator's state.
    torch.manual_seed(int(np.random.SeedSequence([schedule.seed, step]).generate_state(1)[0]))
    state.network.train().zero_grad()
    batch = augment(_take(examples, _rows(schedule, step, _count(examples))))
    value = team.sum_gradients(list(state.network.parameters()), _learn_own_rows(loss, batch))
    rate = schedule.learning_rate
    if isinstance(schedule, Schedule):
        nn.utils.clip_grad_norm_(state.network.parameters(), 1.0)
        rate *= _rate(step / schedule.steps)
    for optimizer in state.optimizers:
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
    state.loss_sum = state.loss_sum + value
    state.curves = replace(state.curves, step=step + 1)


def _learn_own_rows(loss: Loss, batch: Batch) -> Tensor:
    """Leaves the gradients of this process's share of the loss, and returns that share."""
    number, size = team.place()
    own = batch if size == 1 else {name: rows[number::size] for name, rows in batch.items()}
    if not _count(own):
        return torch.zeros((), device=best_device())
    value = loss(own) * (_count(own) / _count(batch))
    value.backward()
    return value.detach().float()


def _rows(schedule: Schedule | Epochs, step: int, count: int) -> Tensor:
    if isinstance(schedule, Schedule):
        return torch.randint(count, (schedule.batch,))
    epoch, batch = divmod(step, math.ceil(count / schedule.batch))
    order = np.random.default_rng([schedule.seed, epoch]).permutation(count)
    return torch.from_numpy(order).split(schedule.batch)[batch]


def _record(state: State, validation: float) -> None:
    step, checks = state.curves.step, state.curves.checks
    if not math.isfinite(validation):
        raise CropviewerError(f"Training broke down by step {step}. Lower the learning rate.")
    training = float(state.loss_sum) / (step - checks[-1].step) if checks else None
    state.curves = replace(state.curves, checks=(*checks, Check(step, training, validation)))
    state.loss_sum = torch.zeros(())
    if state.curves.best.step == step:
        state.best = {name: value.clone() for name, value in state.network.state_dict().items()}


def _optimizers(network: nn.Module, schedule: Schedule | Epochs) -> list[torch.optim.Optimizer]:
    """`_step` sets their rates."""
    free = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if isinstance(schedule, Epochs):
        return [torch.optim.Adam(free, 0, fused=True)]
    optimizers: list[torch.optim.Optimizer] = []
    if matrices := [parameter for parameter in free if _is_matrix(parameter)]:
        optimizers.append(Muon(matrices, 0))
    if others := [parameter for parameter in free if not _is_matrix(parameter)]:
        optimizers.append(torch.optim.AdamW(others, 0, weight_decay=0, fused=True))
    return optimizers


def _is_matrix(parameter: Tensor) -> bool:
    return parameter.ndim >= 2 and min(parameter.flatten(1).shape) >= 16


def _rate(done: float) -> float:
    return min(done / _WARM_UP + 0.01, 1, 1.3 * (1 - done))


@torch.no_grad()
def _validate(network: nn.Module, loss: Loss, examples: Batch, batch: int) -> float:
    network.eval()
    number, size = team.place()
    groups = torch.arange(_count(examples)).split(batch)[number::size]
    own = sum(float(loss(_take(examples, rows))) * len(rows) for rows in groups)
    return team.summed(own) / _count(examples)


def _count(examples: Batch) -> int:
    return len(next(iter(examples.values())))


def _take(examples: Batch, rows: Tensor) -> Batch:
    return {name: values[rows].to(best_device()) for name, values in examples.items()}
