"""The sheets of a workbook, read by a process of their own.

The library spells out repeated cells and shared texts before it tells a sheet's size, and aborts
its process if it cannot. A file of 1 kB can ask for gigabytes.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from cropviewer.core.errors import InputError
from cropviewer.formats.sizes import check_table

_CHILD = Path(__file__).with_name("workbook_child.py")
_LOOK_EVERY_S = 0.05
# What reading may take: at the least, and more for each MB of the file.
_MEMORY_MB, _CPU_S = (400, 100), (5, 5)


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[Any]]  # a date or a time is its text, in a list
    merged: list[list[list[int]]]  # the top left and the bottom right of each range


def sheets_of(path: Path) -> Iterator[Sheet]:
    ended = threading.Event()
    with subprocess.Popen(
        [sys.executable, "-P", _CHILD, path],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as child:
        size_mb = path.stat().st_size / 1e6
        threading.Thread(target=_watch, args=(child, size_mb, ended), daemon=True).start()
        try:
            yield from _sheets(path, child)
        finally:
            ended.set()
            child.kill()


def _sheets(path: Path, child: "subprocess.Popen[bytes]") -> Iterator[Sheet]:
    said = (json.loads(line) for line in child.stdout or () if line.endswith(b"\n"))
    for about in said:
        if "fault" in about:
            raise InputError(f"{path.name} cannot be read as a workbook: {about['fault']}.")
        check_table(path, about["rows"], about["columns"])
        if (rows := next(said, None)) is not None:
            yield Sheet(about["name"], rows, about["merged"])
    if child.wait():
        raise InputError(
            f"{path.name} is damaged, or has a sheet that is far larger than its table. "
            "Copy the table into a new workbook, or save it as CSV."
        )


def _watch(child: "subprocess.Popen[bytes]", size_mb: float, ended: threading.Event) -> None:
    most_mb, most_s = (least + more * size_mb for least, more in (_MEMORY_MB, _CPU_S))
    with suppress(psutil.NoSuchProcess):
        while not ended.wait(_LOOK_EVERY_S):
            # On Windows, a virtual environment's Python starts the real one.
            first = psutil.Process(child.pid)
            for one in first, *first.children():
                if one.memory_info().rss > most_mb * 1e6 or sum(one.cpu_times()[:2]) > most_s:
                    one.kill()
