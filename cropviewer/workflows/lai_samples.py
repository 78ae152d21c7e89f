"""Joins the user's readings to what the surveys show of their plots."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Arrays, Floats
from cropviewer.core.errors import InputError
from cropviewer.core.flags import FLAGS
from cropviewer.core.progress import Progress
from cropviewer.core.readings import Dates, Place, Readings, Sample, pair_readings
from cropviewer.lai.measure import Observation
from cropviewer.lai.surface_model import surface_traits
from cropviewer.lai.tiles import stacked
from cropviewer.lai.transfer.standings import check_enough
from cropviewer.workflows.field_readings import BadRow, FieldReadings, most_left_out
from cropviewer.workflows.lai_tasks import LaiTask, observe

_NOTED_DAYS = 3  # young maize gains a tenth of a unit of LAI in a day


@dataclass(frozen=True)
class Fieldwork:
    """Readings, and the trial in which they were taken."""

    files: Sequence[Readings]
    dates: Dates
    tasks: Mapping[Place, LaiTask]  # survey by survey


@dataclass(frozen=True)
class Sampled:
    """The samples of one sensor."""

    sensor: str
    samples: tuple[Sample, ...]
    seen: tuple[Observation, ...]  # of each sample
    tasks: tuple[LaiTask, ...]
    left_out: tuple[BadRow, ...]
    notes: tuple[str, ...]

    @property
    def tiles(self) -> Arrays:
        return stacked([seen.tiles for seen in self.seen])

    @property
    def traits(self) -> Floats:
        return np.array(list(map(_traits, self.seen, self.tasks)))

    @property
    def marks(self) -> list[set[str]]:
        """What a card remembers each sample by. Either mark is enough to know it again.

        One outlasts a moved outline or a corrected reading, and the other a new name or date.
        """
        marks = []
        for sample, seen in zip(self.samples, self.seen, strict=True):
            named = sample.plot_id, sample.date or sample.survey
            shown = [round(tile.beer_lambert, 5) for tile in seen.tiles], seen.traits
            marks.append(
                {hashlib.sha256(repr(m).encode()).hexdigest()[:12] for m in (named, shown)}
            )
        return marks


def gather_samples(work: Fieldwork, sensor: str, within_days: int, progress: Progress) -> Sampled:
    """`sensor` chooses among the surveys, and is needed only if they are of several."""
    plot_ids = {plot_id for plot_id, _ in work.tasks}
    readings = FieldReadings(work.files, plot_ids, ())
    pairing = pair_readings(readings.pooled, plot_ids, work.dates, within_days)
    wanted = pairing.places
    tasks = {place: task for place, task in work.tasks.items() if place in wanted}
    found = observe(list(tasks.values()), progress)
    seen = {place: found[task.key] for place, task in tasks.items()}

    obstacles = {p: why for p, task in tasks.items() if (why := _obstacle(seen[p], task))}
    usable = {place: one.sensor for place, one in seen.items() if place not in obstacles}
    sensor = sensor or _only(set(usable.values()))
    for place, other in usable.items():
        if other != sensor:
            obstacles[place] = f"Its sensor is {other}, and the model is for {sensor}."
    matched = pairing.matched(obstacles, {place: -one.unseen for place, one in seen.items()})
    left_out = tuple(BadRow(*readings.locate(row.line), row.reason) for row in matched.left_out)
    check_enough(matched.samples, most_left_out(left_out))
    own = tuple(seen[sample.place] for sample in matched.samples)
    notes = *readings.pooled.notes, *_doubts(matched.samples, own)
    own_tasks = tuple(tasks[sample.place] for sample in matched.samples)
    return Sampled(sensor, matched.samples, own, own_tasks, left_out, notes)


def _traits(seen: Observation, task: LaiTask) -> Floats | None:
    return surface_traits(seen.traits, task.base.plot.area_m2) if seen.traits else None


def _obstacle(seen: Observation, task: LaiTask) -> str:
    """A bare plot is given 0 whatever the model, so there is nothing to learn from it."""
    if "no_canopy" not in seen.flags and (seen.tiles or _traits(seen, task) is not None):
        return ""
    return seen.problem or " ".join(FLAGS[flag] for flag in seen.flags) or FLAGS["few_points"]


def _only(sensors: Collection[str]) -> str:
    if len(sensors) > 1:
        raise InputError(
            f"The readings go with {' and '.join(sorted(sensors))} surveys, and a model is for "
            "one sensor. Make a model for each in turn, from its own surveys."
        )
    return next(iter(sensors), "")


def _doubts(samples: Sequence[Sample], seen: Sequence[Observation]) -> Iterator[str]:
    if late := [sample.days_apart for sample in samples if sample.days_apart > _NOTED_DAYS]:
        yield (
            f"{len(late)} of {len(samples)} samples were read up to {max(late)} days from their "
            "survey. The crop's growth in between counts as the model's error."
        )
    if apart := [one.plot_id for one in samples if one.spread > max(one.value, 0.5)]:
        yield (
            f"Repeats differ by more than their mean in plot {', '.join(dict.fromkeys(apart))}. "
            "They were averaged; look for a slip."
        )
    for flag, count in Counter(flag for one in seen for flag in one.flags).items():
        yield f"{count} of {len(samples)} samples have the flag {flag}. {FLAGS[flag]}"
