"""What has been worked out from a project, kept until something that it rests on changes.

Each entry states its basis: a value that differs whenever the entry could. A column, which has a
value for each plot, also follows the plots and their results, so an edit costs only its own plots.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from math import inf
from typing import Any, TypeVar

from cropviewer.core.plots import Plot
from cropviewer.project.tables import Change, Shelf, Table

Value = TypeVar("Value")

_AT_ONCE = 500  # plots
_RATION = 2000  # results, which take some 30 ms to read


class UnfinishedError(Exception):
    """The ration is used up. What was worked out is kept, so asking again goes on from there."""


@dataclass
class _Column:
    basis: object
    due: dict[str, None]  # plot IDs, in order
    values: dict[str, Any] = field(default_factory=dict)


class Ledger:
    def __init__(self, plots: Table[Plot]) -> None:
        self._plots = plots
        self._kept: dict[Hashable, tuple[object, Any]] = {}
        self._columns: dict[str, dict[Hashable, _Column]] = defaultdict(dict)  # by their surveys
        self._outlined: dict[str, tuple[str, ...]] | None = None  # plot IDs
        self._ration = inf

    def keep(self, name: Hashable, basis: object, make: Callable[[], Value]) -> Value:
        if name not in self._kept or self._kept[name][0] != basis:
            self._kept[name] = basis, make()
        value: Value = self._kept[name][1]
        return value

    def column(
        self,
        name: Hashable,
        basis: object,
        work: Callable[[Sequence[Plot]], Iterable[Value | None]],
        survey: str = "",
        cost: int = 1,
    ) -> Mapping[str, Value]:
        """What `work` gives, by plot ID and less any None. It holds only until the next change.

        `work` may read a plot's own results: those whose keys have `survey` as a part or, with no
        survey, all of them. `cost` is about how many it reads for a plot.
        """
        column = self._columns[survey].get(name)
        if column is None or column.basis != basis:
            for columns in self._columns.values():
                columns.pop(name, None)
            column = self._columns[survey][name] = _Column(basis, dict.fromkeys(self._plots))
        while column.due:
            if self._ration <= 0:
                raise UnfinishedError
            ids = list(islice(column.due, _AT_ONCE))
            plots = [self._plots[plot_id] for plot_id in ids if plot_id in self._plots]
            found = zip(plots, work(plots), strict=True)
            column.values |= {plot.id: value for plot, value in found if value is not None}
            for plot_id in ids:
                del column.due[plot_id]
            column.due = column.due or {}  # an emptied dictionary keeps its size
            self._ration -= cost * len(ids)
        return column.values

    @contextmanager
    def rationed(self) -> Iterator[None]:
        """Inside it, `column` raises `UnfinishedError` sooner than keep the window waiting."""
        before, self._ration = self._ration, _RATION
        try:
            yield
        finally:
            self._ration = before

    def clear(self) -> None:
        self._kept.clear()
        self._columns.clear()

    def notice(self, changes: Iterable[Change]) -> None:
        """Forgets what rested on them. The tables have them already."""
        touched: dict[str, list[str]] = defaultdict(list)
        for change in changes:
            if change.table is self._plots:
                if change.after and self._outlined is not None:
                    _add(self._outlined, change.after)
                for survey in self._columns:
                    touched[survey].append(change.key)
            elif isinstance(change.table, Shelf) and self._columns:
                # A result's key has its survey and its plot's outline among its parts.
                parts, outlined = change.key.split("/"), self._by_outline()
                ids = [plot_id for part in parts for plot_id in outlined.get(part, ())]
                for survey in self._columns.keys() & {"", *parts}:
                    touched[survey] += ids
        for survey, ids in touched.items():
            for column in self._columns[survey].values():
                column.due |= dict.fromkeys(ids)
                for plot_id in ids:
                    column.values.pop(plot_id, None)

    def _by_outline(self) -> dict[str, tuple[str, ...]]:
        if self._outlined is None:
            self._outlined = {}
            for plot in self._plots.records.values():
                _add(self._outlined, plot)
        return self._outlined


def _add(outlined: dict[str, tuple[str, ...]], plot: Plot) -> None:
    if plot.id not in (ids := outlined.get(plot.outline, ())):
        outlined[plot.outline] = *ids, plot.id
