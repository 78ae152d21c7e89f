"""Times the whole of `plots measure` against laspy's decoding of the same simulated file.

python -m benchmarks.surveys [--millions 30 300] [--bare] [--folder FOLDER]
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import laspy
import numpy as np
import psutil

from cropviewer.formats.layouts import write_layout
from tests.blocks import CORNER, Blocks

_PASS = Blocks(per_m2=460)  # two million points over 400 plots
_SCAN_LINE_M = 0.1


def write_survey(folder: Path, millions: int, bare: bool) -> tuple[Path, int, list[float]]:
    """Passes over the whole trial, each in scan lines. Gives the file, its count and truth."""
    path, header = folder / f"trial_{millions}.laz", laspy.LasHeader(point_format=0 if bare else 3)
    header.scales, header.offsets = np.full(3, 0.001), np.array([*CORNER, 0])
    truths = []
    with laspy.open(path, "w", header=header) as writer:
        for seed in range(millions // 2):
            cloud, plots, heights_m = _PASS.make(seed)
            order = np.lexsort((cloud.x, cloud.y // _SCAN_LINE_M))
            points = laspy.ScaleAwarePointRecord.zeros(len(order), header=header)
            points.x, points.y, points.z = cloud.x[order], cloud.y[order], cloud.z[order]
            if not bare:
                rng, shade = np.random.default_rng(seed), points.Z % 1000
                points.gps_time = 100 * seed + 1e-5 * np.arange(len(order))
                points.intensity = shade + rng.integers(0, 200, len(order))
                for name in ("red", "green", "blue"):
                    points[name] = (shade // 8 + rng.integers(40, 60, len(order))) * 256
            writer.write_points(points)
            truths.append(heights_m)
        count = writer.header.point_count
    write_layout(folder / "layout.csv", plots)
    return path, count, np.mean(truths, axis=0).tolist()


def decoding_s(path: Path) -> float:
    started = time.perf_counter()
    with laspy.open(path) as reader:
        for _ in reader.chunk_iterator(5_000_000):
            pass
    return time.perf_counter() - started


def measuring(path: Path) -> tuple[float, float, list[float]]:
    """The command's seconds, its peak memory in GB, and its heights."""
    out, layout = path.with_suffix(".csv"), path.with_name("layout.csv")
    command = "-m", "cropviewer", "plots", "measure", path, "--plots", layout, "--out", out
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, command)], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    seconds = time.perf_counter() - started
    with out.open() as file:
        return seconds, peak / 1e9, [float(row["height_m"]) for row in csv.DictReader(file)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--millions", type=int, nargs="+", default=[30, 300])
    parser.add_argument(
        "--bare", action="store_true", help="Only x, y and z: the fastest to decode."
    )
    parser.add_argument("--folder", type=Path, help="It needs 25 bytes a point.")
    options = parser.parse_args()
    for millions in options.millions:
        with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
            path, count, truth = write_survey(Path(scratch), millions, options.bare)
            decoding, (seconds, peak_gb, heights_m) = decoding_s(path), measuring(path)
        rmse_cm = 100 * np.sqrt(np.mean(np.subtract(heights_m, truth) ** 2))
        print(
            f"{count:,} points: decoding {decoding:.1f} s, measuring {seconds:.1f} s "
            f"({seconds / decoding:.2f}x, {1e9 * seconds / count:.0f} ns a point), "
            f"{peak_gb:.2f} GB, height RMSE {rmse_cm:.2f} cm"
        )
