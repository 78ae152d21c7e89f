"""The dense stage, step by step."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from cropviewer.core.arrays import Floats
from cropviewer.core.progress import Progress, part
from cropviewer.core.shots import Flight
from cropviewer.learning.devices import best_device
from cropviewer.parallel.pieces import one_torch_thread
from cropviewer.photos.dense import DenseReport, Products
from cropviewer.photos.dense.album import Album
from cropviewer.photos.dense.block import PIXELS_PER_CELL, Block
from cropviewer.photos.dense.matching import match
from cropviewer.photos.dense.patches import Patch, store_patch
from cropviewer.photos.dense.writing import write_products

_METHOD = 4  # raise it when a change alters the patches
_COARSE_M = 0.03
_MUCH_EMPTY = 0.2
_MATCHING = 0.85  # of the time


def build(
    flight: Flight,
    photos: Path,
    ties: Floats,
    products: Products,
    work: Path,
    longest_px: int,
    progress: Progress,
) -> DenseReport:
    block = Block(flight, ties, longest_px)
    album = Album(photos, max(max(v.shot.lens.width, v.shot.lens.height) for v in block.views))
    key, patches = _key(block, photos), []
    for stale in set(work.glob("heights-*.npz")) - set(work.glob(f"heights-{key}-*.npz")):
        stale.unlink()
    with one_torch_thread():  # tiles run side by side, each too small for torch to share out
        for number, view in enumerate(block.views):
            path = work / f"heights-{key}-{number}.npz"
            if not path.exists():
                report = _of_photo(part(progress, 0, _MATCHING), number, len(block.views))
                points = match(view, block.nearby(view), album, best_device(), report)
                store_patch(path, points, block.cell_m, block.datum_m)
            if (patch := Patch.stored(path)).box:
                patches.append(patch)
    album.greys.cache_clear()
    writing = part(progress, _MATCHING, 1)
    count, colored = write_products(products, block, patches, album, flight.frame.crs, writing)
    pixel_m = block.cell_m / PIXELS_PER_CELL
    notes = (*block.notes, *_cautions(pixel_m, 1 - count / max(colored, count)))
    return DenseReport(count, block.cell_m, pixel_m, count * block.cell_m**2, notes)


def _cautions(pixel_m: float, empty: float) -> Iterator[str]:
    if pixel_m > _COARSE_M:
        yield (
            f"A pixel covers {100 * pixel_m:.0f} cm of ground at this quality, so a crop's top may "
            "read low by twice that. For plot heights, fly lower, and use the full quality."
        )
    if empty > _MUCH_EMPTY:
        yield (
            f"{empty:.0%} of the orthophoto has no heights, as over water, trees or leaves in "
            "wind. Check on the height map that the plots have no holes."
        )


def _key(block: Block, photos: Path) -> str:
    digest = hashlib.sha256(str(_METHOD).encode())
    for view in block.views:
        path = photos / view.shot.photo
        stamp = (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None
        digest.update(repr((view.shot, view.drop_m, stamp)).encode() + view.ties.tobytes())
    return digest.hexdigest()[:16]


def _of_photo(progress: Progress, number: int, count: int) -> Progress:
    def report(share: float, doing: str) -> None:
        progress((number + share) / count, f"Finding heights in photo {number + 1} of {count}")

    return report
