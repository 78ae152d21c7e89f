"""Small trainings, which the tests run alone and, as a script, under torchrun."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from cropviewer.__main__ import main
from cropviewer.core.errors import CancelledError
from cropviewer.core.progress import silent
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.learning.loop import Epochs, Schedule, fit
from cropviewer.parallel.team import is_first, once, teamwork

X = torch.randn(65, 16, generator=torch.Generator().manual_seed(0))
REVERSING = {"x": X, "y": X.flip(1)}


def learn(schedule, progress=silent, **options):
    """The weights, the validation losses, and how many rows this process learned from."""
    torch.manual_seed(0 if is_first() else 1)  # the team must start from the first one's
    used = nn.Sequential(nn.Linear(16, 32), nn.Tanh(), nn.Linear(32, 16))
    network, rows = nn.ModuleDict({"used": used, "idle": nn.Linear(16, 16)}), []

    def loss(batch):
        rows.append(len(batch["x"]) * network.training)
        return (used(batch["x"]) - batch["y"]).square().mean()

    def jitter(batch):
        return batch | {"x": batch["x"] + 0.1 * torch.randn_like(batch["x"])}

    curves = fit(network, loss, REVERSING, REVERSING, schedule, progress, jitter, **options)
    losses = torch.tensor([check.validation for check in curves.checks])
    return network.cpu().state_dict() | {"losses": losses, "rows": torch.tensor(sum(rows))}


def all_lessons(folder):
    def cancel_halfway(share, doing):
        if share >= 0.5:
            raise CancelledError

    schedule, checkpoint = Schedule(20, 33, 0.01), Checkpoint(folder / "checkpoint", "key")
    with suppress(CancelledError):
        learn(schedule, cancel_halfway, checkpoint=checkpoint)
    once(checkpoint.path.stat)  # the others wait here until it is written
    lessons = {
        "resumed": learn(schedule, checkpoint=checkpoint),
        "uneven": learn(Epochs(3, 32, 0.01, 3)),  # each epoch ends with a batch of one row
        "stopped": learn(schedule, watch=lambda curves: is_first() and curves.step == 7),
    }
    return {f"{lesson}/{name}": v for lesson, found in lessons.items() for name, v in found.items()}


if __name__ == "__main__":
    folder = Path(sys.argv.pop(1))
    with teamwork():
        save_file(all_lessons(folder), folder / f"process{os.environ['RANK']}")
    main()
