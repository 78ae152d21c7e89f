"""Runs pieces on a Dask cluster. Its scheduler gives a dead worker's pieces to the others."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cropviewer.core.errors import CropviewerError
from cropviewer.core.progress import Progress
from cropviewer.parallel.parcels import Parcel, run_parcel
from cropviewer.parallel.pieces import POLL_S, Needs, Piece, Result

if TYPE_CHECKING:
    from distributed import Client

ANSWER_WITHIN_S = 10
WORKER_WITHIN_S = 600  # a queueing system may be slow to start one
_COUNT_EVERY_S = 1


def on_cluster(
    scheduler: str, pieces: Sequence[Piece[Result]], needs: Needs, doing: str, progress: Progress
) -> Generator[Result, None, None]:
    progress(0, f"Connecting to {scheduler}")
    with _connected(scheduler) as client:
        parcels = [Parcel.of(piece, needs) for piece in pieces]
        futures = deque(client.map(run_parcel, parcels, pure=False))
        counted_at, staffed_at, workers = 0.0, time.monotonic(), 0
        while futures:
            if time.monotonic() > counted_at + _COUNT_EVERY_S:
                counted_at, workers = time.monotonic(), len(client.nthreads())
                staffed_at = counted_at if workers else staffed_at
            if counted_at > staffed_at + WORKER_WITHIN_S:
                raise CropviewerError(f"The cluster at {scheduler} has no worker. Start one.")
            progress(1 - len(futures) / len(pieces), doing if workers else "Waiting for a worker")
            if futures[0].done():
                yield futures.popleft().result()
            else:
                time.sleep(POLL_S)


def count_workers(scheduler: str) -> int:
    with _connected(scheduler) as client:
        return len(client.nthreads())


@contextmanager
def _connected(scheduler: str) -> Iterator["Client"]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
    except ImportError as error:
        raise CropviewerError(
            "A cluster needs Dask. Install cropviewer with its extra, `cluster`."
        ) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # each failure is told below
    try:
        client = Client(scheduler, timeout=ANSWER_WITHIN_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise CropviewerError(
            f"No Dask scheduler answers at {scheduler}. Give its address as tcp://HOST:PORT."
        ) from error
    try:
        yield client
    except KilledWorker as error:
        raise CropviewerError(
            "One piece of the work stopped several workers in turn. Give each more memory, and "
            "check that they have cropviewer."
        ) from error
    except (CancelledError, CommClosedError) as error:
        raise CropviewerError(f"The scheduler at {scheduler} was lost. Try again.") from error
    finally:
        client.close()
