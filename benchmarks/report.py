"""The report's picture for the manual, and its size and speed for a very large project.

python -m benchmarks.report picture [DEMO]    needs Chromium on the PATH
python -m benchmarks.report large [OUT]
"""

import datetime
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from cropviewer.core.books import Entry, FieldBook
from cropviewer.core.clouds import Cloud
from cropviewer.core.ears import Tie
from cropviewer.core.plots import Plot, PlotTraits
from cropviewer.core.progress import silent
from cropviewer.core.shift import Alignment, Shift
from cropviewer.formats.clouds import write_cloud
from cropviewer.project import field_edits
from cropviewer.project.edits import ear_key
from cropviewer.project.store import Project
from cropviewer.simulate.trial import CRS
from cropviewer.workflows.demo import make_demo
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.report import write_report
from cropviewer.workflows.results import Results
from tests.known_sizes import misjudged_project

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "report.jpg"
_PLOTS_A_SIDE, _SURVEYS, _CAPTURES, _CORNER = 100, 30, 5000, (448_000, 4_652_000)
_SHOWN_PX = 1000, 1400
_OFFLINE = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
)


def take_picture(scratch: Path, demo: Path | None) -> None:
    """Two parts of the demo's report side by side: one light, and one dark."""
    write_report(make_demo(demo or scratch / "demo"), scratch / "report.html")
    page = (scratch / "report.html").read_text(encoding="utf-8")
    picture = Image.new("RGB", (2 * _SHOWN_PX[0], _SHOWN_PX[1]))
    for place, (hidden, is_dark) in enumerate(
        [("#ears", False), ("header, nav, section:has(~ #traits)", True)]
    ):
        part, shot = scratch / "part.html", scratch / "part.png"
        part.write_text(f"{page}<style>{hidden} {{ display: none }}</style>", encoding="utf-8")
        options = [f"--user-data-dir={scratch / 'browser'}", f"--screenshot={shot}"]
        options += [f"--window-size={_SHOWN_PX[0]},{_SHOWN_PX[1]}"]
        options += ["--blink-settings=preferredColorScheme=0"] * is_dark
        options += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command = [shutil.which("chromium") or "chromium", *_OFFLINE, *options, part.as_uri()]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        picture.paste(Image.open(shot), (place * _SHOWN_PX[0], 0))
    smaller = picture.resize((1500, 1050), Image.Resampling.LANCZOS)
    smaller.save(PICTURE, quality=85, subsampling=0, optimize=True)


def time_a_large_one(scratch: Path, out: Path | None) -> None:
    """Its results are made up and stored first, so that only the report is timed."""
    rng, out = np.random.default_rng(0), out or scratch / "report.html"
    with closing(Project.open(misjudged_project(scratch))) as project:
        _add_captures(project, scratch / "captures", rng)
        _add_trial(project, scratch, rng)
    start = time.process_time()
    write_report(project.folder, out)
    print(
        f"{_PLOTS_A_SIDE**2:,} plots, {_SURVEYS} surveys and {_CAPTURES:,} captures: "
        f"{time.process_time() - start:.0f} s of CPU, {out.stat().st_size / 1e6:.1f} MB"
    )


def _add_captures(project: Project, root: Path, rng: np.random.Generator) -> None:
    """Copies of one capture, each with one of its ears, which therefore need no measuring."""
    ears = [ear for ear in project.ears.values() if ear.capture == "c0"]
    names = [f"copy{number}" for number in range(_CAPTURES - len(project.captures))]
    for name in names:
        for ending in "_color.png", "_depth.png":
            (root / f"{name}{ending}").hardlink_to(root / f"c0{ending}")
    project.apply(scan(Inventory.of(project), [root], silent)[0].changes(project))
    copies = [replace(ears[rng.integers(len(ears))], capture=name, number=1) for name in names]
    project.apply(project.ears.put(ear_key(ear.capture, 1), ear) for ear in copies)
    project.apply(project.ties.put(name, Tie(str(n // 3))) for n, name in enumerate(names))


def _add_trial(project: Project, folder: Path, rng: np.random.Generator) -> None:
    places = _CORNER + np.indices((_PLOTS_A_SIDE,) * 2).reshape(2, -1).T * (2.0, 3.0)
    plots = [Plot(str(n), (x, y), (x, y + 2.5), 1.5) for n, (x, y) in enumerate(places.tolist())]
    for number in range(_SURVEYS):
        date = datetime.date(2026, 5, 1) + datetime.timedelta(4 * number)
        points = rng.random((20_000, 3)) * (200, 300, 0.05 * (number + 1)) + (*_CORNER, 0)
        write_cloud(folder / f"crop_{date}.laz", Cloud(*points.T), CRS)
    found = scan(Inventory.of(project), sorted(folder.glob("*.laz")), silent)[0]
    project.apply(found.changes(project))
    project.apply(field_edits.put_plots(project, plots, "").changes)
    entries = {plot.id: Entry({"genotype": f"G{n % 2500}"}) for n, plot in enumerate(plots)}
    project.apply([project.books.put("book", FieldBook("book", "plot", ("genotype",), entries))])
    surveys = Results(project).field.files.values()
    project.apply(project.alignments.put(files.key, Alignment(Shift())) for files in surveys)
    for number, (files, visit) in enumerate(
        zip(surveys, Results(project).field.visits, strict=True)
    ):
        files.open()
        sizes = (rng.normal(1, 0.15, (len(plots), 8)) * (number + 1) / _SURVEYS / 1.5).tolist()
        flags = [("ground_guess",) * (draw < 0.03) for draw in rng.random(len(plots)).tolist()]
        project.apply(
            project.plot_results.put(visit.task(plot).key, PlotTraits(900, *own, flags=raised))
            for plot, own, raised in zip(plots, sizes, flags, strict=True)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        run = {"picture": take_picture, "large": time_a_large_one}[sys.argv[1]]
        run(Path(temporary), Path(sys.argv[2]) if sys.argv[2:] else None)
