"""Gives plots their LAI, from surveys' sorted copies in a cache."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import groupby
from typing import TypeVar

from cropviewer.core.errors import InputError
from cropviewer.core.lai import PlotLai, Sensing
from cropviewer.core.plots import TraitOptions
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.threads import in_threads
from cropviewer.lai.estimators import Estimators, calibration, from_tiles, from_traits, unestimated
from cropviewer.lai.measure import METHOD, Observation, observe_plot
from cropviewer.lai.sensing import Sensed, sense
from cropviewer.parallel.pieces import ARRAYS, NETWORKS, Needs
from cropviewer.plots.traits import Land, measure_plot
from cropviewer.workflows.plot_tasks import PlotTask, SurveyFiles, for_each_plot, opened

Result = TypeVar("Result")

_PLOTS_AT_ONCE = 16
_ESTIMATING = replace(NETWORKS, torch=False)  # an estimator that needs torch limits it itself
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
        return f"lai {METHOD}/{said.sensor}/{said.position}/{self.models.key}/{self.base.key}"


_Work = Callable[[Sensed, Sequence[LaiTask]], list[Result]]


def run_lai_tasks(tasks: Sequence[LaiTask], progress: Progress) -> dict[str, PlotLai]:
    """A survey that cannot be used gives flagged rows, and does not stop the others."""
    return _by_key(tasks, _estimated, _ESTIMATING, progress)


def observe(tasks: Sequence[LaiTask], progress: Progress) -> dict[str, Observation]:
    """What a model would be given for each plot. Every tile is held in memory."""
    return _by_key(tasks, _observed, ARRAYS, progress)


def _by_key(
    tasks: Sequence[LaiTask], work: _Work[Result], needs: Needs, progress: Progress
) -> dict[str, Result]:
    bases = [task.base for task in tasks]
    found = for_each_plot(partial(_each, work), tasks, bases, needs, "Estimating LAI", progress)
    return {task.key: one for task, one in zip(tasks, found, strict=True)}


def _each(work: _Work[Result], tasks: Sequence[LaiTask], progress: Progress) -> list[Result]:
    """Survey by survey, with a few plots to a thread."""
    results: list[Result] = []
    for (crop, bare_soil, sensing, _), group in groupby(
        tasks, lambda task: (task.base.crop, task.base.bare_soil, task.sensing, task.models)
    ):
        alike, share = list(group), len(results) / len(tasks)
        try:
            opened(crop, bare_soil, part(progress, share, share))
            progress(share, "Estimating LAI")
            sensed = _sensed(crop.survey, sensing)
        except InputError as error:
            sensed = Sensed("", flags=("bad_survey",), problem=str(error))
        size = min(math.ceil(len(alike) / 4), _PLOTS_AT_ONCE)
        batches = [alike[first : first + size] for first in range(0, len(alike), size)]
        for found in in_threads(partial(work, sensed), batches):
            results += found
            progress(len(results) / len(tasks), "Estimating LAI")
    return results


@lru_cache(8)
def _sensed(files: SurveyFiles, sensing: Sensing) -> Sensed:
    return sense(files.open(), sensing, files.frame)


def _estimated(sensed: Sensed, tasks: Sequence[LaiTask]) -> list[PlotLai]:
    estimator, photos = tasks[0].models.for_sensor(sensed.sensor), sensed.sensor == "photos"
    if sensed.problem:
        return [unestimated(seen) for seen in _observed(sensed, tasks)]
    if not estimator:
        flag, problem = ("no_pulses", _NO_PULSES) if photos else ("wrong_model", _WRONG_MODEL)
        refused = PlotLai(
            flags=(flag,), sensor=sensed.sensor, problem=problem.format(sensed.sensor)
        )
        return [refused] * len(tasks)
    if not photos:
        return from_tiles(estimator, _observed(sensed, tasks))
    options = TraitOptions(calibration(estimator).cut_m)
    bases = [replace(task.base, options=options) for task in tasks]
    return [from_traits(estimator, _observe(base, sensed), base.plot.area_m2) for base in bases]


def _observed(sensed: Sensed, tasks: Sequence[LaiTask]) -> list[Observation]:
    if sensed.problem:
        return [Observation(sensed.sensor, flags=sensed.flags, problem=sensed.problem)] * len(tasks)
    return [_observe(task.base, sensed) for task in tasks]


def _observe(task: PlotTask, sensed: Sensed) -> Observation:
    plot, *excluded = map(task.crop.locate, (task.plot, *task.excluded))
    try:
        survey, ground = opened(task.crop, task.bare_soil, silent)
        if sensed.sensor == "photos":
            traits = measure_plot(survey, ground, plot, task.options, excluded)
            return Observation(sensed.sensor, traits=traits, flags=traits.flags)
        seen = observe_plot(survey, ground, Land(plot, excluded), sensed.station)
    except InputError as error:
        return Observation(flags=("bad_survey",), problem=str(error))
    return replace(seen, sensor=sensed.sensor, flags=seen.flags + sensed.flags)
