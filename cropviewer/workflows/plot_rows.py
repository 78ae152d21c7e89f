"""The plot table: its columns, a season's results as rows, and those rows in wide form."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cached_property

from cropviewer.core.books import FieldBook
from cropviewer.core.plots import Plot, PlotTraits
from cropviewer.formats.csv_out import Cell
from cropviewer.plots.stand import lodged_share
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import EAR_COLUMNS, TRUTH_COLUMNS, Row

PLOT_COLUMNS = {
    "plot_id": "The plot's ID, as typed.",
    "survey": "The survey's name.",
    "date": "The survey's date.",
    "area_m2": "The area inside the outline.",
    "points": "Every point inside the outline.",
    "height_m": "The 95th percentile of height above ground, among points above the ground cut.",
    "height_mean_m": "The mean height of the points above the ground cut.",
    "height_top_m": "The 95th percentile of the cells' tops; the figure closest to a ruler.",
    "cover": "The share of the cells' tops that are above the ground cut.",
    "volume_m3": "Top times area, over the whole plot. Empty and excluded cells count as average.",
    "index_3dvi": "Occupied cubes for each square of ground. It grows with point density.",
    "index_3dpi": "The sum over 1 cm layers of a layer's share of points times exp(share above).",
    "flags": "Why a value is missing or doubtful.",
    "gap_share": "The share of the rows' length that is bare for 0.3 m or more.",
    "lodged_share": "The share of the rows' length under half the plot's greatest height so far.",
    "excluded_m2": "The part of the area that is excluded on this date.",
}
MEASURED = [one.name for one in fields(PlotTraits) if one.name in PLOT_COLUMNS.keys() - {"flags"}]
_NOT_BY_SURVEY = "plot_id", "survey", "date", "area_m2"
_DOUBTS = {"few_points", "ground_guess", "ground_not_bare"}
_OURS = {*PLOT_COLUMNS, *EAR_COLUMNS, *SUMMARY_COLUMNS, *TRUTH_COLUMNS}


class Joined:
    """The field books' columns, under names that clash neither with ours nor with each other."""

    def __init__(self, books: Iterable[FieldBook], also_ours: Iterable[str] = ()) -> None:
        """`also_ours` are columns that only some tables have, such as those of LAI."""
        self._names: list[tuple[FieldBook, dict[str, str]]] = []
        self.meanings: dict[str, str] = {}
        taken = {*_OURS, *also_ours}  # GeoPackage and R users cannot tell names apart by case
        for book in books:
            names = {}
            for column in book.columns:
                name = column
                while name.casefold() in taken:
                    name += "_book"
                taken.add(name.casefold())
                names[column], self.meanings[name] = name, f"{column}, joined from {book.name}."
            self._names.append((book, names))

    @cached_property
    def numeric(self) -> list[str]:
        return [names[column] for book, names in self._names for column in book.numeric_columns]

    def groups(self, name: str) -> dict[str, str]:
        """Each plot's value in a column, as text, where it has one for the whole season."""
        [(book, column)] = [(b, c) for b, names in self._names for c in names if names[c] == name]
        entries = book.entries.items()
        return {plot: str(one.lasting[column]) for plot, one in entries if column in one.lasting}

    def values(self, plot_id: object, date: datetime.date | None = None) -> Row:
        return {
            names[column]: value
            for book, names in self._names
            for column, value in book.values(str(plot_id), date).items()
        }


def plot_rows(
    plot: Plot, visits: Sequence[Visit], results: Mapping[str, PlotTraits | None], joined: Joined
) -> list[Row]:
    """The plot's row in each survey."""
    found = [(visit, results.get(visit.key(plot))) for visit in visits]
    tallest_before: dict[datetime.date | None, float] = {None: 0}
    tallest_m = 0.0
    for date, height_m in sorted((v.date, standing_m(traits)) for v, traits in found if v.date):
        tallest_before.setdefault(date, tallest_m)
        tallest_m = max(tallest_m, height_m)
    return [plot_row(plot, v, traits, tallest_before[v.date], joined) for v, traits in found]


def plot_row(
    plot: Plot, visit: Visit, traits: PlotTraits | None, tallest_before_m: float, joined: Joined
) -> Row:
    """One that is not measured yet has no flags."""
    row = unmeasured_row(plot, visit.name, visit.date, joined)
    if traits:
        row |= {name: measured(traits, name) for name in MEASURED}
        if (share := lodging(traits, tallest_before_m)) is not None:
            row["lodged_share"] = share
        row["flags"] = ";".join(traits.flags + (visit.flags if traits.points else ()))
    return row


def measured(traits: PlotTraits, name: str) -> Cell:
    value: Cell = getattr(traits, name)
    return round(value, 4) if isinstance(value, float) else value


def lodging(traits: PlotTraits, tallest_before_m: float) -> float | None:
    """A plot that lies wholly flat shows its standing height only in an earlier survey."""
    if traits.height_top_m is None or traits.gap_share is None:
        return None
    return round(lodged_share(traits.row_tops, max(traits.height_top_m, tallest_before_m)), 4)


def standing_m(traits: PlotTraits | None) -> float:
    """The height that later surveys' lodging is judged by; 0 if it is in doubt."""
    return traits.height_top_m or 0 if traits and _DOUBTS.isdisjoint(traits.flags) else 0


def unmeasured_row(
    plot: Plot, survey: str, date: datetime.date | None, joined: Joined, flag: str = ""
) -> Row:
    row: Row = {"plot_id": plot.id, "survey": survey, "date": date.isoformat() if date else None}
    row["area_m2"] = round(plot.area_m2, 4)
    return row | ({"flags": flag} if flag else {}) | joined.values(plot.id, date)


def widen(
    columns: Sequence[str], rows: Sequence[Row], also_ours: Container[str] = ()
) -> tuple[list[str], list[Row]]:
    """A row for each plot. A column is repeated for each survey, unless it belongs to the plot."""
    by_plot: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        by_plot[row["plot_id"]].append(row)
    dates = {row["survey"]: row["date"] for row in rows}
    uses = Counter(dates.values())
    endings = {name: date if date and uses[date] == 1 else name for name, date in dates.items()}

    def varies(column: str) -> bool:
        if column in _OURS or column in also_ours:
            return column not in _NOT_BY_SURVEY
        return any(len({row.get(column) for row in plot}) > 1 for plot in by_plot.values())

    repeated = [column for column in columns if varies(column)]
    single = [column for column in columns if column not in (*repeated, "survey", "date")]
    names = {(column, name): f"{column}_{endings[name]}" for column in repeated for name in dates}
    wide = [
        {column: plot[0].get(column) for column in single}
        | {names[column, row["survey"]]: row.get(column) for row in plot for column in repeated}
        for plot in by_plot.values()
    ]
    return [*single, *names.values()], wide
