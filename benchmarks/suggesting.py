"""How many ears and fruit "Suggest ears" finds, how often it is wrong, and how long it takes.

python -m benchmarks.suggesting [maize] [orchards] [apples]
(the apples are read from CROPVIEWER_TEST_DATA)
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy import show
from cropviewer.core.arrays import Mask
from cropviewer.core.capture import Capture
from cropviewer.core.progress import silent
from cropviewer.simulate.captures.maize_field import field_capture
from cropviewer.workflows.clicks import find_sam, warm_up
from cropviewer.workflows.suggesting import suggest_in
from tests.orchard import SKINS, Orchard, orchard_capture
from tests.scoring import apple_frames, matches

Scene = tuple[Capture, list[Mask]]
_SEED = 2027  # no scene of this seed was looked at while the method was made


def maize() -> Iterator[Scene]:
    for index in range(8):
        field = field_capture("maize", 1 + index % 2, np.random.default_rng([_SEED, index]))
        yield field.capture, [visible for _, visible in field.ears]


def score(title: str, scenes: Iterable[Scene], shape: str) -> None:
    weights, counts, seconds, overlaps = find_sam(None, silent), [], [], list[float]()
    warm_up(weights)
    for capture, truths in scenes:
        started = time.perf_counter(), time.process_time()
        suggestions = suggest_in(capture, shape, weights, silent)
        seconds.append(np.subtract((time.perf_counter(), time.process_time()), started))
        overlaps += matches(suggestions, truths).tolist()
        counts.append((len(truths), len(suggestions)))
    (present, suggested), (wall_s, cpu_s) = np.sum(counts, axis=0), np.mean(seconds, axis=0)
    figures = {
        "present": present,
        "found": len(overlaps),
        "wrong": suggested - len(overlaps),
        "median overlap": np.median(overlaps or [np.nan]),
        "seconds a capture": wall_s,
        "CPU seconds": cpu_s,
    }
    show(title, figures)


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["maize", "orchards", "apples"]
    if "maize" in wanted:
        score("Simulated maize", maize(), "maize")
    for index, skin in enumerate(SKINS if "orchards" in wanted else ()):
        scene = orchard_capture(skin, Orchard(skin), np.random.default_rng([_SEED, index]))
        score(f"Simulated {skin} fruit", [scene], "round")
    if "apples" in wanted and (folder := os.environ.get("CROPVIEWER_TEST_DATA")):
        score("Real apples", apple_frames(Path(folder)), "round")
