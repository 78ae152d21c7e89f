"""Measures and draws a project's surveys, from their copies in its cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds, MapTile, Plot, PlotScene, PlotTraits, SurveySummary
from cropviewer.core.progress import Progress, part, silent
from cropviewer.plots.ground import BareSoil, Ground, SoilAround
from cropviewer.plots.maps import draw_map
from cropviewer.plots.survey import Survey, is_prepared, prepare_survey
from cropviewer.plots.traits import measure_plot, plot_scene

_OVERVIEW_PX = 1600


@dataclass(frozen=True)
class SurveyFiles:
    source: Path
    cache: Path  # named after the source's content

    def open(self, progress: Progress = silent) -> Survey:
        return prepare_survey(self.source, self.cache, progress)


@dataclass(frozen=True)
class PlotTask:
    key: str  # names everything that affects the result
    plot: Plot
    survey: SurveyFiles
    bare_soil: SurveyFiles | None
    cut_m: float


def open_survey(files: SurveyFiles, progress: Progress) -> tuple[SurveySummary, MapTile]:
    survey = files.open(part(progress, 0, 0.9))
    progress(0.9, "Drawing the map")
    return survey.summary, draw_map(survey, survey.summary.bounds, _OVERVIEW_PX)


def map_detail(files: SurveyFiles, bounds: Bounds, pixels: int) -> MapTile:
    return draw_map(files.open(), bounds, pixels)


def task_scene(task: PlotTask) -> PlotScene:
    return plot_scene(*_opened(task, silent), task.plot)


def run_plot_tasks(tasks: Sequence[PlotTask], progress: Progress) -> dict[str, PlotTraits]:
    """A survey that cannot be used gives flagged rows, and does not stop the others."""
    results = {}
    problems: dict[SurveyFiles, str] = {}
    for done, task in enumerate(tasks):
        here = part(progress, done / len(tasks), (done + 1) / len(tasks))
        here(0, "Measuring plots")
        if task.survey not in problems:
            try:
                results[task.key] = measure_plot(*_opened(task, here), task.plot, task.cut_m)
                continue
            except InputError as error:
                problems[task.survey] = str(error)
        results[task.key] = PlotTraits(flags=("bad_survey",), problem=problems[task.survey])
    return results


def _opened(task: PlotTask, progress: Progress) -> tuple[Survey, Ground]:
    for files in filter(None, (task.survey, task.bare_soil)):
        if not is_prepared(files.cache):
            files.open(progress)
    return _survey_and_ground(task.survey, task.bare_soil)


@lru_cache(4)
def _survey_and_ground(files: SurveyFiles, bare_soil: SurveyFiles | None) -> tuple[Survey, Ground]:
    survey = files.open()
    return survey, BareSoil.under(survey, bare_soil.open()) if bare_soil else SoilAround(survey)
