"""A project at a tenth of the full size and at the full size. It needs a display.

python -m benchmarks.scale FOLDER [--sizes tenth full] [--parts window measure export report]

The projects and the figures are kept in FOLDER, so a later run repeats only the parts named.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.scale_projects import SIZES, make_project
from benchmarks.scale_window import Figures, measure_window

PARTS = "window", "measure", "export", "report"
# How many times as much there is to do at the full size, by the start of a figure's name. The rest
# need no more.
_NEEDS = {
    10: ("Open", "Sort", "Next survey", "Heat", "Move", "Import", "Join", "`plots measure`"),
    100: ("Then find", "First growth", "Outliers", "Change the", "`export`", "`report`"),
}


def command(name: str, *words: object) -> Figures:
    """Its CPU time and its peak memory."""
    line = sys.executable, "-m", "cropviewer", *map(str, words)
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, f"{name} failed."
    return {name: (used.ru_utime + used.ru_stime, 0), f"{name}, peak GB": (used.ru_maxrss / 1e6, 0)}


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, which starts with no memory of the others."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def measure(part: str, project: Path) -> Figures:
    files = project.parent
    if part == "window":
        figures: Figures = apart(measure_window, project)
        return figures
    if part == "measure":
        options = "--plots", files / "layout.csv", "--out", files / "out" / "measured.csv"
        return command(
            "`plots measure`, one survey", "plots", "measure", max(files.glob("*.laz")), *options
        )
    out = files / "out" / ("report.html" if part == "report" else "")
    return command(f"`{part}`", part, project, "--out", out)


def show(small: Figures, large: Figures) -> None:
    print("| What | A tenth | Full | Ratio | Needs | Stall, full |\n" + "|---" * 6 + "|")
    for name in (name for name in small if name in large):
        (little, _), (much, stall) = small[name], large[name]
        needs = next((ratio for ratio, starts in _NEEDS.items() if name.startswith(starts)), 1)
        stalled, ratio = f"{stall:.2f}" * bool(stall), much / little
        print(f"| {name} | {little:.2f} | {much:.2f} | {ratio:.1f} | {needs} | {stalled} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, help="It needs 3 GB.")
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=list(SIZES))
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    kept = {size: options.folder.resolve() / size / "figures.json" for size in SIZES}
    for size in options.sizes:
        made = apart(make_project, kept[size].parent, SIZES[size])
        for one in options.parts:
            found = measure(one, made)
            before = json.loads(kept[size].read_text()) if kept[size].exists() else {}
            kept[size].write_text(json.dumps(before | found))
    if all(path.exists() for path in kept.values()):
        show(*(json.loads(path.read_text()) for path in kept.values()))
