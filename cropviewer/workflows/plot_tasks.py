"""Measures and draws surveys, from their sorted copies in a cache."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import chain, groupby
from pathlib import Path
from typing import TypeVar

import numpy as np

from cropviewer.core.clouds import CloudFiles
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.core.plots import (
    Bounds,
    MapTile,
    Plot,
    PlotScene,
    PlotTraits,
    SurveySummary,
    TraitOptions,
)
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.shift import Shift
from cropviewer.parallel.pieces import ARRAYS, Needs
from cropviewer.parallel.spreading import as_they_come, spread
from cropviewer.plots.bare_soil import BareSoil, Soil, soil_of
from cropviewer.plots.ground import Ground, SoilAround
from cropviewer.plots.maps import draw_map, overview
from cropviewer.plots.scene import plot_scene
from cropviewer.plots.survey import Survey, is_prepared, prepare_survey
from cropviewer.plots.traits import measure_plot
from cropviewer.project.sources import Originals

# Raise it when the method changes what it computes, so that stored results are computed again.
METHOD = 3
_PLOTS_A_PIECE = 128

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class SurveyFiles:
    key: str  # names its points as they lie in `frame`
    files: CloudFiles
    frame: Frame
    cache: Path
    colors: bool = True
    echoes: bool = True
    originals: Originals = field(default=Originals(), compare=False, repr=False)

    def open(self, progress: Progress = silent) -> Survey:
        kept = self.frame, self.colors, self.echoes
        return prepare_survey(self.files, self.cache, progress, *kept, self.originals.check)


@dataclass(frozen=True)
class Placed:
    survey: SurveyFiles
    shift: Shift = Shift()  # from the survey's coordinates to the layout's

    @cached_property
    def key(self) -> str:
        shift = self.shift
        moves = shift.east_m, shift.north_m, shift.turn_deg, *shift.pivot
        return self.survey.key + "".join(f" {value:.4f}" for value in moves if shift)

    def locate(self, plot: Plot) -> Plot:
        """Where a plot of the layout lies in the survey."""
        return self.shift.inverse().of_plot(plot)


@dataclass(frozen=True)
class Visit:
    """One survey, with everything that bears on how its plots are measured."""

    name: str
    date: datetime.date | None
    crop: Placed
    bare_soil: Placed | None = None
    options: TraitOptions = TraitOptions()
    excluded: tuple[Plot, ...] = ()
    flags: tuple[str, ...] = ()  # of every plot that it covers

    def task(self, plot: Plot) -> "PlotTask":
        excluded = self._areas.near(plot)
        return PlotTask(self.key(plot), plot, self.crop, self.bare_soil, self.options, excluded)

    def key(self, plot: Plot) -> str:
        """Of its task. The project's ledger looks for `crop.key` and the outline as its parts."""
        key = f"{self._key}/{plot.outline}"
        if not self.excluded:
            return key
        return "/".join([key, *(area.outline for area in self._areas.near(plot))])

    @cached_property
    def _key(self) -> str:
        bare, options = self.bare_soil.key if self.bare_soil else "", self.options
        return f"{METHOD}/{self.crop.key}/{bare}/{options.cut_m}/{options.voxel_m}"

    @cached_property
    def _areas(self) -> "_Areas":
        return _areas(self.excluded)


class _Areas:
    """Excluded areas, and which of them lie near each plot. The surveys that have them share it."""

    def __init__(self, areas: tuple[Plot, ...]) -> None:
        self._areas, self._corners = areas, np.array([area.corners() for area in areas])
        self._near: dict[str, tuple[Plot, ...]] = {}

    def near(self, plot: Plot) -> tuple[Plot, ...]:
        if self._areas and plot.outline not in self._near:
            (along, across), side = plot.along_across(*self._corners.T), plot.width_m / 2
            near = (along.max(axis=0) > 0) & (along.min(axis=0) < plot.length_m)
            near &= (across.max(axis=0) > -side) & (across.min(axis=0) < side)
            self._near[plot.outline] = tuple(self._areas[n] for n in np.flatnonzero(near))
        return self._near.get(plot.outline, ())


_areas = lru_cache(32)(_Areas)


@dataclass(frozen=True)
class PlotTask:
    key: str  # names everything that affects the result
    plot: Plot
    crop: Placed
    bare_soil: Placed | None
    options: TraitOptions
    excluded: tuple[Plot, ...]


