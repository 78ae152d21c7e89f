"""Muon: momentum whose update to each weight matrix is made orthogonal.

It needs far fewer examples than Adam, which is what counts on a CPU. `torch.optim.Muon` always
works in bfloat16, which most CPUs only emulate, and takes no convolution's kernel.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from cropviewer.learning.devices import fast_products

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.05
_QUINTIC = 3.4445, -4.7750, 2.0315  # pushes singular values toward 1 in few rounds


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], rate: float) -> None:
        super().__init__(matrices, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is None:
                    continue
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                with fast_products(matrix.device):
                    update = _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM).flatten(1))
                matrix.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                # Scaled to the size of Adam's step, so that one learning rate serves both.
                rate = group["lr"] * 0.2 * max(update.shape) ** 0.5
                matrix.sub_(update.reshape_as(matrix), alpha=rate)


def _orthogonal(update: Tensor) -> Tensor:
    if update.shape[0] > update.shape[1]:
        return _orthogonal(update.T).T
    linear, cubic, quintic = _QUINTIC
    update = update / (update.norm() + 1e-7)
    for _ in range(4):
        gram = update @ update.T
        terms = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        update = torch.addmm(update, terms, update, beta=linear)
    return update
