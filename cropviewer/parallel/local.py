"""Runs pieces in this process, and in more once that would repay their start."""

import os
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, wait

import psutil

from cropviewer.core.errors import CropviewerError
from cropviewer.core.processes import exit_with
from cropviewer.core.progress import Progress, part
from cropviewer.parallel.pieces import POLL_S, Needs, Piece, Result, in_a_piece, run_piece

_MOST_DEATHS = 3
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def on_this_computer(
    pieces: Sequence[Piece[Result]], needs: Needs, doing: str, progress: Progress
) -> Generator[Result, None, None]:
    clock_s = cpu_s = 0.0
    for done, piece in enumerate(pieces):
        if _repays_processes(needs, done, len(pieces) - done, clock_s, cpu_s):
            rest = part(progress, done / len(pieces), 1)
            yield from _in_processes(pieces[done:], needs, doing, rest)
            return
        progress(done / len(pieces), doing)
        clock, cpu = time.monotonic(), time.process_time()
        share = part(progress, done / len(pieces), (done + 1) / len(pieces))
        result = run_piece(piece, needs, share)
        clock_s, cpu_s = clock_s + time.monotonic() - clock, cpu_s + time.process_time() - cpu
        yield result


def _repays_processes(needs: Needs, done: int, left: int, clock_s: float, cpu_s: float) -> bool:
    """By the pieces that are done. The first of them also paid for this process's own start."""
    if in_a_piece():
        return False
    if needs.apart:
        return True
    if not done or min(clock_s, cpu_s) <= needs.start_s:
        return False
    here_s = (min(clock_s, cpu_s) - needs.start_s) / done * left
    there_s = (cpu_s - needs.start_s) / done * left / _processes(needs, left) + needs.start_s
    return there_s < here_s


def _in_processes(
    pieces: Sequence[Piece[Result]], needs: Needs, doing: str, progress: Progress
) -> Iterator[Result]:
    """A process that dies most likely ran out of memory, so its work goes to half as many."""
    # Unlike multiprocessing, loky does not run the caller's script again in each process.
    from loky import ProcessPoolExecutor

    done = 0
    for deaths in range(_MOST_DEATHS):
        count = max(_processes(needs, len(pieces) - done) >> deaths, 1)
        pool = ProcessPoolExecutor(
            count, initializer=exit_with, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        try:
            futures = deque(pool.submit(run_piece, piece, needs) for piece in pieces[done:])
            while futures:
                progress(done / len(pieces), doing)
                if wait([futures[0]], POLL_S).done:
                    yield futures.popleft().result()
                    done += 1
            return
        except BrokenExecutor:
            continue
        finally:
            pool.shutdown(kill_workers=True)
    raise CropviewerError(
        f"{doing} stopped its process {_MOST_DEATHS} times, perhaps for lack of memory. "
        "Close other programs and try again."
    )


def _processes(needs: Needs, pieces: int) -> int:
    from loky import cpu_count

    if needs.gpu and _has_gpu():
        return 1
    fitting = int(psutil.virtual_memory().available / 2**30 / needs.memory_gb)
    return max(min(cpu_count(), fitting, pieces), 1)


def _has_gpu() -> bool:
    """One process keeps a GPU busy, and several would each fill its memory."""
    import torch

    return torch.cuda.is_available()
