"""Runs the pieces of a batch on this computer's cores or, once one is named, on a cluster."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar

from cropviewer.core.progress import Progress
from cropviewer.parallel.local import on_this_computer
from cropviewer.parallel.pieces import Needs, Piece, Result, in_a_piece

_SCHEDULER: ContextVar[str | None] = ContextVar("scheduler", default=None)


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Inside it, batch work runs on the Dask cluster at that address. None is this computer."""
    outer = _SCHEDULER.set(scheduler)
    try:
        yield
    finally:
        _SCHEDULER.reset(outer)


def spread(
    pieces: Sequence[Piece[Result]], needs: Needs, doing: str, progress: Progress
) -> list[Result]:
    """Each piece's result, in order."""
    with as_they_come(pieces, needs, doing, progress) as results:
        return list(results)


def as_they_come(
    pieces: Sequence[Piece[Result]], needs: Needs, doing: str, progress: Progress
) -> closing[Generator[Result, None, None]]:
    """Like `spread`, for results that are not all to be held. Leaving it stops the work."""
    if pieces and (scheduler := _SCHEDULER.get()) and not in_a_piece():
        from cropviewer.parallel.cluster import on_cluster

        return closing(on_cluster(scheduler, pieces, needs, doing, progress))
    return closing(on_this_computer(pieces, needs, doing, progress))
