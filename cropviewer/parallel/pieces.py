"""A piece of a batch, and how it is run so that its result is the same wherever that is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from threadpoolctl import threadpool_limits

from cropviewer.core.progress import Progress, silent

Result = TypeVar("Result")
# It travels by name, so it is a `partial` of a module's function. It may be run more than once.
Piece = Callable[[Progress], Result]

POLL_S = 0.05  # how often whoever waits for a piece looks up, and so can be cancelled
_IN_A_PIECE = ContextVar("in_a_piece", default=False)


@dataclass(frozen=True)
class Needs:
    """Roughly what a process takes to run one kind of piece."""

    start_s: float
    memory_gb: float
    torch: bool = False  # it is loaded first, so that its threads can be limited
    gpu: bool = False  # if there is one
    apart: bool = False  # never run in the process that asks for it


ARRAYS = Needs(start_s=3, memory_gb=1.5)
SCANNING = Needs(start_s=5, memory_gb=4)  # a simulated canopy and its rays
NETWORKS = Needs(start_s=8, memory_gb=2.5, torch=True, gpu=True)


def run_piece(piece: Piece[Result], needs: Needs, progress: Progress = silent) -> Result:
    """On one thread, since a sum that is split among threads rounds by their number."""
    outer = _IN_A_PIECE.set(True)
    try:
        with one_torch_thread() if needs.torch else nullcontext(), threadpool_limits(1):
            return piece(progress)
    finally:
        _IN_A_PIECE.reset(outer)


def in_a_piece() -> bool:
    return _IN_A_PIECE.get()


@contextmanager
def one_torch_thread() -> Iterator[None]:
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
