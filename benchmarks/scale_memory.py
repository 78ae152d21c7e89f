"""Memory over 500 captures, in the real window and in `ears measure`.

python -m benchmarks.scale_memory [--captures 500] [--size 1280 720] [--parts window command]

SAM's encoder really reads one photo in 100. The others get a copy of its last answer.
"""

import argparse
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np
import psutil

from benchmarks.scale_projects import write_captures
from cropviewer.core.capture import CaptureFiles
from cropviewer.core.progress import Progress
from cropviewer.core.region import Region
from cropviewer.workflows import clicks

_REALLY_EVERY, _MARK_EVERY = 100, 10
_encoded, _last = count(), dict[str, Any]()


def encode_most_quickly(weights: Path, files: CaptureFiles, path: Path, progress: Progress) -> None:
    sam = clicks.kept_sam(weights)
    really = sam.embed

    def embed(*arguments: Any) -> dict[str, Any]:
        if next(_encoded) % _REALLY_EVERY == 0:
            _last.update(really(*arguments))
        return {name: level.clone() for name, level in _last.items()}

    with mock.patch.object(sam, "embed", embed):
        clicks.encode_photo(weights, files, path, progress)


def megabytes(process: psutil.Process) -> tuple[float, float]:
    """Its own resident memory, and that of its workers."""
    workers = 0
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            workers += child.memory_info().rss
    return process.memory_info().rss / 1e6, workers / 1e6


def in_the_window(captures: Path, mask: Region, total: int) -> None:
    from benchmarks.stage import window

    with mock.patch.object(clicks, "encode_photo", encode_most_quickly), window() as (app, scratch):
        app.wait = partial(app.wait, seconds=3600)
        app.window.session.open(scratch / "project", create=True)
        app.drop(captures)
        for number in range(1, total + 1):
            app.wait(lambda: app.marker.photo and app.marker.sam.is_ready(app.marker.capture))
            assert app.marker.capture == str(number)
            if number % _MARK_EVERY == 1:
                app.click_photo(*mask.middle)
                app.press("Return")
                app.settle()
            if number % (total // 10) == 0:
                own, workers = megabytes(psutil.Process())
                disk = sum(file.stat().st_size for file in app.project.cache.rglob("*.*")) / 1e6
                print(
                    f"Capture {number}, {len(app.project.ears)} ears: window {own:.0f} MB, "
                    f"workers {workers:.0f} MB, cache on disk {disk:.0f} MB",
                    flush=True,
                )
            app.press("D")


def on_the_command_line(captures: Path, mask: Region, total: int) -> None:
    masks, out = captures.with_name("masks"), captures.with_name("ears.csv")
    masks.mkdir()
    height, width, _ = cv2.imread(str(captures / "1_color.jpg")).shape
    cv2.imwrite(str(masks / "1.png"), mask.full_mask(height, width).astype(np.uint8))
    for number in range(2, total + 1):
        (masks / f"{number}.png").hardlink_to(masks / "1.png")
    words = "-m", "cropviewer", "ears", "measure", captures, "--masks", masks, "--out", out
    process, samples = psutil.Popen([sys.executable, *map(str, words)]), []
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            samples.append(sum(megabytes(process)))
        time.sleep(0.25)
    assert process.returncode == 0
    peaks = ", ".join(f"{some.max():.0f}" for some in np.array_split(np.array(samples), 10))
    print(f"`ears measure` and its workers, the peak in each tenth of its time: {peaks} MB")


if __name__ == "__main__":
    parts = {"window": in_the_window, "command": on_the_command_line}
    parser = argparse.ArgumentParser()
    parser.add_argument("--captures", type=int, default=500)
    parser.add_argument("--size", type=int, nargs=2, default=[1280, 720], help="From 640 480 up.")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ear = write_captures(Path(folder, "captures"), options.captures, options.size)
        for name in options.parts:
            parts[name](Path(folder, "captures"), ear, options.captures)
