"""`cropviewer ears extract`"""

import re
import sys
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated

from typer import Argument, Option

from cropviewer.cli.terminal import progress_bar
from cropviewer.core.errors import CropviewerError, InputError


def extract(
    recording: Annotated[Path, Argument(help="A ZED's .svo or .svo2 file.")],
    out: Annotated[Path, Option(help="The folder for the captures.")],
    every: Annotated[int | None, Option(help="Save one frame in this many.")] = None,
    frames: Annotated[str, Option(help="Save these, counted from 0: 0,45,120-125.")] = "",
) -> None:
    """Save frames of a ZED recording as captures. It needs the ZED SDK."""
    from cropviewer.jobs.worker import Event, Failed, Job, Progressed, Worker
    from cropviewer.workflows.zed import CRASHED, extract_frames

    work = partial(extract_frames, recording, out, every=every, frames=_numbers(frames))
    events: SimpleQueue[Event] = SimpleQueue()
    worker = Worker()  # so that a crash in the SDK still ends in a line that says so
    try:
        worker.submit(Job(work, events.put))
        with progress_bar() as progress:
            while isinstance(event := events.get(), Progressed):
                progress(event.share, event.doing)
        if isinstance(event, Failed):
            raise CropviewerError(event.message if worker.pid else CRASHED)
    finally:
        worker.close()
    for problem in event.result.problems:
        print(f"Warning: {problem}", file=sys.stderr)
    count = len(event.result.rows)
    print(f"Saved {count} capture{'s' * (count != 1)} in {out}.")


def _numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for item in re.findall(r"[^,;\s]+", re.sub(r"\s*-\s*", "-", text)):
        match = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", item)
        if not (span := range(int(match[1]), int(match[2] or match[1]) + 1) if match else ()):
            raise InputError(f"--frames has {item}. Give numbers and ranges, as in 0,45,120-125.")
        numbers += span
    return numbers
