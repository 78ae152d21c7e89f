"""Writes a project's tables."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from cropviewer.core.flags import FLAGS
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.formats.layouts import write_layout
from cropviewer.project.sources import absolute
from cropviewer.project.store import Project
from cropviewer.workflows.ear_tasks import run_ear_tasks
from cropviewer.workflows.imports import Inventory, rescan
from cropviewer.workflows.plot_tasks import run_plot_tasks
from cropviewer.workflows.results import Results
from cropviewer.workflows.rows import EAR_COLUMNS, PLOT_COLUMNS, TRUTH_COLUMNS, Report, Row

FILES = "ears.csv", "plots.csv", "traits.csv", "plot_layout.csv", "dictionary.csv"


def export_project(folder: Path, out: Path, progress: Progress = silent) -> Report:
    """Writes `FILES` into `out`. Results whose inputs have changed are computed again first."""
    with closing(Project.snapshot(folder)) as project:
        for name in FILES:
            check_output(out / name, [absolute(path, project.folder) for path in project.imported])
        report = bring_up_to_date(project, progress)
        results = Results(project)
        ears = [results.ear_row(ear) for ear in project.ears.values()]
        plots = [results.plot_row(*pair) for pair in results.plot_pairs]
        ear_columns = [*EAR_COLUMNS, *results.truth_columns(of_ears=True)]
        plot_columns = [*PLOT_COLUMNS, *results.truth_columns(of_ears=False)]
        write_csv(out / "ears.csv", ear_columns, ears)
        write_csv(out / "plots.csv", plot_columns, plots)
        write_csv(out / "traits.csv", plot_columns, plots)
        write_layout(out / "plot_layout.csv", project.plots.values())
        entries = _dictionary(ear_columns, plot_columns)
        write_csv(out / "dictionary.csv", ("table", "name", "meaning"), entries)
    report.rows = ears + plots
    return report


def bring_up_to_date(project: Project, progress: Progress) -> Report:
    """Checks the files, and computes every result that is missing or stale."""
    project.apply(rescan(Inventory.of(project), part(progress, 0, 0.1)).changes(project))
    project.apply(Results(project).outdated())
    results, report = Results(project), Report()
    ears = run_ear_tasks(results.pending_ears(), part(progress, 0.1, 0.5))
    plots = run_plot_tasks(results.pending_plots(), part(progress, 0.5, 1))
    project.apply(project.ear_results.put(key, result) for key, result in ears.items())
    project.apply(project.plot_results.put(key, traits) for key, traits in plots.items())
    for problem in [*(r.problem for r in ears.values()), *(t.problem for t in plots.values())]:
        report.note(problem)
    unfinished = sorted({*project.drafts, *(ear.capture for ear in project.waiting.values())})
    report.note_all("Not exported, because its marking is unfinished: an ear in", unfinished)
    return report


def _dictionary(ear_columns: Collection[str], plot_columns: Collection[str]) -> list[Row]:
    groups = (
        ("ears", ear_columns, EAR_COLUMNS | TRUTH_COLUMNS),
        ("plots", plot_columns, PLOT_COLUMNS | TRUTH_COLUMNS),
        ("flags", FLAGS, FLAGS),
    )
    return [
        {"table": table, "name": name, "meaning": meanings[name]}
        for table, names, meanings in groups
        for name in names
    ]
