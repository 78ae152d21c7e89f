"""Which surveys cannot stand for a cut, because they show the hole that it left."""

import datetime
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cropviewer.biomass.holes import Tops
from cropviewer.core.readings import Pairing, Place, ReadingRow

_CONTROLS, _FEWEST_CONTROLS = 40, 5  # uncut plots, which show how usual a bare patch is
_TELLING = 0.5  # by which the share of plots with one must be greater among the cut
_ADVICE = "Exclude the hole, or say that the cuts were taken outside the plots."


@dataclass(frozen=True)
class Spoiling:
    pairing: Pairing
    plot_ids: Sequence[str]

    @property
    def places(self) -> set[Place]:
        """Those whose tops are needed, besides the pairing's own."""
        own = self.pairing.places
        before = {(plot, self._before[survey]) for plot, survey in own if survey in self._before}
        return before | {(plot, survey) for survey in self._cut_for for plot in self._uncut}

    def spoilt(self, tops: Mapping[Place, Tops]) -> dict[tuple[ReadingRow, str], str]:
        """The reason, by the cut and the survey."""
        holed = {survey for survey in self._cut_for if self._cut_plots_stand_out(survey, tops)}
        found = {}
        for row, plot, days in self.pairing.near:
            for survey in days:
                flown, own = self.pairing.dates[survey], tops.get((plot, survey))
                if not own or (flown and row.date and flown < row.date) or not own.holes():
                    continue
                is_later = bool(flown and row.date and flown > row.date)
                is_new = self._has_new_hole(plot, survey, row.date, tops)
                if is_new or (is_new is None and (is_later or survey in holed)):
                    when = (
                        "was flown after the cut, and"
                        if is_later
                        else "seems to follow the cut: it"
                    )
                    found[row, survey] = f"It {when} shows a hole there. {_ADVICE}"
        return found

    def _has_new_hole(
        self, plot: str, survey: str, cut_on: datetime.date | None, tops: Mapping[Place, Tops]
    ) -> bool | None:
        """Since the survey before, and beyond those of earlier cuts. None if unknown."""
        earlier = tops.get((plot, self._before.get(survey, "")))
        since = self.pairing.dates.get(self._before.get(survey, ""))
        if not (earlier and earlier.has_rows and since and cut_on) or since > cut_on:
            return None
        if since == cut_on and earlier.holes():  # that survey too may have followed the cut
            return None
        others = sum(since <= date < cut_on for date in self._cut_on[plot])
        return tops[plot, survey].holes(earlier) > others

    def _cut_plots_stand_out(self, survey: str, tops: Mapping[Place, Tops]) -> bool:
        flown = self.pairing.dates[survey]
        first_cut = [
            plot
            for plot in self._cut_for[survey]
            if not (flown and any(date < flown for date in self._cut_on[plot]))
        ]
        cut, uncut = (
            [tops[plot, survey].holes() > 0 for plot in plots if (plot, survey) in tops]
            for plots in (first_cut, self._uncut)
        )
        if min(len(cut), len(uncut)) < _FEWEST_CONTROLS:
            return False
        return sum(cut) / len(cut) - sum(uncut) / len(uncut) > _TELLING

    @cached_property
    def _uncut(self) -> list[str]:
        plots = [plot for plot in self.plot_ids if plot not in self._cut_on]
        return plots[:: len(plots) // _CONTROLS + 1]

    @cached_property
    def _cut_for(self) -> dict[str, set[str]]:
        plots = defaultdict(set)
        for plot, survey in self.pairing.places:
            plots[survey].add(plot)
        return plots

    @cached_property
    def _cut_on(self) -> dict[str, list[datetime.date]]:
        dates: dict[str, list[datetime.date]] = {plot: [] for _, plot, _ in self.pairing.near}
        for row, plot, _ in self.pairing.near:
            dates[plot] += [row.date] if row.date else []
        return dates

    @cached_property
    def _before(self) -> dict[str, str]:
        """The latest survey of an earlier date."""
        dated = sorted((date, name) for name, date in self.pairing.dates.items() if date)
        return {name: other for date, name in dated for then, other in dated if then < date}
