"""Biomass from survey files: fits a model to cuts, applies one, and suggests where to cut."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cropviewer.biomass.model import ModelFile
from cropviewer.biomass.observing import Observation
from cropviewer.biomass.standings import Standings
from cropviewer.biomass.suggesting import suggest
from cropviewer.core.biomass import USUAL_COUNT
from cropviewer.core.cuts import CutChoices
from cropviewer.core.errors import InputError
from cropviewer.core.plots import TraitOptions
from cropviewer.core.progress import Progress, Watch, part, silent, unwatched
from cropviewer.core.readings import pair_readings
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.cuts import CutsFile
from cropviewer.formats.files import check_output, copy_all
from cropviewer.learning.cards import SUFFIX
from cropviewer.workflows import biomass_rows as rows
from cropviewer.workflows.batch import Trial, TrialFiles, check_table_name, scratch_beside
from cropviewer.workflows.biomass_fitting import Fit, Wishes, fit_model
from cropviewer.workflows.biomass_samples import Fieldwork
from cropviewer.workflows.biomass_tasks import biomass_tasks, run_biomass_tasks
from cropviewer.workflows.next_cuts import check_count, plots_cut
from cropviewer.workflows.plot_rows import unmeasured_row
from cropviewer.workflows.plot_tasks import Visit, run_plot_tasks
from cropviewer.workflows.rows import Report

MODEL, PREDICTIONS = f"model{SUFFIX}", "predictions.csv"
FIT_TABLES = "comparison.csv", "comparison_by_date.csv", "held_out.csv", "left_out.csv"


def fit_biomass(
    files: TrialFiles,
    cuts: Path,
    out: Path,
    choices: CutChoices = CutChoices(),  # noqa: B008
    wishes: Wishes = Wishes(),  # noqa: B008
    *,
    command: str = "",
    progress: Progress = silent,
    watch: Watch = unwatched,
    show: Callable[[Standings], None] = lambda standings: None,
) -> tuple[Fit, Report]:
    """Writes the comparison, the chosen method's model and its predictions into the folder `out`.

    `show` is given the standings once the quick methods are done, and after each network. When
    `watch` answers True, the comparison ends with the methods that are done.
    """
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder for the tables and the model.")
    trial = Trial.read(files, out / PREDICTIONS, rows.BIOMASS_NAMES)
    inputs = [cuts, files.layout, files.surveys, files.exclude, *files.books, *trial.tiles]
    for name in (MODEL, "model.json", PREDICTIONS, *FIT_TABLES):
        check_output(out / name, inputs)
    table = _cuts_file(trial, cuts, choices).cuts
    dates = {one.name: one.date for one in trial.listed}
    pair_readings(table.readings, (), dates, wishes.within_days)  # before any survey is read
    # A run that fails must not leave its model beside an earlier run's tables.
    with (
        trial.visited(out, TraitOptions(), part(progress, 0, 0.3)) as visits,
        scratch_beside(out) as draft,
    ):
        work, fitting = Fieldwork([table], visits, trial.plots), part(progress, 0.3, 0.85)
        fit, sampled = fit_model(work, wishes, draft / MODEL, fitting, watch, show, command=command)
        _predict(trial, visits, ModelFile.of(draft / MODEL), part(progress, 0.85, 1), sampled.seen)
        write_fit_tables(draft, fit)
        _write(trial, draft / PREDICTIONS)
        copy_all(list(draft.iterdir()), out)
    return fit, trial.report


def write_fit_tables(folder: Path, fit: Fit) -> None:
    makers = rows.comparison_rows, rows.rows_by_date, rows.held_out_rows
    for name, make in zip(FIT_TABLES, makers, strict=False):
        found = make(fit.standings)
        write_csv(folder / name, list(found[0]), found)
    write_csv(folder / FIT_TABLES[-1], rows.LEFT_OUT_COLUMNS, rows.left_out_rows(fit.left_out))


def predict_biomass(
    files: TrialFiles, model: Path, out: Path, *, progress: Progress = silent
) -> Report:
    """Writes a row for each plot in each survey. `model` is a file, or the folder of a fit."""
    model = model / MODEL if model.is_dir() else model
    check_table_name(out)
    check_output(out, [model, model.with_suffix(".json")])
    file = ModelFile.of(model)
    file.load()  # before any survey is read
    trial = Trial.read(files, out, rows.BIOMASS_NAMES)
    with trial.visited(out, TraitOptions(), part(progress, 0, 0.6)) as visits:
        _predict(trial, visits, file, part(progress, 0.6, 1))
    _write(trial, out)
    return trial.report


def suggest_cuts(
    files: TrialFiles,
    out: Path,
    count: int = USUAL_COUNT,
    cuts: Path | None = None,
    choices: CutChoices = CutChoices(),  # noqa: B008
    *,
    progress: Progress = silent,
) -> Report:
    """Writes the plots to cut next, by the latest survey. `cuts` are those taken so far."""
    check_count(count)
    check_output(out, [cuts])
    if out.suffix.lower() != ".csv":
        raise InputError(f"{out.name} is to be a CSV table. End its name in .csv.")
    trial = Trial.read(files, out)
    taken = _cuts_file(trial, cuts, choices).taken if cuts else []
    with trial.visited(out, TraitOptions(), part(progress, 0, 0.8)) as visits:
        if len(visits) > 1 and not all(visit.date for visit in visits):
            raise InputError("Give every survey a date, or give only the latest one.")
        latest = max(visits, key=lambda visit: str(visit.date))
        tasks = {plot.id: latest.task(plot) for plot in trial.plots}
        found = run_plot_tasks(list(tasks.values()), part(progress, 0.8, 1))
        traits = {plot_id: found[task.key] for plot_id, task in tasks.items()}
        own = list(traits.values())
        trial.note(latest, [one.flags for one in own], own[0].problem)
    suggested = suggest(traits, count, *plots_cut(taken, list(tasks), latest.date))
    if not suggested:
        raise InputError(f"{latest.name} shows no uncut plot with a crop that can be measured.")
    report = replace(trial.report, rows=rows.suggestion_rows(suggested, latest.name))
    write_csv(out, rows.SUGGESTION_COLUMNS, report.rows)
    return report


def _cuts_file(trial: Trial, path: Path, choices: CutChoices) -> CutsFile:
    return CutsFile(path, choices, [p.id for p in trial.plots], [s.date for s in trial.listed])


def _predict(
    trial: Trial,
    visits: Sequence[Visit],
    model: ModelFile,
    progress: Progress,
    seen: Mapping[str, Observation] | None = None,
) -> None:
    """Fills the trial's report."""
    tasks, plots, report = biomass_tasks(visits, trial.plots, model), trial.plots, trial.report
    found = run_biomass_tasks(list(tasks.values()), progress, seen)
    results = {place: found[task.key] for place, task in tasks.items()}
    for visit in visits:
        own = [results[plot.id, visit.name] for plot in plots]
        trial.note(visit, [one.flags for one in own], own[0].problem)
    if all({"off_cloud", "bad_survey"} & {*one.flags} for one in results.values()):
        raise InputError(report.problems[-1])
    for visit in visits:
        report.problems += rows.survey_doubts(
            visit.name, (results[p.id, visit.name].flags for p in plots)
        )
    shared = {visit.name: visit.flags for visit in visits}
    report.rows = [
        unmeasured_row(plot, one.name, one.date, trial.joined, "bad_survey")
        | (
            rows.biomass_cells(results[plot.id, one.name], shared[one.name])
            if one.name in shared
            else {}
        )
        for one in trial.listed
        for plot in plots
    ]


def _write(trial: Trial, out: Path) -> None:
    trial.write(out, "biomass", [*rows.BIOMASS_COLUMNS, *trial.joined.meanings], trial.report.rows)
