"""Field books: what the user knows about each plot, such as its genotype or its yield."""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

Value = str | int | float

NEAR_DAYS = 7  # a reading further than this from a survey describes another crop
# The names that a column of varieties goes by.
VARIETY = re.compile("variety|genotype|cultivar|accession|hybrid|entry|seed.?name", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    date: datetime.date
    value: Value


@dataclass(frozen=True)
class Entry:
    """One plot's values, by column. An empty cell is absent."""

    lasting: dict[str, Value] = field(default_factory=dict)
    dated: dict[str, tuple[Reading, ...]] = field(default_factory=dict)

    def value(self, column: str, date: datetime.date | None) -> Value | None:
        if column not in self.dated or date is None:
            return self.lasting.get(column)
        nearest = min(self.dated[column], key=lambda read: (abs(read.date - date), read.date))
        return nearest.value if abs(nearest.date - date).days <= NEAR_DAYS else None


@dataclass(frozen=True)
class FieldBook:
    name: str
    id_column: str
    columns: tuple[str, ...]  # without the ID's
    entries: dict[str, Entry]  # by plot ID
    notes: tuple[str, ...] = ()  # what was decided in reading it, for the user to see
    of_layout: bool = False  # its values came with the plots' outlines

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(self.entries)

    @cached_property
    def numeric_columns(self) -> tuple[str, ...]:
        samples: dict[str, Value] = {}  # a column is all numbers or all text
        for entry in self.entries.values():
            samples |= entry.lasting
            samples |= {column: readings[0].value for column, readings in entry.dated.items()}
        return tuple(name for name in self.columns if not isinstance(samples.get(name, ""), str))

    def values(self, plot_id: str, date: datetime.date | None = None) -> dict[str, Value | None]:
        """Every column, for a survey of that date. A plot that is not in the book has no values."""
        entry = self.entries.get(plot_id) or Entry()
        return {column: entry.value(column, date) for column in self.columns}


@dataclass(frozen=True)
class Match:
    matched: tuple[str, ...]
    only_in_book: tuple[str, ...]
    only_in_layout: tuple[str, ...]


def match_book(book: FieldBook, plot_ids: Collection[str]) -> Match:
    laid_out = set(plot_ids)
    return Match(
        tuple(plot for plot in plot_ids if plot in book.entries),
        tuple(plot for plot in book.entries if plot not in laid_out),
        tuple(plot for plot in plot_ids if plot not in book.entries),
    )


def pair_ids(typed: Iterable[str], plot_ids: Collection[str]) -> dict[str, str]:
    """The plot that each typed ID names: exactly, or but for what a spreadsheet does to an ID."""
    pairs = {}
    plots = _by_plain_id(plot_ids)
    for plain, spellings in _by_plain_id(typed).items():
        if len(spellings) == len(plots[plain]) == 1:
            pairs[min(spellings)] = min(plots[plain])
        else:
            pairs |= {plot: plot for plot in spellings & plots[plain]}
    return pairs


def _by_plain_id(ids: Iterable[str]) -> defaultdict[str, set[str]]:
    groups = defaultdict(set)
    for plot in ids:
        groups[re.sub(r"^0*(\d+)(\.0)?$", r"\1", plot.casefold())].add(plot)
    return groups
