"""A trait through the season, for each plot or for each variety."""

from typing import Any

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.books import VARIETY
from cropviewer.gui.chart import Chart
from cropviewer.gui.field.columns import traits
from cropviewer.gui.field.pane import Pane
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.field.trait_box import TraitBox
from cropviewer.gui.session import Session
from cropviewer.gui.theme import GROUPS, MEASURED, ON_BACKDROP, SELECTED, tinted
from cropviewer.gui.widgets import Choice, label, row
from cropviewer.plots.season import Season
from cropviewer.workflows.field_estimates import FieldEstimates

_MOST_FAINT_CURVES = 300


class Growth(Pane):
    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__(session, surveyor)
        self.by, self.chart, self.note = Choice(self.fill), Chart(), label(wrap=True)
        self.chart.add_legend(left=True)
        self.curves: dict[str, Floats] = {}  # by plot, or by group
        trait = TraitBox(session, surveyor)
        choices = row(trait, label("by"), self.by, grow=trait)
        self.arrange(choices, self.chart, self.note, grow=self.chart)

    def fill(self) -> None:
        results, selected = self.session.results, self.surveyor.selected
        joined, trait = results.field.joined, traits(results).get(self.surveyor.trait)
        columns = sorted(joined.meanings, key=lambda name: not VARIETY.search(name))
        self.by.offer({"": "plot"} | {name: name for name in columns})
        self.chart.begin("", trait.title if trait else "")
        if not (seasons := self.seasons(self.surveyor.trait)):
            return
        [season] = seasons
        if by := self.by.chosen:
            groups = joined.groups(by)
            self.curves, selected = season.group_means(groups), groups.get(selected, "")
            words = f"The mean of each {by}."
        else:
            self.curves = dict(zip(season.plots, season.values, strict=True))
            words = "Join a field book to see varieties." * (not columns)
        days = self._days(season)
        self._draw(days, selected, named=bool(by) and len(self.curves) <= len(GROUPS))
        for estimates in results.field.estimates if selected and not by else ():
            if estimates.is_on and self.surveyor.trait == estimates.names.value:
                words = self._draw_interval(days, selected, estimates)
        self.note.setText(words if len(season.surveys) > 1 else "Curves need two surveys or more.")

    def _days(self, season: Season) -> Floats:
        """Where each survey lies on the axis: by its date or, if one has none, in turn."""
        dates = [self.session.project.surveys[name].date for name in season.surveys]
        ticks = [(date.toordinal(), f"{date.day} {date:%b}") for date in dates if date]
        ticks = ticks if all(dates) else list(enumerate(season.surveys))
        self.chart.axes.getAxis("bottom").setTicks([ticks[:: len(ticks) // 6 + 1]])
        days = np.array([day for day, _ in ticks], float)
        if len(days):
            self.chart.axes.setXRange(days.min(), days.max(), padding=0.1)
        return days

    def _draw(self, days: Floats, selected: str, named: bool) -> None:
        curves = self.curves
        if named:
            for (name, curve), color in zip(curves.items(), GROUPS, strict=False):
                self._curve(days, curve, color, 3.5 if name == selected else 1.5, name)
        elif curves:
            faint = np.array(list(curves.values())[:: len(curves) // _MOST_FAINT_CURVES + 1])
            apart = np.pad(faint, ((0, 0), (0, 1)), constant_values=np.nan)
            x = np.tile(np.append(days, np.nan), len(faint))
            self.chart.line(x, apart.ravel(), tinted(ON_BACKDROP, 70))
            if selected in curves:
                self._curve(days, curves[selected], SELECTED, 2.5, selected)

    def _draw_interval(
        self, days: Floats, plot_id: str, estimates: FieldEstimates[Any, Any]
    ) -> str:
        """Returns what the marks mean."""
        field = self.session.results.field
        rows = field.rows_of(field.project.plots[plot_id]).values()
        names = estimates.names.low, estimates.names.high, estimates.names.measured
        low, high, own = (np.array([row.get(name) for row in rows], float) for name in names)
        self.chart.bars(days, low, high, SELECTED)
        shown = np.isfinite(own) & estimates.is_comparable
        self.chart.dots(days[shown], own[shown], MEASURED, 8)
        self.chart.axes.legend.clear()  # it would pass for the end of the first bar
        yours = f" Blue dots are your {estimates.noun}." * bool(shown.any())
        return f"Bars are the 90% interval.{yours}"

    def _curve(self, days: Floats, curve: Floats, color: str, width: float, name: str) -> None:
        known = np.isfinite(curve)
        self.chart.line(days[known], curve[known], color, width, name)
        self.chart.dots(days[known], curve[known], color, 6)
