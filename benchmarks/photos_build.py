"""Measures `photos build`.

python -m benchmarks.photos_build heights [--gps plain|rtk] [--quality full] [--seed 0]
python -m benchmarks.photos_build growth [--photos 12] [--width 320]
python -m benchmarks.photos_build speed PHOTOS
python -m benchmarks.photos_build relief BUILT_CLOUD OTHER_CLOUD

`--folder` keeps the work. `heights` and `growth` use simulated flights, and reuse any found there.
"""

import argparse
import csv
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import laspy
import numpy as np
from scipy.stats import binned_statistic_2d

from benchmarks.timing import timed
from cropviewer.workflows.photo_build_report import read_report

# COLMAP's defaults, but for the size of picture and the count of features that `quick` uses.
_BARE = """
import zlib, sys, pycolmap
photos, out = sys.argv[1:]
features = pycolmap.FeatureExtractionOptions(max_image_size=1000)
features.sift.max_num_features = 4096
database, one = out + "/bare.db", pycolmap.CameraMode.SINGLE
pycolmap.extract_features(database, photos, camera_mode=one, extraction_options=features)
pairs = pycolmap.SpatialPairingOptions(max_num_neighbors=14, max_distance=90)
pycolmap.match_spatial(database, pairing_options=pairs)
pycolmap.incremental_mapping(database, photos, out)
"""


def simulated(folder: Path, *options: object) -> Path:
    if not (folder / "photos").exists():
        timed("photos", "simulate", "--out", folder, *options)
    return folder


def built(photos: Path, out: Path, quality: str) -> tuple[float, float]:
    """From nothing."""
    shutil.rmtree(out / ".work", ignore_errors=True)
    seconds, cpu = timed("photos", "build", photos, "--out", out, "--quality", quality)
    report = read_report(out)
    print(
        f"{len(report.placed)} placed, {len(report.left_out)} not; {report.reprojection_px} px; "
        f"{report.cloud_points:,} points; {seconds:.0f} s, {cpu:.0f} s of CPU"
    )
    return seconds, cpu


def heights(folder: Path, gps: str, quality: str, seed: int) -> None:
    flown = simulated(folder / f"trial-{gps}-{seed}", "--gps", gps, "--seed", seed)
    built(flown / "photos", flown / quality, quality)
    table = flown / quality / "plots.csv"
    timed("plots", "measure", flown / quality / "cloud.laz", "--plots", flown / "plots.csv",
          "--out", table)  # fmt: skip
    for column in "height_m", "height_top_m":
        errors = _column(table, column) - _column(flown / "truth.csv", column)
        print(
            f"{column} of {len(errors)} simulated plots: RMSE "
            f"{100 * np.sqrt(np.mean(errors**2)):.1f} cm, bias {100 * errors.mean():+.1f} cm"
        )


def growth(folder: Path, photos: int, width: int) -> None:
    each = []
    for count in photos, 10 * photos:
        flown = simulated(
            folder / f"{count}-of-{width}", "--photos", count, "--width", width, "--gps", "rtk"
        )
        each.append(built(flown / "photos", flown / "quick", "quick")[1] / count)
    print(f"CPU a photo: {each[0]:.2f} s, then {each[1]:.2f} s: {each[1] / each[0]:.2f} times")


def speed(folder: Path, photos: Path) -> None:
    seconds, cpu = built(photos, folder / "quick", "quick")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"The largest process took {before.ru_maxrss / 1e6:.2f} GB")
    with tempfile.TemporaryDirectory(dir=folder) as out:
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", _BARE, photos, out], check=True, capture_output=True)
        bare_s = time.perf_counter() - started
    bare_cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    print(f"Bare pycolmap: {bare_s:.0f} s, {bare_cpu:.0f} s of CPU")
    print(f"The build takes {seconds / bare_s:.2f} times as long, and {cpu / bare_cpu:.2f} in CPU")


def relief(ours: Path, theirs: Path) -> None:
    """Two reconstructions also differ by a tilt and a dome, so it is measured in three ways."""
    clouds = [laspy.read(path).xyz for path in (ours, theirs)]
    _compare("Whole clouds", *(xyz[:, 2] for xyz in clouds))
    edges = [np.arange(axis.min(), axis.max()) for axis in clouds[1].T[:2]]
    grids = np.array([binned_statistic_2d(*xyz.T, "mean", edges)[0] for xyz in clouds])
    shared = np.isfinite(grids).all(axis=0)
    both, (x, y) = grids[:, shared].T, np.nonzero(shared)
    _compare("The square metres that both have", *both.T)
    land = np.column_stack([x * 0 + 1, x, y, x * x + y * y])
    _compare(
        "Those, each less its tilt and dome", *(both - land @ np.linalg.lstsq(land, both)[0]).T
    )


def _compare(what: str, *heights: np.ndarray) -> None:
    mine, other = (np.ptp(np.percentile(z, (5, 95))) for z in heights)
    print(
        f"{what}, 5th to 95th percentile: {mine:.2f} m against {other:.2f}, {mine / other - 1:+.1%}"
    )


def _column(table: Path, column: str) -> np.ndarray:
    with table.open() as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["plot_id"])
    return np.array([float(row[column] or "nan") for row in rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["heights", "growth", "speed", "relief"])
    parser.add_argument("paths", type=Path, nargs="*")
    parser.add_argument("--gps", default="rtk")
    parser.add_argument("--quality", default="full")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--photos", type=int, default=12)
    parser.add_argument("--width", type=int, default=320)
    parser.add_argument("--folder", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = given.folder or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        if given.what == "heights":
            heights(work, given.gps, given.quality, given.seed)
        elif given.what == "growth":
            growth(work, given.photos, given.width)
        elif given.what == "speed":
            speed(work, *given.paths)
        else:
            relief(*given.paths)
