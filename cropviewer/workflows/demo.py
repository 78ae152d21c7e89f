"""A small simulated project, in which the true sizes stand beside the measured ones."""

from contextlib import closing
from pathlib import Path

import numpy as np
from platformdirs import user_documents_path

from cropviewer.core.ears import Box, Prompt, Tie
from cropviewer.core.errors import InputError
from cropviewer.core.marking import Marking
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.region import Region
from cropviewer.core.shift import Shift
from cropviewer.formats.books import read_field_book
from cropviewer.formats.captures import write_capture
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import scratch_in
from cropviewer.project.database import is_project
from cropviewer.project.edits import accept_ear, note_import
from cropviewer.project.field_edits import join_book, put_plots
from cropviewer.project.records import Truth
from cropviewer.project.store import Project
from cropviewer.workflows.imports import Inventory, scan_captures, scan_survey
from cropviewer.workflows.rows import Row
from cropviewer.workflows.updating import bring_up_to_date

# Each capture's plot, plant and number of ears. The first few come already marked.
_CAPTURES = (
    ("101", 1, 1),
    ("101", 2, 2),
    ("102", 1, 1),
    ("102", 2, 1),
    ("103", 1, 2),
    ("103", 2, 1),
)
_MARKED_CAPTURES = 2
_DRAWN_PLOTS = 16
# Each survey's growth, how far east and north its coordinates are off, and its share of lodging.
_FLIGHTS = {
    "trial_2026-06-16": (0.45, (0.22, -0.14), 0.0),
    "trial_2026-06-30": (0.75, (0.0, 0.0), 0.0),
    "trial_2026-07-14": (1.0, (0.0, 0.0), 0.15),
}


def projects_folder() -> Path:
    return user_documents_path() / "cropviewer"


def make_demo(folder: Path | None = None, progress: Progress = silent) -> Path:
    """Makes the demo in a new or empty folder. A demo that is already there is left as it is."""
    folder = (folder or projects_folder() / "demo").resolve()
    if is_project(folder):
        with closing(Project.snapshot(folder)) as existing:
            if existing.truths:
                return folder
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. Choose a new folder for the demo.")
    with scratch_in(folder.parent) as scratch:
        with closing(Project.open(scratch / "demo", create=True)) as project:
            _add_ears(project, part(progress, 0, 0.6))
            _add_trial(project, part(progress, 0.6, 0.7))
            bring_up_to_date(project, part(progress, 0.7, 1))
        folder.mkdir(exist_ok=True)
        # The database goes last: a folder is a project only once it is whole.
        for entry in sorted(project.folder.iterdir(), key=Path.is_file):
            entry.rename(folder / entry.name)
    return folder


def _add_ears(project: Project, progress: Progress) -> None:
    from cropviewer.simulate.captures.maize_field import field_capture

    root, marked = project.folder / "data" / "captures", []
    for index, (plot, plant, ears) in enumerate(_CAPTURES):
        progress(index / len(_CAPTURES), "Simulating a maize field")
        name = f"plot{plot}_plant{plant}"
        field = field_capture(name, ears, np.random.default_rng([1, index]))
        write_capture(root, field.capture)
        changes = [project.ties.put(name, Tie(plot, str(plant)))]
        for number, (ear, visible) in enumerate(field.ears):
            sizes = {"true_length_mm": ear.length_m, "true_width_mm": ear.width_m}
            values = {column: round(1000 * size, 1) for column, size in sizes.items()}
            truth = Truth(name, tuple(ear.center.tolist()), values)
            changes.append(project.truths.put(f"{name}#{number}", truth))
            if index < _MARKED_CAPTURES:
                marked.append((name, _boxed(Region.of(visible), *visible.shape)))
        project.apply(changes)
    project.apply(scan_captures(Inventory.of(project), root, silent).changes(project))
    for name, marking in marked:
        project.apply(accept_ear(project, name, marking).changes)


def _boxed(mask: Region, height: int, width: int) -> Marking:
    """The simulator's own mask stands in for SAM's, so that the demo needs no download."""
    box = Box(mask.left, mask.top, mask.left + mask.width, mask.top + mask.height)
    return Marking(height, width, (box,)).with_answer(Prompt(box=box), [mask])


def _add_trial(project: Project, progress: Progress) -> None:
    from cropviewer.simulate.trial import CRS, Flight, TrialDesign, simulate_season

    progress(0, "Simulating a trial")
    flights = [
        Flight(growth, Shift(*off_m), lodged=fallen) for growth, off_m, fallen in _FLIGHTS.values()
    ]
    season = simulate_season(TrialDesign(points_per_m2=800), flights, np.random.default_rng(1))
    for name, trial in zip(_FLIGHTS, season, strict=True):
        path = project.folder / "data" / f"{name}.laz"
        write_cloud(path, trial.cloud, CRS)
        project.apply(scan_survey(Inventory.of(project), path, silent).changes(project))
        for plot in trial.plots:
            truth = Truth(name, plot.middle, {"true_height_m": round(trial.heights_m[plot.id], 4)})
            project.apply([project.truths.put(f"{name}/{plot.id}", truth)])
    plots, book = trial.plots[:_DRAWN_PLOTS], project.folder / "data" / "field_book.csv"
    project.apply(put_plots(project, plots, "").changes)
    rng = np.random.default_rng(2)
    rows: list[Row] = [
        {
            "plot_id": plot.id,
            "variety": trial.varieties[plot.id],
            "date": name[-10:],
            "ruler_cm": round(100 * trial.heights_m[plot.id] + rng.normal(2, 3)),
        }
        for name, trial in zip(_FLIGHTS, season, strict=True)
        for plot in plots
    ]
    write_csv(book, list(rows[0]), rows)
    joining = join_book(project, read_field_book(book, project.plots))
    project.apply([*joining.changes, note_import(project, book)])
