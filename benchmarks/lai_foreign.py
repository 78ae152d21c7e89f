"""Scores the shipped LAI models on scenes from another simulator.

python -m benchmarks.lai_foreign FOLDER
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from cropviewer.learning.metrics import coverage, rmse
from tests.helios import SCANS, measure_scenes

_COLUMNS = "truth", "lai", "lai_low", "lai_high", "lai_beer_lambert"


def main(folder: Path, scratch: Path) -> None:
    for kind in SCANS:
        for raised_m in (0, 300):
            rows = measure_scenes(folder, kind, scratch, raised_m)
            for row in rows:
                print(row["plot_id"], *(row.get(name) for name in (*_COLUMNS, "flags")))
            truth, lai, low, high, plain = np.array(
                [[row.get(name) for row in rows] for name in _COLUMNS], float
            )
            print(
                f"{kind}, raised {raised_m} m: RMSE {rmse(lai, truth):.2f}, bias "
                f"{np.mean(lai - truth):.2f}, intervals cover {coverage(low, high, truth):.0%}; "
                f"Beer-Lambert's RMSE {rmse(plain, truth):.2f}\n"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
