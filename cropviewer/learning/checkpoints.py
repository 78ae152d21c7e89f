"""The whole state of a training run in one safetensors file, from which the run can go on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Curves
from cropviewer.formats.files import whole_file
from cropviewer.learning.runs import CURVES


@dataclass
class State:
    network: nn.Module
    optimizers: Sequence[torch.optim.Optimizer]
    curves: Curves
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights at the best check
    loss_sum: Tensor = field(default_factory=lambda: torch.zeros(()))  # since the last check


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    key: str  # names the examples, the first weights and the schedule

    def save(self, state: State) -> None:
        groups = {"now": state.network.state_dict(), "best": state.best}
        groups["loss"] = {"sum": state.loss_sum}
        for number, optimizer in enumerate(state.optimizers):
            for parameter, values in optimizer.state_dict()["state"].items():
                groups[f"optimizer {number} {parameter}"] = values
        tensors = {
            f"{group}/{name}": value.cpu().clone(memory_format=torch.contiguous_format)
            for group, values in groups.items()
            for name, value in values.items()
        }
        with whole_file(self.path) as draft:
            curves = CURVES.dump_json(state.curves).decode()
            draft.write_bytes(save(tensors, {"key": self.key, "curves": curves}))

    def restore(self, state: State) -> None:
        """Leaves `state` as it is if the file is missing or damaged."""
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(self.path, "pt") as file:
                if (notes := file.metadata() or {}).get("key") != self.key:
                    raise InputError(
                        "This run began with another model or another cropviewer, and cannot go "
                        "on. Discard it, and train again."
                    )
                for label in file.keys():  # noqa: SIM118  # it is not a dictionary
                    group, _, name = label.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(label).clone()
        except (FileNotFoundError, SafetensorError):
            return
        state.curves = CURVES.validate_json(notes["curves"])
        state.network.load_state_dict(groups["now"])
        state.best, state.loss_sum = groups["best"], groups["loss"]["sum"]
        for number, optimizer in enumerate(state.optimizers):
            prefix = f"optimizer {number} "
            kept = {
                int(group.removeprefix(prefix)): values
                for group, values in groups.items()
                if group.startswith(prefix)
            }
            optimizer.load_state_dict(optimizer.state_dict() | {"state": kept})