def read_all(surveys: Iterable[SurveyFiles], progress: Progress) -> dict[SurveyFiles, str]:
    """Sorts each survey into its cache, and returns why any could not be."""
    unread = [survey for survey in dict.fromkeys(surveys) if not is_prepared(survey.cache)]
    for survey in unread:
        survey.cache.parent.mkdir(parents=True, exist_ok=True)  # so that a worker must see it
    problems = spread([partial(_read, one) for one in unread], ARRAYS, "Reading surveys", progress)
    return {survey: problem for survey, problem in zip(unread, problems, strict=True) if problem}


def _read(survey: SurveyFiles, progress: Progress) -> str:
    try:
        survey.open(progress)
    except InputError as error:
        return str(error)
    return ""


def for_each_plot(
    work: Callable[[Sequence[Task], Progress], list[Result]],
    tasks: Sequence[Task],
    bases: Sequence[PlotTask],
    needs: Needs,
    doing: str,
    progress: Progress,
) -> Iterator[Result]:
    """Reads the surveys of the tasks' `bases`, then spreads `work`, which answers in order."""
    used = [[p.survey for p in (base.crop, base.bare_soil) if p] for base in bases]
    surveys = dict.fromkeys(chain.from_iterable(used))
    reading = 0 if all(is_prepared(survey.cache) for survey in surveys) else 0.7
    unreadable, pieces = read_all(surveys, part(progress, 0, reading)).keys(), []
    for readable, run in groupby(range(len(tasks)), lambda at: unreadable.isdisjoint(used[at])):
        some = [tasks[at] for at in run]
        size = _PLOTS_A_PIECE if readable else len(some)  # or each piece would try to read it
        pieces += [partial(work, some[at : at + size]) for at in range(0, len(some), size)]
    with as_they_come(pieces, needs, doing, part(progress, reading, 1)) as found:
        yield from chain.from_iterable(found)


def open_survey(files: SurveyFiles, progress: Progress) -> tuple[SurveySummary, MapTile]:
    survey = files.open(part(progress, 0, 0.9))
    progress(0.9, "Drawing the map")
    return survey.summary, overview(survey)


def map_detail(files: SurveyFiles, bounds: Bounds, pixels: int) -> MapTile:
    return draw_map(files.open(), bounds, pixels)


def task_scene(task: PlotTask) -> PlotScene | None:
    survey, ground = opened(task.crop, task.bare_soil, silent)
    return plot_scene(survey, ground, task.crop.locate(task.plot), task.options.cut_m)


def run_plot_tasks(tasks: Sequence[PlotTask], progress: Progress) -> dict[str, PlotTraits]:
    """A survey that cannot be used gives flagged rows, and does not stop the others."""
    found = for_each_plot(_measure, tasks, tasks, ARRAYS, "Measuring plots", progress)
    return {task.key: traits for task, traits in zip(tasks, found, strict=True)}


def _measure(tasks: Sequence[PlotTask], progress: Progress) -> list[PlotTraits]:
    results: list[PlotTraits] = []
    for surveys, group in groupby(tasks, lambda task: (task.crop, task.bare_soil)):
        alike, done = list(group), len(results)
        try:
            survey, ground = opened(*surveys, part(progress, done / len(tasks), done / len(tasks)))
            for task in alike:
                progress(len(results) / len(tasks), "Measuring plots")
                plot, *excluded = map(task.crop.locate, (task.plot, *task.excluded))
                results.append(measure_plot(survey, ground, plot, task.options, excluded))
        except InputError as error:
            results[done:] = [PlotTraits(flags=("bad_survey",), problem=str(error))] * len(alike)
    return results


def opened(crop: Placed, bare_soil: Placed | None, progress: Progress) -> tuple[Survey, Ground]:
    for placed in filter(None, (crop, bare_soil)):
        if not is_prepared(placed.survey.cache):
            placed.survey.open(progress)
    return _survey_and_ground(crop, bare_soil)


@lru_cache(32)
def _survey_and_ground(crop: Placed, bare_soil: Placed | None) -> tuple[Survey, Ground]:
    survey = crop.survey.open()
    if bare_soil is None:
        return survey, SoilAround(survey)
    onto_bare = crop.shift.then(bare_soil.shift.inverse())
    return survey, BareSoil.beneath(survey, _soil(bare_soil.survey), onto_bare)


@lru_cache(1)
def _soil(bare: SurveyFiles) -> Soil:
    return soil_of(bare.open())
