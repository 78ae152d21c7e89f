"""How well heights hold with no bare-soil survey, on simulated trials of 400 closed plots.

python -m benchmarks.ground
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.layouts import write_layout
from cropviewer.workflows.plots import measure_plots
from tests.blocks import Blocks

CASES: dict[str, dict[str, Any]] = {
    "As described": {},
    "No returns under the canopy": {"through": 0},
    "Returns from all through the canopy": {"filled": True},
    "60 points a square metre": {"per_m2": 60},
    "2% strays": {"strays": 0.02},
    "A slope of 25%": {"slope": 0.25},
    "Ridges of 20 cm": {"ridge_m": 0.2},
    "Swells of 30 cm every 20 m": {"wave_m": 20},
    "Plots of 10 m on swells every 25 m": {"length_m": 10, "wave_m": 25},
    "No alleys": {"alley_m": 0},
}

if __name__ == "__main__":
    for name, change in CASES.items():
        cloud, plots, truth = replace(Blocks(), **change).make(seed=2026)
        with tempfile.TemporaryDirectory() as scratch:
            survey, layout, out = (Path(scratch, file) for file in ("a.las", "a.csv", "b.csv"))
            write_cloud(survey, cloud)
            write_layout(layout, plots)
            rows = measure_plots([survey], layout, out).rows
        errors = np.array([row["height_m"] or 0 for row in rows], float) - truth
        flagged = np.array([bool(row["flags"]) for row in rows])
        print(
            f"{name}: RMSE {100 * np.sqrt(np.mean(errors**2)):.1f} cm, {flagged.sum()} flagged, "
            f"worst unflagged {100 * np.abs(errors[~flagged]).max(initial=0):.1f} cm"
        )
