"""New views against their baselines on held-out photos, and meshes against the true surface.

python -m benchmarks.plot_views simulated SURVEY --truth FOLDER [--plots 103 304]
python -m benchmarks.plot_views seneca SURVEY [--plots north south]

SURVEY is a folder that `photos build` wrote, and FOLDER one from `photos simulate`. The meshes are
near the truth only if the survey is where the truth is: fly with --gps rtk.
"""

import argparse
import time
from pathlib import Path

import laspy
import numpy as np
import open3d

from cropviewer.core.plots import Plot
from cropviewer.formats.csv_out import Cell, write_csv
from cropviewer.formats.layouts import read_layout
from cropviewer.photos.views.surfaces import Surface, distances_m
from cropviewer.photos.views.terms import METHODS, Recipe, ViewFiles, mesh_verdict, score_rows
from cropviewer.workflows.batch import TrialFiles
from cropviewer.workflows.photo_simulation import LAYOUT, SURFACE
from cropviewer.workflows.plot_views import plot_views

# Patches of 24 by 20 m, by their middles in EPSG:32617. Settings were chosen on one between them.
_SENECA = {"north": (306_207, 4_545_282), "south": (306_207, 4_545_222)}


def _seneca_layout(path: Path) -> Path:
    rows: list[dict[str, Cell]] = [
        {"plot_id": name, "x1": x - 12, "y1": y, "x2": x + 12, "y2": y, "width_m": 20}
        for name, (x, y) in _SENECA.items()
    ]
    write_csv(path, list(rows[0]), rows)
    return path


def _against_truth(files: ViewFiles, plot: Plot, truth: Path) -> None:
    points = laspy.read(truth).xyz
    tops = points[plot.covers(points)]
    for name, path in files.meshes.items():
        mesh = open3d.io.read_triangle_mesh(path)
        surface = Surface(np.asarray(mesh.vertices), np.asarray(mesh.triangles), np.empty(0, int))
        half, most = 100 * np.percentile(distances_m(tops, surface), (50, 90))
        print(f"  true surface to the {name} mesh: median {half:.1f} cm, 90% within {most:.1f} cm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flight", choices=["simulated", "seneca"])
    parser.add_argument("survey", type=Path)
    parser.add_argument("--truth", type=Path)
    parser.add_argument("--plots", nargs="+")
    parser.add_argument("--methods", nargs="+", default=list(METHODS))
    parser.add_argument("--out", type=Path, default=Path("views-benchmark"))
    asked = parser.parse_args()
    real = asked.flight == "seneca"
    layout = _seneca_layout(asked.out / LAYOUT) if real else asked.truth / LAYOUT
    plots = {plot.id: plot for plot in read_layout(layout).plots}
    for name in asked.plots or (_SENECA if real else ["103", "304"]):
        for method in asked.methods:
            files, began = TrialFiles([asked.survey / "cloud.laz"], layout), time.process_time()
            card = plot_views(files, name, asked.out / name, recipe=Recipe(method))
            print(f"{method}, {card.data}, {time.process_time() - began:.0f} s of CPU")
            print("", *(" ".join(row) for row in score_rows(card)), mesh_verdict(card), sep="\n  ")
            if not real and method == "neus":
                _against_truth(
                    ViewFiles(asked.out / name, method), plots[name], asked.truth / SURFACE
                )


if __name__ == "__main__":
    main()
