"""Times a whole command, from the start of its process."""

import subprocess
import sys
import time

import psutil


def timed(*words: object) -> tuple[float, float]:
    """Its seconds by the clock, and its CPU's."""
    command = sys.executable, "-m", "cropviewer", *map(str, words)
    before, started = psutil.Process().cpu_times(), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    seconds, after = time.perf_counter() - started, psutil.Process().cpu_times()
    return seconds, sum(after[2:4]) - sum(before[2:4])
