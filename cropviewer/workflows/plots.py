"""Measures a layout's plots in survey files."""

from collections.abc import Sequence
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.core.plots import GROUND_CUT_M, VOXEL_M, TraitOptions
from cropviewer.core.progress import Progress, part, silent
from cropviewer.workflows.batch import Trial, TrialFiles, check_table_name
from cropviewer.workflows.plot_clouds import check_cloud_folders, export_clouds
from cropviewer.workflows.plot_rows import PLOT_COLUMNS, plot_rows, unmeasured_row, widen
from cropviewer.workflows.plot_tasks import run_plot_tasks
from cropviewer.workflows.rows import Report


def measure_plots(
    clouds: Sequence[Path],
    layout: Path,
    out: Path,
    *,
    ground: Path | None = None,
    id_column: str | None = None,
    surveys: Path | None = None,
    books: Sequence[Path] = (),
    exclude: Path | None = None,
    units: Units | None = None,
    align: bool = True,
    ground_cut_m: float = GROUND_CUT_M,
    voxel_m: float = VOXEL_M,
    wide: bool = False,
    plot_clouds: Path | None = None,
    progress: Progress = silent,
) -> Report:
    """Writes a row for each plot in each survey. An unusable survey's rows are flagged."""
    options = TraitOptions(ground_cut_m, voxel_m)
    check_table_name(out)
    files = TrialFiles(clouds, layout, ground, id_column, surveys, books, exclude, units, align)
    trial = Trial.read(files, out)
    plots, joined, report = trial.plots, trial.joined, trial.report
    if plot_clouds:
        check_cloud_folders(plot_clouds, [one.name for one in trial.listed], trial.tiles)

    stage = part(progress, 0, 0.6 if plot_clouds else 1)
    with trial.visited(out, options, part(stage, 0, 0.8)) as visits:
        tasks = [visit.task(plot) for visit in visits for plot in plots]
        results = run_plot_tasks(tasks, part(stage, 0.8, 1))
        for visit in visits:
            found = [results[visit.task(plot).key] for plot in plots]
            trial.note(visit, [traits.flags for traits in found], found[0].problem)
    if not any(traits.points for traits in results.values()):
        raise InputError(report.problems[-1])

    rows = {(r["survey"], p): r for p in plots for r in plot_rows(p, visits, results, joined)}
    report.rows = [
        rows.get((one.name, plot)) or unmeasured_row(plot, one.name, one.date, joined, "bad_survey")
        for one in trial.listed
        for plot in plots
    ]
    columns = [*PLOT_COLUMNS, *joined.meanings]
    trial.write(out, "plots", *(widen(columns, report.rows) if wide else (columns, report.rows)))
    if plot_clouds:
        export_clouds(plot_clouds, visits, plots, report, part(progress, 0.6, 1))
    return report
