"""Gives plots their LAI, from surveys' sorted copies in a cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby, islice, repeat

from cropviewer.core.errors import InputError
from cropviewer.core.lai import PlotLai, Sensing
from cropviewer.core.plots import TraitOptions
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.threads import in_threads
from cropviewer.lai.estimators import Estimators, calibration, from_tiles, from_traits, unestimated
from cropviewer.lai.measure import Observation, observe_plot
from cropviewer.lai.sensing import Sensed, sense
from cropviewer.plots.traits import Land, measure_plot
from cropviewer.workflows.plot_tasks import PlotTask, SurveyFiles, opened

# Raise it when the method changes what it computes, so that stored results are computed again.
_METHOD = 1
_PLOTS_AT_ONCE = 32
_NO_PULSES = (
    "It is a surface with no laser pulses, as from photos, so its LAI needs a calibration on your "
    "own readings. If it is LiDAR, set its sensor."
)
_WRONG_MODEL = "Its sensor is {0}, and the model is for another. Choose one for {0} scans, or none."


@dataclass(frozen=True)
class LaiTask:
    base: PlotTask  # the plot in its survey, as `Visit.task` gives it
    sensing: Sensing = Sensing()
    models: Estimators = field(default_factory=Estimators.of)

    @cached_property
    def key(self) -> str:
        """Names everything that affects the result."""
        said = self.sensing
        return f"lai {_METHOD}/{said.sensor}/{said.position}/{self.models.key}/{self.base.key}"


def run_lai_tasks(tasks: Sequence[LaiTask], progress: Progress) -> dict[str, PlotLai]:
    """A survey that cannot be used gives flagged rows, and does not stop the others."""
    results: dict[str, PlotLai] = {}
    for alike, sensed, here in _by_survey(tasks, progress):
        found = _estimated(alike, sensed, here)
        results |= {task.key: lai for task, lai in zip(alike, found, strict=True)}
    return results


def observe(tasks: Sequence[LaiTask], progress: Progress) -> dict[str, Observation]:
    """What a model would be given for each plot. A tile takes about 75 kB."""
    return {
        task.key: seen
        for alike, sensed, here in _by_survey(tasks, progress)
        for task, seen in zip(alike, _observed(alike, sensed, here), strict=True)
    }


def _by_survey(
    tasks: Sequence[LaiTask], progress: Progress
) -> Iterator[tuple[list[LaiTask], Sensed, Progress]]:
    done = 0
    for (crop, bare_soil, sensing, _), group in groupby(
        tasks, lambda task: (task.base.crop, task.base.bare_soil, task.sensing, task.models)
    ):
        alike = list(group)
        here = part(progress, done / len(tasks), (done + len(alike)) / len(tasks))
        done += len(alike)
        try:
            opened(crop, bare_soil, part(here, 0, 0))
            here(0, "Estimating LAI")
            sensed = _sensed(crop.survey, sensing)
        except InputError as error:
            sensed = Sensed("", flags=("bad_survey",), problem=str(error))
        yield alike, sensed, here


@lru_cache(8)
def _sensed(files: SurveyFiles, sensing: Sensing) -> Sensed:
    return sense(files.open(), sensing, files.frame)


def _estimated(tasks: Sequence[LaiTask], sensed: Sensed, progress: Progress) -> Iterator[PlotLai]:
    estimator = tasks[0].models.for_sensor(sensed.sensor)
    if not (estimator or sensed.problem):
        photos = sensed.sensor == "photos"
        flag, problem = ("no_pulses", _NO_PULSES) if photos else ("wrong_model", _WRONG_MODEL)
        sensed = replace(sensed, flags=(flag,), problem=problem.format(sensed.sensor))
    if sensed.problem or not estimator:
        yield from map(unestimated, _observed(tasks, sensed, progress))
    elif sensed.sensor == "photos":
        options = TraitOptions(calibration(estimator).cut_m)
        for task, seen in zip(tasks, _observed(tasks, sensed, progress, options), strict=True):
            yield from_traits(estimator, seen, task.base.plot.area_m2)
    else:
        observed = _observed(tasks, sensed, progress)
        while some := list(islice(observed, _PLOTS_AT_ONCE)):
            yield from from_tiles(estimator, some)


def _observed(
    tasks: Sequence[LaiTask],
    sensed: Sensed,
    progress: Progress,
    options: TraitOptions | None = None,
) -> Iterator[Observation]:
    if sensed.problem:
        refused = Observation(sensed.sensor, flags=sensed.flags, problem=sensed.problem)
        yield from repeat(refused, len(tasks))
        return
    for done, seen in enumerate(in_threads(lambda t: _observe(t.base, sensed, options), tasks)):
        progress(done / len(tasks), "Estimating LAI")
        yield seen


def _observe(task: PlotTask, sensed: Sensed, options: TraitOptions | None) -> Observation:
    plot, *excluded = map(task.crop.locate, (task.plot, *task.excluded))
    try:
        survey, ground = opened(task.crop, task.bare_soil, silent)
        if sensed.sensor == "photos":
            traits = measure_plot(survey, ground, plot, options or task.options, excluded)
            return Observation(sensed.sensor, traits=traits, flags=traits.flags)
        seen = observe_plot(survey, ground, Land(plot, excluded), sensed.station)
    except InputError as error:
        return Observation(flags=("bad_survey",), problem=str(error))
    return replace(seen, sensor=sensed.sensor, flags=seen.flags + sensed.flags)
