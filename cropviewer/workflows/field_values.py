"""One column of the plot table for all of the plots, without making their rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from cropviewer.core.plots import Plot, PlotTraits
from cropviewer.formats.csv_out import Cell
from cropviewer.plots.season import Season
from cropviewer.workflows import plot_rows
from cropviewer.workflows.field import Field
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import TRUTH_COLUMNS
from cropviewer.workflows.truths import Truths

_READS_IN_A_ROW = 5


class FieldValues:
    """They are those of `Results.plot_row`, and the project's ledger keeps them."""

    def __init__(self, field: Field, truths: Truths) -> None:
        self._field, self._truths = field, truths
        self._project, self._ledger = field.project, field.project.ledger
        self._visits = {visit.name: visit for visit in field.visits}

    def of(self, survey: str, name: str) -> Mapping[str, Cell]:
        """By plot ID, for the plots that have a value. It holds only until the next change."""
        if not (visit := self._visits.get(survey)):
            return {}
        field, column = self._field, partial(self._ledger.column, (survey, "shown", name))
        if name in plot_rows.MEASURED:
            return column(visit, partial(self._measured, visit, name), visit.crop.key)
        if name == "lodged_share":
            return column(field.visits, partial(self._lodged, visit))
        if name == "flags":
            basis = visit, [one.basis_in(survey) for one in field.estimates if one.is_on]
            return column(basis, partial(self._flags, visit), visit.crop.key, _READS_IN_A_ROW)
        if name in TRUTH_COLUMNS:
            return column(self._truths, partial(self._true, survey, name), visit.crop.key)
        for estimates in field.estimates:
            if name in estimates.traits:
                return estimates.values(survey, name)
        work = partial(self._given, visit, name)
        return column((visit.date, field.joined), work, visit.crop.key)

    def season(self, name: str, surveys: Sequence[str]) -> Season:
        """Of a column of numbers."""
        plots, found = self._project.plots.order, [self.of(s, name) for s in surveys]
        values = np.array([list(map(known.get, plots)) for known in found], float)
        return Season(plots, list(surveys), values.reshape(len(found), len(plots)).T)

    def _traits(self, visit: Visit, plots: Sequence[Plot]) -> list[PlotTraits | None]:
        return self._project.plot_results.get_all([visit.key(plot) for plot in plots])

    def _measured(self, visit: Visit, name: str, plots: Sequence[Plot]) -> Iterable[Cell]:
        return (
            plot_rows.measured(one, name) if one else None for one in self._traits(visit, plots)
        )

    def _lodged(self, visit: Visit, plots: Sequence[Plot]) -> Iterable[Cell]:
        earlier = [
            self._ledger.column(
                (one.name, "standing"), one, partial(self._standing, one), one.crop.key
            )
            for one in self._field.visits
            if one.date and visit.date and one.date < visit.date
        ]
        for plot, traits in zip(plots, self._traits(visit, plots), strict=True):
            tallest_m = max((known.get(plot.id, 0) for known in earlier), default=0)
            yield plot_rows.lodging(traits, tallest_m) if traits else None

    def _standing(self, visit: Visit, plots: Sequence[Plot]) -> Iterable[float]:
        return map(plot_rows.standing_m, self._traits(visit, plots))

    def _flags(self, visit: Visit, plots: Sequence[Plot]) -> Iterable[Cell]:
        for plot, traits in zip(plots, self._traits(visit, plots), strict=True):
            row = plot_rows.plot_row(plot, visit, traits, 0, self._field.joined)
            yield self._field.with_estimates(row, plot).get("flags")

    def _true(self, survey: str, name: str, plots: Sequence[Plot]) -> Iterable[Cell]:
        return (self._truths.of_plot(survey, plot).get(name) for plot in plots)

    def _given(self, visit: Visit, name: str, plots: Sequence[Plot]) -> Iterable[Cell]:
        joined = self._field.joined
        return (
            plot_rows.unmeasured_row(p, visit.name, visit.date, joined).get(name) for p in plots
        )
