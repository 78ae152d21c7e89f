"""Measures and draws surveys, from their sorted copies in a cache."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats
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
from cropviewer.plots.bare_soil import BareSoil, Soil, soil_of
from cropviewer.plots.ground import Ground, SoilAround
from cropviewer.plots.maps import draw_map, overview
from cropviewer.plots.scene import plot_scene
from cropviewer.plots.survey import Survey, is_prepared, prepare_survey
from cropviewer.plots.traits import measure_plot

# Raise it when the method changes what it computes, so that stored results are computed again.
METHOD = 3


@dataclass(frozen=True)
class SurveyFiles:
    key: str  # names its points as they lie in `frame`
    files: CloudFiles
    frame: Frame
    cache: Path
    colors: bool = True
    echoes: bool = True

    def open(self, progress: Progress = silent) -> Survey:
        return prepare_survey(
            self.files, self.cache, progress, self.frame, self.colors, self.echoes
        )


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
        excluded = self._excluded_near(plot) if self.excluded else ()
        key = "/".join([self._key, *map(_outline, (plot, *excluded))])
        return PlotTask(key, plot, self.crop, self.bare_soil, self.options, excluded)

    @cached_property
    def _key(self) -> str:
        bare, options = self.bare_soil.key if self.bare_soil else "", self.options
        return f"{METHOD}/{self.crop.key}/{bare}/{options.cut_m}/{options.voxel_m}"

    @cached_property
    def _excluded_corners(self) -> Floats:
        return np.array([area.corners() for area in self.excluded])

    def _excluded_near(self, plot: Plot) -> tuple[Plot, ...]:
        along, across = plot.along_across(*self._excluded_corners.T)
        near = (along.max(axis=0) > 0) & (along.min(axis=0) < plot.length_m)
        near &= (across.max(axis=0) > -plot.width_m / 2) & (across.min(axis=0) < plot.width_m / 2)
        return tuple(self.excluded[index] for index in np.flatnonzero(near))


@dataclass(frozen=True)
class PlotTask:
    key: str  # names everything that affects the result
    plot: Plot
    crop: Placed
    bare_soil: Placed | None
    options: TraitOptions
    excluded: tuple[Plot, ...]


def read_all(surveys: Sequence[SurveyFiles], progress: Progress) -> dict[SurveyFiles, str]:
    """Sorts each survey into its cache, and returns why any could not be."""
    problems = {}
    for done, survey in enumerate(surveys):
        try:
            survey.open(part(progress, done / len(surveys), (done + 1) / len(surveys)))
        except InputError as error:
            problems[survey] = str(error)
    return problems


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
    results: dict[str, PlotTraits] = {}
    done = 0
    for surveys, group in groupby(tasks, lambda task: (task.crop, task.bare_soil)):
        alike = list(group)
        here = part(progress, done / len(tasks), (done + len(alike)) / len(tasks))
        done += len(alike)
        try:
            results |= _measure(alike, *opened(*surveys, part(here, 0, 0)), here)
        except InputError as error:
            failed = PlotTraits(flags=("bad_survey",), problem=str(error))
            results |= {task.key: failed for task in alike}
    return results


def _measure(
    tasks: Sequence[PlotTask], survey: Survey, ground: Ground, progress: Progress
) -> dict[str, PlotTraits]:
    results = {}
    for done, task in enumerate(tasks):
        progress(done / len(tasks), "Measuring plots")
        plot, *excluded = map(task.crop.locate, (task.plot, *task.excluded))
        results[task.key] = measure_plot(survey, ground, plot, task.options, excluded)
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


@lru_cache(100_000)
def _outline(plot: Plot) -> str:
    return f"{plot.start}{plot.end}{plot.width_m}"
