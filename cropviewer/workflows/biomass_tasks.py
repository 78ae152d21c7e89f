"""Gives plots their biomass, from surveys' sorted copies in a cache."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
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
from cropviewer.plots.traits import Land
from cropviewer.workflows.plot_tasks import PlotTask, Visit, opened

_MOST_PEERS = 200


@dataclass(frozen=True)
class Peers:
    """The plots whose mean size tells how far a survey's crop has come, where no cut does."""

    key: str
    tasks: tuple[PlotTask, ...] = field(compare=False)

    @classmethod
    def among(cls, tasks: Iterable[PlotTask]) -> "Peers":
        # By a digest, since every nth plot could be every nth treatment.
        some = sorted(tasks, key=lambda task: zlib.crc32(task.plot.id.encode()))[:_MOST_PEERS]
        return cls(
            hashlib.sha256(" ".join(t.key for t in some).encode()).hexdigest()[:16], (*some,)
        )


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


def base_tasks(visits: Sequence[Visit], plots: Sequence[Plot]) -> dict[Place, PlotTask]:
    """Survey by survey. The options for other traits have no bearing on biomass."""
    usual = [replace(visit, options=TraitOptions()) for visit in visits]
    return {(plot.id, visit.name): visit.task(plot) for visit in usual for plot in plots}


def biomass_tasks(
    visits: Sequence[Visit], plots: Sequence[Plot], model: ModelFile
) -> dict[Place, BiomassTask]:
    tasks = {}
    for visit in visits:
        bases = base_tasks([visit], plots)
        peers, day = Peers.among(bases.values()), visit.date.toordinal() if visit.date else UNDATED
        for place, base in bases.items():
            occasion = Occasion(base.plot, visit.name, day)
            needed = None if model.scope.has_cuts(occasion) else peers
            tasks[place] = BiomassTask(base, occasion, model, needed)
    return tasks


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
    done = 0
    for surveys, group in groupby(tasks, lambda task: (task.crop, task.bare_soil)):
        alike = list(group)
        try:
            opened(*surveys, part(progress, done / len(tasks), done / len(tasks)))
            # Not in threads: on small plots they take twice as long, waiting for each other.
            found: Iterator[Observation] = (_observe(task, tiles) for task in alike)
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
