"""What the user measured in the field, plot by plot, and the surveys that it belongs to."""

import datetime
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from cropviewer.core.books import NEAR_DAYS, pair_ids
from cropviewer.core.checks import LeftOut
from cropviewer.core.errors import InputError

MOST_DAYS = 60
_REPEAT_DAYS = 2  # a reading this much further from the survey than another is still its repeat

Dates = Mapping[str, datetime.date | None]  # of each survey, by its name
Place = tuple[str, str]  # a plot's ID and a survey's name


@dataclass(frozen=True)
class ReadingRow:
    line: int
    plot_id: str  # as typed
    value: float
    date: datetime.date | None = None


@dataclass(frozen=True)
class Readings:
    name: str  # of their file
    rows: tuple[ReadingRow, ...]
    left_out: tuple[LeftOut, ...] = ()  # in reading the file
    notes: tuple[str, ...] = ()  # what was decided in reading it, for the user to see


@dataclass(frozen=True)
class Sample:
    """One plot in one survey, with the mean of its readings."""

    plot_id: str  # as the layout spells it
    survey: str
    date: datetime.date | None  # the survey's
    value: float
    lines: tuple[int, ...] = ()
    days_apart: int = 0  # of the furthest of them
    spread: float = 0  # from the least of them to the greatest

    @property
    def place(self) -> Place:
        return self.plot_id, self.survey


@dataclass(frozen=True)
class Matched:
    samples: tuple[Sample, ...]
    left_out: tuple[LeftOut, ...]  # with those of the file


@dataclass(frozen=True)
class Pairing:
    """Readings with their plots, and with the surveys that are near enough."""

    near: tuple[tuple[ReadingRow, str, dict[str, int]], ...]  # the plot, and days to each survey
    dates: Dates
    left_out: tuple[LeftOut, ...]
    named: tuple[tuple[ReadingRow, str], ...]  # every row that has a plot, near a survey or not

    @property
    def places(self) -> set[Place]:
        """Those that have to be looked at."""
        return {(plot, survey) for _, plot, days in self.near for survey in days}

    def matched(
        self,
        obstacles: Mapping[Place, str],
        worth: Mapping[Place, float],
        spoilt: Mapping[tuple[ReadingRow, str], str] | None = None,
    ) -> Matched:
        """Each reading goes to the nearest survey in which no obstacle hides its plot.

        `worth` decides between surveys that are equally near, such as a tripod's stations.
        `spoilt` has the obstacles that hold for one row in one survey, such as a cut's own hole.
        """
        left_out = list(self.left_out)
        repeats: dict[Place, list[tuple[ReadingRow, int]]] = defaultdict(list)
        for row, plot, days in self.near:
            whys = {
                survey: obstacles.get((plot, survey)) or (spoilt or {}).get((row, survey))
                for survey in days
            }
            survey = min(days, key=lambda s: (bool(whys[s]), days[s], -worth.get((plot, s), 0)))
            if why := whys[survey]:
                reason = f"Plot {plot} cannot be measured in {survey}. {why}"
                left_out.append(LeftOut(row.line, reason))
            else:
                repeats[plot, survey].append((row, days[survey]))
        samples = []
        for (plot, survey), rows in repeats.items():
            reach = min(apart for _, apart in rows) + _REPEAT_DAYS
            reason = f"Plot {plot} has a row that is nearer in time to {survey}."
            left_out += [LeftOut(row.line, reason) for row, apart in rows if apart > reach]
            kept = [(row, apart) for row, apart in rows if apart <= reach]
            samples.append(_averaged(plot, survey, self.dates[survey], kept))
        # So that nothing depends on the order of the table's rows.
        samples.sort(key=lambda sample: (sample.date or datetime.date.min, sample.place))
        return Matched(tuple(samples), tuple(sorted(left_out)))


def pair_readings(
    readings: Readings, plot_ids: Collection[str], dates: Dates, within_days: int = NEAR_DAYS
) -> Pairing:
    if not 0 <= within_days <= MOST_DAYS:
        raise InputError(f"The days allowed from the survey must be 0 to {MOST_DAYS}.")
    _check_dates(readings, dates, within_days)
    plots = plots_named({row.plot_id for row in readings.rows}, plot_ids)
    near, left_out = [], list(readings.left_out)
    # Among dated rows, an empty cell could stand for any of their dates.
    read_on = {row.date for row in readings.rows if row.date}
    needs_date = bool(read_on) and len(read_on | set(filter(None, dates.values()))) > 1
    for row in readings.rows:
        days = {
            survey: abs(date - row.date).days if date and row.date else 0
            for survey, date in dates.items()
        }
        if row.plot_id not in plots:
            left_out.append(LeftOut(row.line, f"The layout has no plot {row.plot_id}."))
        elif needs_date and not row.date:
            left_out.append(LeftOut(row.line, "It has no date, so its survey is not known."))
        elif (nearest := min(days.values())) > within_days:
            reason = f"No survey is within {within_days} days of {row.date}"
            left_out.append(LeftOut(row.line, f"{reason}; the nearest is {nearest} days away."))
        else:
            within = {survey: apart for survey, apart in days.items() if apart <= within_days}
            near.append((row, plots[row.plot_id], within))
    named = tuple((row, plots[row.plot_id]) for row in readings.rows if row.plot_id in plots)
    return Pairing(tuple(near), dates, tuple(sorted(left_out)), named)


def _check_dates(readings: Readings, dates: Dates, within_days: int) -> None:
    read_on = {row.date for row in readings.rows if row.date}
    undated = [name for name, date in dates.items() if not date]
    if not dates:
        raise InputError(f"{readings.name} needs a survey of the crop to be matched with.")
    if len(dates) == 1 and (not read_on or (max(read_on) - min(read_on)).days <= within_days):
        return
    if undated:
        raise InputError(
            f"{undated[0]} has no date, so it is not known which rows are its own. "
            "Give every survey a date."
        )
    if not read_on and len(set(dates.values())) > 1:
        raise InputError(
            f"{readings.name} has no dates, and the surveys' differ. Add a column named date."
        )


def plots_named(typed: set[str], plot_ids: Collection[str]) -> dict[str, str]:
    plots = pair_ids(typed, plot_ids)
    # Unlike a book's rows, repeats may spell one plot in two ways.
    for spelling in typed - set(plots):
        plots |= pair_ids([spelling], plot_ids)
    return plots


def _averaged(
    plot: str, survey: str, date: datetime.date | None, rows: Sequence[tuple[ReadingRow, int]]
) -> Sample:
    values, lines = [row.value for row, _ in rows], tuple(row.line for row, _ in rows)
    days_apart, spread = max(apart for _, apart in rows), max(values) - min(values)
    return Sample(plot, survey, date, statistics.fmean(values), lines, days_apart, spread)
