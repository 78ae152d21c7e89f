"""Gives plots their biomass, from surveys' sorted copies in a cache."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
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
from cropviewer.parallel.pieces import ARRAYS
from cropviewer.plots.traits import Land
from cropviewer.workflows.plot_tasks import PlotTask, Visit, for_each_plot, opened

_MOST_PEERS = 200


@dataclass(frozen=True)
class Peers:
    """The plots whose mean size tells how far a survey's crop has come, where no cut does."""

    key: str
    tasks: tuple[PlotTask, ...] = field(compare=False)

    @classmethod
    def of(cls, tasks: Iterable[PlotTask]) -> "Peers":
        some = tuple(tasks)
        return cls(hashlib.sha256(" ".join(t.key for t in some).encode()).hexdigest()[:16], some)


def peer_ids(plot_ids: Iterable[str]) -> list[str]:
    # By a digest, since every nth plot could be every nth treatment.
    return sorted(plot_ids, key=lambda plot_id: zlib.crc32(plot_id.encode()))[:_MOST_PEERS]


@dataclass(frozen=True)
class BiomassTask:
    base: PlotTask
    occasion: Occasion
    model: ModelFile
    peers: Peers | None

    @cached_property
    def key(self) -> str:
        """Names everything that affects the result."""
        on, peers = self.occasion, self.peers.key if self.peers else ""
        which = f"{on.plot.id}/{on.survey}/{on.day}"
        return f"biomass {METHOD}/{self.model.id}/{which}/{peers}/{self.base.key}"


class BiomassVisit:
    """Makes the tasks of one survey. `peers` are the plots of `peer_ids`."""

    def __init__(self, visit: Visit, peers: Iterable[Plot], model: ModelFile) -> None:
        self._visit, self._model = _usual(visit), model
        self._day = visit.date.toordinal() if visit.date else UNDATED
        self.peers = Peers.of(map(self._visit.task, peers))

    def task(self, plot: Plot) -> BiomassTask:
        occasion = Occasion(plot, self._visit.name, self._day)
        needed = None if self._model.scope.has_cuts(occasion) else self.peers
        return BiomassTask(self._visit.task(plot), occasion, self._model, needed)


def base_tasks(visits: Sequence[Visit], plots: Sequence[Plot]) -> dict[Place, PlotTask]:
    """Survey by survey."""
    return {(p.id, visit.name): visit.task(p) for visit in map(_usual, visits) for p in plots}


def biomass_tasks(
    visits: Sequence[Visit], plots: Sequence[Plot], model: ModelFile
) -> dict[Place, BiomassTask]:
    by_id = {plot.id: plot for plot in plots}
    peers = [by_id[plot_id] for plot_id in peer_ids(by_id)]
    makers = {visit.name: BiomassVisit(visit, peers, model) for visit in visits}
    return {(plot.id, name): maker.task(plot) for name, maker in makers.items() for plot in plots}


def _usual(visit: Visit) -> Visit:
    """The options for other traits have no bearing on biomass."""
    return replace(visit, options=TraitOptions())


def run_biomass_tasks(
    tasks: Sequence[BiomassTask], progress: Progress, seen: Mapping[str, Observation] | None = None
) -> dict[str, PlotBiomass]:
    """`seen` is what is already observed for their model, by its base's key."""
    results: dict[str, PlotBiomass] = {}
    for (file, peers), group in groupby(tasks, lambda task: (task.model, task.peers)):
        alike, model, known = list(group), file.load(), seen or {}
        here = part(progress, len(results) / len(tasks), (len(results) + len(alike)) / len(tasks))
        here(0, "Measuring canopies")
        center = _center(file, peers) if peers else None
        fresh = observe([t.base for t in alike if t.base.key not in known], model.sees_tiles, here)
        for task in alike:
            own = known.get(task.base.key) or next(fresh)
            results[task.key] = model.estimate(task.occasion, own, center)
    return results


@lru_cache(64)
def _center(file: ModelFile, peers: Peers) -> float | None:
    model = file.load()
    return model.center(observe(peers.tasks, model.sees_tiles, silent))


def observe(tasks: Sequence[PlotTask], tiles: bool, progress: Progress) -> Iterator[Observation]:
    """In order. A survey that cannot be used gives flags, and does not stop the others."""
    work = partial(_observe_each, tiles)
    return for_each_plot(work, tasks, tasks, ARRAYS, "Measuring canopies", progress)


def _observe_each(tiles: bool, tasks: Sequence[PlotTask], progress: Progress) -> list[Observation]:
    results: list[Observation] = []
    for surveys, group in groupby(tasks, lambda task: (task.crop, task.bare_soil)):
        alike, share = list(group), len(results) / len(tasks)
        try:
            opened(*surveys, part(progress, share, share))
        except InputError as error:
            results += [Observation(flags=("bad_survey",), problem=str(error))] * len(alike)
            continue
        # Not in threads: on small plots they take twice as long, waiting for each other.
        for task in alike:
            progress(len(results) / len(tasks), "Measuring canopies")
            results.append(_observe(task, tiles))
    return results


def _observe(task: PlotTask, tiles: bool) -> Observation:
    plot, *excluded = map(task.crop.locate, (task.plot, *task.excluded))
    try:
        return observe_plot(*opened(task.crop, task.bare_soil, silent), Land(plot, excluded), tiles)
    except InputError as error:
        return Observation(flags=("bad_survey",), problem=str(error))
