"""Times the whole of `lai measure` against `plots measure`, on one simulated survey of 400 plots.

python -m benchmarks.lai_speed [--plot-m 1.5 5] [--repeats 3] [--folder FOLDER]
"""

import argparse
import csv
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.timing import timed
from cropviewer.core.plots import Bounds
from cropviewer.core.scans import Scan
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds.scan_out import write_scan
from cropviewer.formats.layouts import write_layout
from cropviewer.simulate.lidar.scanners import Airborne
from cropviewer.simulate.lidar.tracing import Scene
from cropviewer.simulate.maize.canopy import grow_trial
from cropviewer.simulate.maize.design import Maize

_STAGES = "V7", "V13", "V9", "VT", "V11"
_BLOCKS = 8, 10  # east and north, of five plots each
_ALLEY_M = 1.0


def write_survey(folder: Path, plot_m: tuple[float, float]) -> tuple[int, list[float]]:
    """Five ray-traced plots at 1,000 pulses per m², repeated. Gives the count and the truth."""
    rng = np.random.default_rng(0)
    stands = [Maize.typical(stage, row_m=0.75, plants_per_m2=7) for stage in _STAGES]
    canopy, plots = grow_trial(stands, len(stands), plot_m, _ALLEY_M, rng)
    width, length = canopy.size_m[0], canopy.size_m[1] + _ALLEY_M
    area = Bounds(-width / 2, -length / 2, width / 2, length / 2)
    block = Scene(canopy.mesh).scan(Airborne(), area, rng)
    steps = np.indices(_BLOCKS).reshape(2, -1).T * (width, length)
    scan = Scan(*(np.concatenate([values] * len(steps)) for values in vars(block).values()))
    moves = np.pad(steps, ((0, 0), (0, 1))).repeat(len(block.points), axis=0)
    write_scan(folder / "trial.laz", replace(scan, points=scan.points + moves))
    layout = [
        replace(Shift(*step).of_plot(plot), id=f"{number}-{plot.id}")
        for number, step in enumerate(steps.tolist())
        for plot in plots
    ]
    write_layout(folder / "layout.csv", layout)
    return len(scan.points), [canopy.lai(plot) for plot in plots] * len(steps)


def measured(folder: Path, subject: str) -> tuple[float, float]:
    files = folder / "trial.laz", "--plots", folder / "layout.csv"
    return timed(subject, "measure", *files, "--out", folder / f"{subject}.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--plot-m", type=float, nargs=2, default=[1.5, 5], help="Width and length.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        folder = Path(scratch)
        count, truth = write_survey(folder, tuple(options.plot_m))
        runs = [measured(folder, "plots") + measured(folder, "lai") for _ in range(options.repeats)]
        with (folder / "lai.csv").open(encoding="utf-8-sig") as file:
            found = [float(row["lai"]) for row in csv.DictReader(file)]
    plots_s, plots_cpu_s, lai_s, lai_cpu_s = map(statistics.median, zip(*runs, strict=True))
    print(
        f"{len(found)} plots, {count:,} points: plots measure {plots_s:.1f} s, "
        f"lai measure {lai_s:.1f} s ({lai_s / plots_s:.2f}x); CPU {plots_cpu_s:.1f} s and "
        f"{lai_cpu_s:.1f} s; LAI RMSE {np.sqrt(np.mean(np.subtract(found, truth) ** 2)):.2f}"
    )
