"""Ties photos into blocks with COLMAP, in a process of its own.

pycolmap must not share a process with torch, and cannot be interrupted but by a kill.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, Queue
from typing import Any

from pydantic import TypeAdapter

from cropviewer.core.builds import LeftOut
from cropviewer.core.errors import CropviewerError, InputError
from cropviewer.core.progress import Progress
from cropviewer.formats.photos import read_photo
from cropviewer.photos.sfm.block import Block, read_blocks
from cropviewer.photos.sfm.optics import Start
from cropviewer.photos.sfm.pairs import Pair

_REPORT_EVERY_S = 0.2


@dataclass(frozen=True)
class Order:
    folder: Path
    digests: dict[str, str]  # by photo
    pairs: list[Pair]
    start: Start  # at the size that photos are matched at
    features: int  # the most in a photo
    database: Path  # of features and matches, by digest. Whatever it holds is not done again
    blocks: Path  # where the result is kept


ORDER = TypeAdapter(Order)


@dataclass(frozen=True)
class Tied:
    blocks: list[Block]  # the largest first
    damaged: tuple[LeftOut, ...]


def tie_photos(order: Order, progress: Progress) -> Tied:
    # A damaged photo may have been copied again, with no change to its digest.
    if not order.blocks.exists() or any(_reads(order.folder / d.photo) for d in _damaged(order)):
        _run(order, progress)
    blocks = sorted(read_blocks(order.blocks), key=lambda block: -len(block.photos))
    return Tied(blocks, _damaged(order))


def _damaged(order: Order) -> tuple[LeftOut, ...]:
    return tuple(LeftOut(*one) for one in json.loads(order.blocks.with_suffix(".json").read_text()))


def _reads(path: Path) -> bool:
    with suppress(InputError):
        read_photo(path)
        return True
    return False


def _run(order: Order, progress: Progress) -> None:
    """Not by multiprocessing, whose child would import the caller's script, and perhaps torch."""
    log = order.database.with_name("colmap.log")
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "cropviewer.photos.sfm.colmap", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as child,
    ):
        try:
            failure = _follow(child, order, progress)
        except BaseException:
            child.kill()
            raise
    if child.returncode:
        raise CropviewerError(
            failure
            or "Matching the photos stopped unexpectedly, perhaps for lack of memory. Run it again "
            f"to go on from there; if it stops again, see {log}."
        )


def _follow(child: "subprocess.Popen[bytes]", order: Order, progress: Progress) -> str:
    """Calls `progress` even while the child is silent, since that is how a cancel arrives."""
    lines: Queue[bytes] = Queue()

    def converse() -> None:
        assert child.stdin and child.stdout
        with suppress(OSError, ValueError):  # it has died or been killed, as its exit code tells
            with child.stdin:
                child.stdin.write(ORDER.dump_json(order))
            for line in child.stdout:
                lines.put(line)
        lines.put(b"")

    threading.Thread(target=converse, daemon=True).start()
    news: dict[str, Any] = {"share": 0.0, "doing": "Finding features", "failure": ""}
    while True:
        progress(news["share"], news["doing"])
        try:
            if not (line := lines.get(timeout=_REPORT_EVERY_S)):
                return news["failure"]
        except Empty:
            continue
        if line.startswith(b"{"):
            news |= json.loads(line)
