"""Gives a layout's plots their leaf area index, from survey files."""

from collections.abc import Sequence
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.core.lai import Sensing
from cropviewer.core.plots import TraitOptions
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.files import check_output
from cropviewer.lai.estimators import Estimators
from cropviewer.workflows.batch import Trial, TrialFiles, check_table_name
from cropviewer.workflows.lai_rows import LAI_COLUMNS, LAI_NAMES, lai_cells
from cropviewer.workflows.lai_tasks import LaiTask, run_lai_tasks
from cropviewer.workflows.plot_rows import unmeasured_row
from cropviewer.workflows.rows import Report


def measure_lai(
    clouds: Sequence[Path],
    layout: Path,
    out: Path,
    *,
    scanner: tuple[float, float, float] | None = None,
    sensor: str = "",
    models: Sequence[Path] = (),
    ground: Path | None = None,
    id_column: str | None = None,
    surveys: Path | None = None,
    books: Sequence[Path] = (),
    exclude: Path | None = None,
    units: Units | None = None,
    align: bool = True,
    progress: Progress = silent,
) -> Report:
    """Writes a row for each plot in each survey. Where LAI cannot be known, flags say why.

    `scanner` is a tripod's position, in the survey's own coordinates and units.
    `models` take the place of the shipped ones, which know only maize.
    """
    check_table_name(out)
    check_output(out, models)
    usual, estimators = Sensing(sensor, scanner), Estimators.of(models, shipped=not models)
    files = TrialFiles(clouds, layout, ground, id_column, surveys, books, exclude, units, align)
    trial = Trial.read(files, out, LAI_NAMES)
    sensings, plots, report = trial.sensings(usual), trial.plots, trial.report
    with trial.visited(out, TraitOptions(), part(progress, 0, 0.4), echoes=True) as visits:
        tasks = {
            (visit.name, plot.id): LaiTask(visit.task(plot), sensings[visit.name], estimators)
            for visit in visits
            for plot in plots
        }
        found = run_lai_tasks(list(tasks.values()), part(progress, 0.4, 1))
        results = {name: found[task.key] for name, task in tasks.items()}
        for visit in visits:
            own = [results[visit.name, plot.id] for plot in plots]
            trial.note(visit, [lai.flags for lai in own], own[0].problem)
    if all({"off_cloud", "bad_survey"} & {*lai.flags} for lai in results.values()):
        raise InputError(report.problems[-1])

    shared = {visit.name: visit.flags for visit in visits}
    report.rows = [
        unmeasured_row(plot, one.name, one.date, trial.joined, "bad_survey")
        | (lai_cells(results[one.name, plot.id], shared[one.name]) if one.name in shared else {})
        for one in trial.listed
        for plot in plots
    ]
    trial.write(out, "lai", [*LAI_COLUMNS, *trial.joined.meanings], report.rows)
    return report
