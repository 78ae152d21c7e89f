"""Joins the user's cuts to what the surveys show of their plots."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cropviewer.biomass.lessons import UNDATED, Lessons
from cropviewer.biomass.observing import Canopy, Observation
from cropviewer.biomass.slips import slips
from cropviewer.biomass.spoiling import Spoiling
from cropviewer.biomass.standings import check_enough
from cropviewer.core.checks import LeftOut
from cropviewer.core.cuts import Cuts, Weight
from cropviewer.core.errors import InputError
from cropviewer.core.flags import FLAGS
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress
from cropviewer.core.readings import Pairing, Place, Sample, pair_readings
from cropviewer.workflows.biomass_tasks import base_tasks, observe
from cropviewer.workflows.field_readings import BadRow, FieldReadings, most_left_out
from cropviewer.workflows.plot_tasks import Visit

_NOTED_DAYS = 2  # a young crop gains a tenth of its weight in that time


@dataclass(frozen=True)
class Fieldwork:
    """Cuts, and the trial in which they were taken."""

    files: Sequence[Cuts]
    visits: Sequence[Visit]
    plots: Sequence[Plot]

    @property
    def basis(self) -> Weight:
        stated = {file.weight for file in self.files} - {""}
        if len(stated) > 1:
            raise InputError("Some cuts are fresh and others dry. Keep those of one kind.")
        return next(iter(stated), "")


@dataclass(frozen=True)
class Sampled:
    samples: tuple[Sample, ...]
    lessons: Lessons
    cut_on: dict[str, int]  # each plot's first day
    seen: dict[str, Observation]  # by the key of a plot's task; more than the samples'
    left_out: tuple[BadRow, ...]
    notes: tuple[str, ...]


def gather_samples(
    work: Fieldwork, within_days: int, cut_outside: bool, tiles_from: float, progress: Progress
) -> Sampled:
    """Canopies get the networks' tiles if there are `tiles_from` cuts or more."""
    plot_ids, dates = [plot.id for plot in work.plots], {v.name: v.date for v in work.visits}
    readings = FieldReadings([file.readings for file in work.files], plot_ids, ())
    pairing = pair_readings(readings.pooled, plot_ids, dates, within_days)
    spoiling = Spoiling(pairing, plot_ids)
    wanted = pairing.places | (set() if cut_outside else spoiling.places)
    tasks = {p: task for p, task in base_tasks(work.visits, work.plots).items() if p in wanted}
    found = observe(list(tasks.values()), len(pairing.near) >= tiles_from, progress)
    seen = dict(zip(tasks, found, strict=True))

    canopies = {place: one.canopy for place, one in seen.items() if one.canopy}
    obstacles = {place: _obstacle(one) for place, one in seen.items() if not one.canopy}
    spoilt = {} if cut_outside else spoiling.spoilt({p: c.tops for p, c in canopies.items()})
    # Of two surveys that are equally near, the earlier cannot show the hole.
    earliness = {place: -date.toordinal() for place in seen if (date := dates[place[1]])}
    matched = pairing.matched(obstacles, earliness, spoilt)
    samples, mistyped = _without_slips(matched.samples, canopies)
    lost = sorted([*matched.left_out, *mistyped])
    left_out = tuple(BadRow(*readings.locate(row.line), row.reason) for row in lost)
    check_enough(samples, most_left_out(left_out))
    own = [canopies[sample.place] for sample in samples]
    flags = [seen[sample.place].flags for sample in samples]
    notes = *readings.pooled.notes, *_doubts(samples, flags, () if cut_outside else own)
    by_key = {tasks[place].key: one for place, one in seen.items()}
    lessons = Lessons.of(samples, own)
    return Sampled(samples, lessons, _first_days(pairing, samples), by_key, left_out, notes)


def _without_slips(
    samples: tuple[Sample, ...], canopies: Mapping[Place, Canopy]
) -> tuple[tuple[Sample, ...], list[LeftOut]]:
    odd = slips(Lessons.of(samples, [canopies[one.place] for one in samples])) if samples else {}
    lost = [
        LeftOut(
            line,
            f"Plot {samples[row].plot_id} has {samples[row].value:,.0f} g/m², {times:.2g} times "
            "its date's median, and its canopy does not explain that. Look for a slip.",
        )
        for row, times in odd.items()
        for line in samples[row].lines
    ]
    return tuple(sample for row, sample in enumerate(samples) if row not in odd), lost


def _obstacle(seen: Observation) -> str:
    return seen.problem or " ".join(FLAGS[flag] for flag in seen.flags)


def _first_days(pairing: Pairing, samples: Sequence[Sample]) -> dict[str, int]:
    """In a survey with no date, a plot counts as cut from the start."""
    dates = [(plot, row.date) for row, plot in pairing.named if row.date]
    first: dict[str, int] = {}
    for plot, date in [*dates, *((sample.plot_id, sample.date) for sample in samples)]:
        day = date.toordinal() if date else UNDATED
        first[plot] = min(first.get(plot, day), day)
    return first


def _doubts(
    samples: Sequence[Sample], flags: Sequence[tuple[str, ...]], canopies: Sequence[Canopy]
) -> Iterator[str]:
    of_all = f"of {len(samples)} cuts"
    if late := [sample.days_apart for sample in samples if sample.days_apart > _NOTED_DAYS]:
        yield (
            f"{len(late)} {of_all} were taken up to {max(late)} days from their survey. The "
            "estimates are of the biomass on the day of the cuts."
        )
    if apart := [one.plot_id for one in samples if one.spread > one.value]:
        yield (
            f"Repeats differ by more than their mean in plot {', '.join(dict.fromkeys(apart))}. "
            "They were averaged; look for a slip."
        )
    if zeros := [sample.plot_id for sample in samples if not sample.value]:
        yield (
            f"The cut is 0 in plot {', '.join(dict.fromkeys(zeros))}, where the survey shows a "
            "crop. It was used, but has no part in MARE. If 0 means not weighed, empty the cell."
        )
    if (holed := sum(canopy.tops.holes() > 0 for canopy in canopies)) > len(samples) / 2:
        yield (
            f"The plots of {holed} {of_all} have a bare patch in a row. If those are the holes "
            "of cuts, exclude them."
        )
    if (blind := sum(canopy.tops.is_coarse for canopy in canopies)) > len(samples) / 2:
        yield (
            f"The surveys of {blind} {of_all} are too sparse to show a small hole. If they were "
            "flown after the cuts, exclude the holes."
        )
    for flag, count in Counter(flag for own in flags for flag in own).items():
        if flag != "part_excluded":
            yield f"The plots of {count} {of_all} have the flag {flag}. {FLAGS[flag]}"
