"""Makes a data set in pieces, on every core. Pieces that exist are kept, so a stop loses little."""

import multiprocessing
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from safetensors.numpy import save_file
from threadpoolctl import threadpool_limits

from cropviewer.core.arrays import Floats
from cropviewer.core.processes import exit_with_parent
from cropviewer.core.progress import Progress
from cropviewer.formats.files import whole_file

Maker = Callable[[], dict[str, Floats]]  # it is pickled, to run in another process


def make_shards(shards: Mapping[Path, Maker], doing: str, progress: Progress) -> None:
    missing = [shard for shard in shards.items() if not shard[0].exists()]
    pool = ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), exit_with_parent)
    # A few are done before a process could start, but on macOS Open3D must be kept from torch.
    few = len(missing) <= 2 and sys.platform != "darwin"
    try:
        progress(1 - len(missing) / len(shards), doing)
        for done, _ in enumerate((map if few else pool.map)(_make, missing), 1):
            progress(1 - (len(missing) - done) / len(shards), doing)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _make(shard: tuple[Path, Maker]) -> None:
    path, make = shard
    with threadpool_limits(1), whole_file(path) as draft:
        save_file(make(), draft)
