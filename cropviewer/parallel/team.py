"""Training by the processes that `torchrun` starts. With no torchrun, the team is one process.

Each takes its share of every batch, so they learn what one process would, to within rounding.
"""

import atexit
import datetime
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from cropviewer.core.errors import CropviewerError, explain

if TYPE_CHECKING:
    from torch import Tensor, nn

Result = TypeVar("Result")
# The others wait while the first simulates. If it dies, torchrun ends them.
_PATIENCE = datetime.timedelta(days=7)
_place = 0, 1


def under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def is_first() -> bool:
    """Whether this is the process that writes files and reports."""
    return not under_torchrun() or os.environ["RANK"] == "0"


def place() -> tuple[int, int]:
    """This process's number in the team, and the team's size."""
    return _place


@contextmanager
def teamwork() -> Iterator[None]:
    """Marks a workflow that every process of the team goes through in step."""
    global _place
    if not under_torchrun():
        yield
        return
    import torch
    from torch import distributed

    gpus, own = torch.cuda.device_count(), int(os.environ["LOCAL_RANK"])
    if 0 < gpus < int(os.environ["LOCAL_WORLD_SIZE"]):
        raise CropviewerError(f"Start at most {gpus} processes here, one for each GPU.")
    if gpus:
        torch.cuda.set_device(own)
    if not distributed.is_initialized():
        both = gpus and distributed.is_nccl_available()
        distributed.init_process_group("cpu:gloo,cuda:nccl" if both else "gloo", timeout=_PATIENCE)
        atexit.register(distributed.destroy_process_group)
    _place = distributed.get_rank(), distributed.get_world_size()
    try:
        yield
    finally:
        _place = 0, 1


def once(work: Callable[[], Result]) -> Result:
    """The first process does it alone, and all get its result or its failure."""
    global _place
    if (team := _place)[1] == 1:
        return work()
    from torch import distributed

    outcome: list[Any] = [None, None]
    if is_first():
        try:
            _place = 0, 1
            outcome[0] = work()
        except Exception as error:
            distributed.broadcast_object_list([None, explain(error)])
            raise
        finally:
            _place = team
    distributed.broadcast_object_list(outcome)
    if outcome[1]:
        raise CropviewerError(outcome[1])
    return outcome[0]


def summed(value: float) -> float:
    if _place[1] == 1:
        return value
    import torch

    total = torch.tensor(value, dtype=torch.float64)
    torch.distributed.all_reduce(total)
    return float(total)


def copy_first_weights(network: "nn.Module") -> None:
    if _place[1] > 1:
        from torch import distributed

        for tensor in network.state_dict().values():
            distributed.broadcast(tensor, 0)


def sum_gradients(parameters: Sequence["nn.Parameter"], loss: "Tensor") -> "Tensor":
    """In one message, with the loss, which it returns.

    A parameter that no process used keeps no gradient, or weight decay would wear it down.
    """
    if _place[1] == 1:
        return loss
    import torch

    used = loss.new_tensor([each.grad is not None for each in parameters])
    own = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
    message = torch.cat([loss[None], used, *(gradient.flatten() for gradient in own)])
    torch.distributed.all_reduce(message)
    total, users, *gradients = message.split([1, len(used), *(each.numel() for each in own)])
    for parameter, count, gradient in zip(parameters, users.tolist(), gradients, strict=True):
        parameter.grad = gradient.view_as(parameter) if count else None
    return total[0]
