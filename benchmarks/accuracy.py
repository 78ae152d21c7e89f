"""Accuracy on an unrelated generator's ears and on real input.

python -m benchmarks.accuracy    (real input is read from CROPVIEWER_TEST_DATA)
"""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cropviewer.workflows.ears import measure_ears
from cropviewer.workflows.plots import measure_plots
from tests.accuracy import apple_figures, foreign_errors, potato_correlation
from tests.conftest import read_csv


def show(title: str, figures: Mapping[str, float]) -> None:
    print(f"{title}: " + ", ".join(f"{name} {value:.4g}" for name, value in figures.items()))


def real_input(data: Path, out: Path) -> None:
    def ears(name: str, shape: str) -> list[dict[str, str]]:
        folder = data / "captures" / name
        measure_ears(folder / "captures", out, prompts=folder / "prompts.csv", shape=shape)
        return read_csv(out)

    [banana] = ears("banana", "maize")
    show("Banana", {name: float(banana[name]) for name in ("length_mm", "width_mm")})
    show("Apples", apple_figures(ears("apples", "round"), data))

    potato, heights = data / "trials" / "potato", []
    for title, ground in (("bare soil", potato / "potato_bare_soil.laz"), ("soil around", None)):
        layout = potato / "potato_plot_endpoints.csv"
        measure_plots([potato / "potato_canopy.laz"], layout, out, ground=ground)
        rows = read_csv(out)
        heights.append(np.array([float(row["height_m"] or "nan") for row in rows]))
        figures = {
            "plots with a height": np.isfinite(heights[-1]).sum(),
            "median height_m": np.nanmedian(heights[-1]),
            "correlation with yield": potato_correlation(rows, data),
        }
        show(f"Potato, {title}", figures)
    show("Potato, between the two", {"rmse_m": np.sqrt(np.nanmean(np.subtract(*heights) ** 2))})


if __name__ == "__main__":
    show("Unrelated generator, ends visible", foreign_errors(300, end_hidden=False))
    show("Unrelated generator, an end hidden", foreign_errors(300, end_hidden=True))
    if folder := os.environ.get("CROPVIEWER_TEST_DATA"):
        with tempfile.TemporaryDirectory() as scratch:
            real_input(Path(folder), Path(scratch, "table.csv"))
