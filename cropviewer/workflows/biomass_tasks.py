"""Gives plots their biomass, from surveys' sorted copies in a cache."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby

from cropviewer.biomass.lessons import UNDATED
from cropviewer.biomass.model import ModelFile
from cropviewer.biomass.observing import METHOD, Observation, observe_plot
from cropviewer.biomass.scope import Occasion
from cropviewer.core.biomass import PlotBiomass
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot, TraitOptions
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.readings import Place
from cropviewer.core.threads import in_threads
from cropviewer.plots.traits import Land
from cropviewer.workflows.plot_tasks import PlotTask, Visit, opened


@dataclass(frozen=True)
class BiomassTask:
    base: PlotTask
    occasion: Occasion
    model: ModelFile

    @cached_property
    def key(self) -> str:
        """Names everything that affects the result."""
        on = self.occasion
        return f"biomass {METHOD}/{self.model.id}/{on.plot.id}/{on.survey}/{on.day}/{self.base.key}"


def base_tasks(visits: Sequence[Visit], plots: Sequence[Plot]) -> dict[Place, PlotTask]:
    """Survey by survey. The options for other traits have no bearing on biomass."""
    usual = [replace(visit, options=TraitOptions()) for visit in visits]
    return {(plot.id, visit.name): visit.task(plot) for visit in usual for plot in plots}


def biomass_tasks(
    visits: Sequence[Visit], plots: Sequence[Plot], model: ModelFile
) -> dict[Place, BiomassTask]:
    days = {visit.name: visit.date.toordinal() if visit.date else UNDATED for visit in visits}
    return {
        (plot_id, survey): BiomassTask(base, Occasion(base.plot, survey, days[survey]), model)
        for (plot_id, survey), base in base_tasks(visits, plots).items()
    }


def run_biomass_tasks(
    tasks: Sequence[BiomassTask], progress: Progress, seen: Mapping[str, Observation] | None = None
) -> dict[str, PlotBiomass]:
    """The tasks share a model. `seen` is what is already observed for it, by its base's key."""
    if not tasks:
        return {}
    model, seen = tasks[0].model.load(), seen or {}
    unseen = [task.base for task in tasks if task.base.key not in seen]
    fresh = observe(unseen, model.sees_tiles, progress)
    return {
        task.key: model.estimate(task.occasion, seen.get(task.base.key) or next(fresh))
        for task in tasks
    }


def observe(tasks: Sequence[PlotTask], tiles: bool, progress: Progress) -> Iterator[Observation]:
    """In order. A survey that cannot be used gives flags, and does not stop the others."""
    done = 0
    for surveys, group in groupby(tasks, lambda task: (task.crop, task.bare_soil)):
        alike = list(group)
        try:
            opened(*surveys, part(progress, done / len(tasks), done / len(tasks)))
            found = in_threads(partial(_observe, tiles=tiles), alike)
        except InputError as error:
            found = iter([Observation(flags=("bad_survey",), problem=str(error))] * len(alike))
        for seen in found:
            progress(done / len(tasks), "Measuring canopies")
            done += 1
            yield seen


def _observe(task: PlotTask, tiles: bool) -> Observation:
    plot, *excluded = map(task.crop.locate, (task.plot, *task.excluded))
    try:
        return observe_plot(*opened(task.crop, task.bare_soil, silent), Land(plot, excluded), tiles)
    except InputError as error:
        return Observation(flags=("bad_survey",), problem=str(error))
