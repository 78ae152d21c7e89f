"""Makes a data set in pieces. Pieces that exist are kept, so a stop loses little."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from safetensors.numpy import load_file, save

from cropviewer.core.arrays import Floats
from cropviewer.core.progress import Progress, part
from cropviewer.formats.files import whole_file
from cropviewer.parallel.pieces import Needs
from cropviewer.parallel.spreading import as_they_come
from cropviewer.parallel.team import once

Maker = Callable[[], dict[str, Floats]]
_RUN = 50
# On macOS, Open3D must be kept from the process that has torch.
_NEEDS = Needs(start_s=5, memory_gb=2, apart=sys.platform == "darwin")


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
    """Under torchrun, the first process makes them for the others."""
    once(partial(_make_missing, shards, doing, progress))


def _make_missing(shards: Mapping[Path, Maker], doing: str, progress: Progress) -> None:
    missing = [path for path in shards if not path.exists()]
    pieces = [partial(_make, shards[path]) for path in missing]
    rest = part(progress, 1 - len(missing) / len(shards), 1)
    with as_they_come(pieces, _NEEDS, doing, rest) as made:
        for path, arrays in zip(missing, made, strict=True):
            with whole_file(path) as draft:
                draft.write_bytes(save(arrays))


def _make(make: Maker, _: Progress) -> dict[str, Floats]:
    return make()
