"""One trait of the plots, as maps, charts and a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.flags import PLOT_FLAGS
from cropviewer.workflows.field_estimates import Names
from cropviewer.workflows.report import charts
from cropviewer.workflows.report.blocks import (
    Chart,
    Column,
    Figures,
    Map,
    Maps,
    Swatch,
    Table,
    Text,
)
from cropviewer.workflows.report.contents import Contents, evenly
from cropviewer.workflows.report.methods import method_of
from cropviewer.workflows.report.scales import Scale
from cropviewer.workflows.report.spreads import MEAN_KEY, spread_columns, spread_of
from cropviewer.workflows.report.words import counted

_MOST_STRIPS, _MOST_DOTS = 30, 400


@dataclass(frozen=True)
class TraitView:
    contents: Contents
    column: Column
    doubts: frozenset[str] = frozenset(PLOT_FLAGS)  # the flags that bear on it

    @property
    def values(self) -> Floats:
        return self.contents.values[self.column.name]

    @cached_property
    def known(self) -> Mask:
        return np.isfinite(self.values)

    @cached_property
    def flagged(self) -> Mask:
        return self.contents.flagged(self.doubts) & self.known

    @property
    def last(self) -> int:
        """The last survey in which any plot has a value."""
        return int(np.flatnonzero(self.known.any(axis=0))[-1])

    def meaning(self) -> Text:
        name, links = self.column.name, [("Method", method_of("plots", self.column.name).anchor)]
        return Text(f"{name}: {self.contents.meanings['plots'][name]}", "aside", links)

    def maps(self) -> Maps:
        contents, scale = self.contents, Scale.of(self.values)
        stencil, shown = contents.stencil, contents.mapped
        maps = [
            Map(
                contents.title_of(n),
                stencil.picture(self.values[:, n], self.flagged[:, n], scale),
                stencil.labels,
            )
            for n in shown
        ]
        unknown, flagged = not self.known[:, shown].all(), self.flagged[:, shown].any()
        every = len(contents.crops)
        notes = [
            f"{len(shown)} of the {every} surveys are mapped; the window maps them all."
            * (len(shown) < every),
            f"Too small to show, or under others: {counted(stencil.hidden, 'plot')}."
            * bool(stencil.hidden),
        ]
        legend = scale.legend(self.column, unknown, bool(flagged))
        return stencil.land.maps(maps, legend, " ".join(notes).strip())

    def table(self) -> Table:
        rows = [
            {"survey": self.contents.title_of(number), "unknown": int(np.isnan(values).sum())}
            | {"flagged": int(self.flagged[:, number].sum())}
            | spread_of(values)
            for number, values in enumerate(self.values.T)
        ]
        counts = {"n": "Plots", "flagged": "Flagged", "unknown": "Unknown"}
        columns = [Column(name, title, ",") for name, title in counts.items()]
        return Table(
            [Column("survey", "Survey"), *columns, *spread_columns(self.column.number)], rows
        )

    def figures(self, *first: Chart) -> Iterator[Maps | Figures]:
        """Its maps and its charts. A lone map stands among them."""
        growth = [self._growth()] if np.count_nonzero(self.known.any(axis=0)) > 1 else []
        drawn, maps = [*first, *growth, self._distribution()], self.maps()
        yield from (maps, Figures(drawn)) if len(maps.maps) > 1 else [Figures([maps, *drawn])]

    def intervals(self, names: Names, own: str) -> Chart:
        """`own` names the user's values, or is empty if they are not of the same quantity."""
        values, survey = self.contents.values, self.last
        count = int(self.known[:, survey].sum())
        plots = np.argsort(self.values[:, survey], kind="stable")[evenly(count, _MOST_DOTS)]
        columns = names.value, names.low, names.high
        rows = np.column_stack([values[name][plots, survey] for name in columns])
        measured = values[names.measured][plots, survey] if own else np.full(len(plots), np.nan)
        key = [Swatch("Estimate", charts.OURS), Swatch("90% interval", charts.BAND, "area")]
        key += [Swatch(own, charts.THEIRS)] * bool(np.isfinite(measured).any())
        caption = f"{len(rows)} of the {count:,} plots, evenly by rank." * (len(rows) < count)
        svg = charts.ranked([self.contents.plots[n].id for n in plots], rows, measured, self.column)
        return Chart(
            f"Each plot and its interval, {self.contents.title_of(survey)}", svg, key, caption
        )

    def _growth(self) -> Chart:
        contents, varieties = self.contents, self.contents.varieties
        count, days = (
            len(contents.crops),
            [one.date.toordinal() for one in contents.crops if one.date],
        )
        places = days if len(days) == count and len(set(days)) > 1 else range(count)
        titles = list(map(contents.title_of, range(count)))
        if 1 < len(varieties) <= len(charts.COLORS) and self._by_variety:
            means = [means_of(self.values[plots]) for plots in varieties.values()]
            key = [Swatch(n, c, "line") for n, c in zip(varieties, charts.COLORS, strict=False)]
            svg = charts.curves(places, titles, means, None, self.column)
            return Chart(f"Over the season: the mean by {contents.variety}", svg, key)
        low, middle, high = np.transpose([_quantiles(values) for values in self.values.T])
        key = [
            Swatch("Median", charts.OURS, "line"),
            Swatch("80% of the plots", charts.BAND, "area"),
        ]
        return Chart(
            "Over the season",
            charts.curves(places, titles, [middle], (low, high), self.column),
            key,
        )

    def _distribution(self) -> Chart:
        contents, groups = self.contents, self._by_variety
        when, values = (
            contents.title_of(self.last),
            self.values[self.known[:, self.last], self.last],
        )
        if 1 < len(groups) <= _MOST_STRIPS and len(values) <= _MOST_DOTS:
            key = [Swatch("A plot", charts.OURS), MEAN_KEY]
            return Chart(f"By {contents.variety}, {when}", charts.strips(groups, self.column), key)
        return Chart(f"All plots, {when}", charts.histogram([values], self.column, "Plots"))

    @cached_property
    def _by_variety(self) -> dict[str, Floats]:
        """The known values in the last survey."""
        values = self.values[:, self.last]
        groups = {name: values[plots] for name, plots in self.contents.varieties.items()}
        return {name: known for name, v in groups.items() if len(known := v[np.isfinite(v)])}


def means_of(values: Floats) -> Floats:
    """Of each column's known values."""
    counts = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts, counts, np.nan)


def _quantiles(values: Floats) -> Sequence[float]:
    known = values[np.isfinite(values)]
    return np.quantile(known, [0.1, 0.5, 0.9]).tolist() if len(known) else [np.nan] * 3
