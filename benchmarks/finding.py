"""How many plots Find plots places, and how well plots snap to their rows.

python -m benchmarks.finding [SEED]    (the potato trial is read from CROPVIEWER_TEST_DATA)
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.plots.finding import find_plots, snap_to_rows
from cropviewer.plots.grid import Raster
from tests import fields

FIELDS_OF_A_KIND = 25


def proposed(heights: Raster, count: int | None = None) -> list[Plot]:
    try:
        return find_plots(heights, count=count)
    except InputError:
        return []


def show(title: str, heights: Raster, truth: list[Plot]) -> None:
    started = time.perf_counter()
    found = proposed(heights)
    seconds = time.perf_counter() - started
    counted = fields.share_found(truth, proposed(heights, len(truth)))
    print(
        f"{title}: {fields.share_found(truth, found):.1%} from {len(found)} proposals "
        f"in {seconds:.1f} s; {counted:.1%} given the count"
    )


def varied_fields(kind: str, rng: np.random.Generator) -> None:
    shares, counted, errors_m = [], [], []
    for _ in range(FIELDS_OF_A_KIND):
        heights, truth = fields.draw(fields.random_field(kind, rng), rng)
        shares.append(fields.share_found(truth, proposed(heights)))
        counted.append(fields.share_found(truth, proposed(heights, len(truth))))
        some = truth[:: len(truth) // 6]
        nudged = [
            fields.nudged(plot, *rng.choice([-0.2, 0.2]) * rng.uniform(0.5, 1, 2)) for plot in some
        ]
        errors_m += map(fields.off_line_m, some, snap_to_rows(heights, nudged))
    print(
        f"Simulated, {kind}: {np.mean(shares):.1%} of plots; at least 95% in "
        f"{np.greater_equal(shares, 0.95).sum()} of {len(shares)} fields; "
        f"{np.mean(counted):.1%} given the count. Snapped from 10-20 cm off: "
        f"{np.less(errors_m, 0.1).mean():.0%} within 10 cm, "
        f"{np.greater(errors_m, 0.21).mean():.0%} further off"
    )


def main() -> None:
    rng = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 2028)
    if data := os.environ.get("CROPVIEWER_TEST_DATA"):
        for turn_deg in (0, 37, 45, 88, 121, 163):
            with tempfile.TemporaryDirectory() as folder:
                trial = fields.potato_trial(Path(data), turn_deg, Path(folder))
                show(f"Potato, turned {turn_deg} degrees", *trial)
    for rows, radius_m in ((1, 0.45), (2, 0.3), (2, 0.5), (2, 0.7), (4, 0.5)):
        with tempfile.TemporaryDirectory() as folder:
            trial = fields.large_trial(
                rng, Path(folder), rows_per_plot=rows, plant_radius_m=radius_m
            )
            show(f"Simulated, 400 plots of {rows} rows, plants {2 * radius_m} m wide", *trial)
    for kind in fields.KINDS:
        varied_fields(kind, rng)


if __name__ == "__main__":
    main()
