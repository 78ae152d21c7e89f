"""Makes a data set in pieces, on every core. Pieces that exist are kept, so a stop loses little."""

import multiprocessing
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from safetensors.numpy import load_file, save_file
from threadpoolctl import threadpool_limits

from cropviewer.core.arrays import Floats
from cropviewer.core.processes import exit_with_parent
from cropviewer.core.progress import Progress, part
from cropviewer.formats.files import whole_file

Maker = Callable[[], dict[str, Floats]]
Result = TypeVar("Result")
_RUN = 50


def gather_shards(
    stem: Path,
    count: int,
    make: Callable[[range], dict[str, Floats]],
    doing: str,
    progress: Progress,
) -> list[dict[str, Floats]]:
    """What `make` gives for each run of the numbers below `count`. Files begin with `stem`."""
    runs = [range(first, min(first + _RUN, count)) for first in range(0, count, _RUN)]
    shards = {Path(f"{stem}-{r.start}-{r.stop}.safetensors"): partial(make, r) for r in runs}
    make_shards(shards, doing, progress)
    return [load_file(path) for path in shards]


def make_shards(shards: Mapping[Path, Maker], doing: str, progress: Progress) -> None:
    missing = [partial(_make, *shard) for shard in shards.items() if not shard[0].exists()]
    on_every_core(missing, doing, part(progress, 1 - len(missing) / len(shards), 1))


def on_every_core(
    works: Sequence[Callable[[], Result]], doing: str, progress: Progress
) -> list[Result]:
    """Each is pickled, to run in another process with one thread."""
    pool = ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), exit_with_parent)
    # A few are done before a process could start, but on macOS Open3D must be kept from torch.
    few, results = len(works) <= 2 and sys.platform != "darwin", []
    try:
        progress(0, doing)
        for result in (map if few else pool.map)(_alone, works):
            results.append(result)
            progress(len(results) / len(works), doing)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return results


def _alone(work: Callable[[], Result]) -> Result:
    with threadpool_limits(1):
        return work()


def _make(path: Path, make: Maker) -> None:
    with whole_file(path) as draft:
        save_file(make(), draft)
