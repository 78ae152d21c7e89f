"""Compares ways of using the user's LAI readings, and saves the model of one.

Torch is loaded only while LiDAR is being tuned, so the window may import this.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.core.lai import SENSORS, Sensing
from cropviewer.core.plots import TraitOptions
from cropviewer.core.progress import Progress, Watch, part, silent, unwatched
from cropviewer.core.readings import pair_readings
from cropviewer.formats.readings import read_lai_readings
from cropviewer.lai.estimators import Estimator
from cropviewer.lai.transfer.standings import Standings
from cropviewer.lai.transfer.strategies import USUAL_BUDGET, Budget, strategies_named
from cropviewer.project.store import Project
from cropviewer.workflows.batch import Trial, TrialFiles
from cropviewer.workflows.field import Field
from cropviewer.workflows.lai_samples import Fieldwork, gather_samples
from cropviewer.workflows.lai_tasks import LaiTask
from cropviewer.workflows.lai_transfer import Tuning, Wishes, knows, tune
from cropviewer.workflows.lai_tuning_files import check_outputs
from cropviewer.workflows.snapshots import recheck

_READING = 0.1  # of the time, with every strategy


def tune_lai(
    clouds: Sequence[Path],
    layout: Path,
    readings: Path,
    out: Path,
    *,
    clumping: float | None = None,
    value_column: str | None = None,
    within_days: int = NEAR_DAYS,
    strategies: Sequence[str] = (),
    use: str | None = None,
    model: Path | None = None,
    scanner: tuple[float, float, float] | None = None,
    sensor: str = "",
    ground: Path | None = None,
    id_column: str | None = None,
    surveys: Path | None = None,
    exclude: Path | None = None,
    units: Units | None = None,
    align: bool = True,
    budget: Budget = USUAL_BUDGET,
    work: Path | None = None,
    command: str = "",
    progress: Progress = silent,
    watch: Watch = unwatched,
    show: Callable[[Standings], None] = lambda standings: None,
) -> Tuning:
    """Saves the winner's model, or that of the strategy to `use`, with two tables beside it.

    With no `strategies`, all are tried. `show` is given the standings after each, the quick ones
    first. When `watch` answers True, the comparison ends with those that are done.
    `work` keeps the simulated scenes that pooling needs. `command` goes on the model's card.
    """
    strategies_named(strategies, use)
    start, usual = Estimator.of(model) if model else None, Sensing(sensor, scanner)
    inputs = [readings, model, layout, surveys, exclude]
    check_outputs(out, [*inputs, model and model.with_suffix(".json")])
    table = read_lai_readings(readings, clumping, value_column)
    files = TrialFiles(clouds, layout, ground, id_column, surveys, (), exclude, units, align)
    trial = Trial.read(files, out)
    check_outputs(out, trial.tiles)
    # Before the surveys are read, which may take minutes.
    pair_readings(table, (), {one.name: one.date for one in trial.listed}, within_days)
    sensings, stage = trial.sensings(usual), part(progress, 0, _READING)
    with trial.visited(out, TraitOptions(), part(stage, 0, 0.8), echoes=True) as visits:
        tasks = {
            (plot.id, visit.name): LaiTask(visit.task(plot), sensings[visit.name])
            for visit in visits
            for plot in trial.plots
        }
        fieldwork = Fieldwork([table], {visit.name: visit.date for visit in visits}, tasks)
        sampled = gather_samples(
            fieldwork, start.sensor if start else "", within_days, part(stage, 0.8, 1)
        )
    if model and sampled.sensor != "photos" and (known := knows(model, sampled)):
        raise InputError(
            f"{model.name} has learned from {known} of these samples, so they cannot test it. "
            "Start from the model that it was made from, or from the shipped one."
        )
    sampled = replace(sampled, notes=(*dict.fromkeys(trial.report.problems), *sampled.notes))
    wishes = Wishes(model, strategies, use, budget, work, command)
    return tune(sampled, wishes, out, None, part(progress, _READING, 1), watch, show)


def tune_project(
    folder: Path,
    out: Path | None,
    *,
    sensor: str = "",
    within_days: int = NEAR_DAYS,
    strategies: Sequence[str] = (),
    use: str | None = None,
    earlier: Tuning | None = None,
    budget: Budget = USUAL_BUDGET,
    work: Path | None = None,
    progress: Progress = silent,
    watch: Watch = unwatched,
    show: Callable[[Standings], None] = lambda standings: None,
) -> Tuning:
    """As `tune_lai`, with a project's own readings and model. The project is not changed.

    With no `out` it only compares. Given that result as `earlier`, it only saves, unless the
    project has changed since. `sensor` chooses among surveys of several sensors.
    """
    strategies_named(strategies, use)
    Sensing(sensor)
    with closing(Project.snapshot(folder)) as project:
        fieldwork = _fieldwork(project, part(progress, 0, _READING / 2))
        chosen = {name: project.settings.lai_model(name) for name in SENSORS}
        models = {name: project.models / file for name, file in chosen.items() if file}
    if out:
        check_outputs(out, models.values())
    sampled = gather_samples(fieldwork, sensor, within_days, part(progress, _READING / 2, _READING))
    model = models.get(sampled.sensor)
    if model and sampled.sensor != "photos" and knows(model, sampled):
        note = (
            f"{model.name} has learned from some of these readings, so they cannot test it. "
            "The comparison starts from the shipped model."
        )
        model, sampled = None, replace(sampled, notes=(note, *sampled.notes))
    wishes = Wishes(model, strategies, use, budget, work)
    return tune(sampled, wishes, out, earlier, part(progress, _READING, 1), watch, show)


def _fieldwork(project: Project, progress: Progress) -> Fieldwork:
    """Of a snapshot, whose surveys may have changed or not be aligned yet."""
    if not project.lai_readings:
        raise InputError("The project has no LAI readings. Import a table of them first.")
    if unusable := Field(project).lai.unusable:
        raise InputError(f"{' '.join(unusable.values())} Put it back, or choose another model.")
    recheck(project, progress)
    field = Field(project)
    dates = {survey.name: survey.date for survey in field.crops}
    return Fieldwork(list(project.lai_readings.values()), dates, field.lai.tasks)
