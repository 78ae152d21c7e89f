"""Which surveys cannot stand for a cut, because they show the hole that it left."""

import datetime
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cropviewer.biomass.holes import Tops
from cropviewer.core.readings import Pairing, Place, ReadingRow

_CONTROLS, _FEWEST_CONTROLS = 40, 5  # uncut plots, which show how usual a bare patch is
_SUSPECT, _TELLING = 0.15, 0.5  # the excess among the cut: after their day, and on it
_LATER = "It was flown after the cut, and shows a hole there. "
_SAME_DAY = "It shows a hole there, so it seems to follow the cut. "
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
        excess = {survey: self._excess(survey, tops) for survey in self._cut_for}
        found = {}
        for row, plot, days in self.pairing.near:
            flown = {
                survey: self.pairing.dates[survey] for survey in days if (plot, survey) in tops
            }
            after = {s: (on - row.date).days if on and row.date else 0 for s, on in flown.items()}
            for survey in (survey for survey in after if after[survey] >= 0):
                if after[survey] and tops[plot, survey].is_coarse and min(after.values()) <= 0:
                    found[row, survey] = "It is too sparse to tell whether it shows the hole."
                elif self._shows_hole(row, plot, survey, after[survey] > 0, excess[survey], tops):
                    found[row, survey] = (_LATER if after[survey] else _SAME_DAY) + _ADVICE
        return found

    def _shows_hole(
        self,
        row: ReadingRow,
        plot: str,
        survey: str,
        is_later: bool,
        excess: float | None,
        tops: Mapping[Place, Tops],
    ) -> bool:
        """A bare patch may be a gap in the stand. An earlier survey tells, or uncut plots."""
        if not tops[plot, survey].holes():
            return False
        if (is_new := self._has_new_hole(plot, survey, row.date, tops)) is not None:
            return is_new
        return is_later if excess is None else excess > (_SUSPECT if is_later else _TELLING)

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

    def _excess(self, survey: str, tops: Mapping[Place, Tops]) -> float | None:
        """The share of newly cut plots that have a bare patch, less that of uncut ones."""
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
            return None
        return sum(cut) / len(cut) - sum(uncut) / len(uncut)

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
        dates: dict[str, list[datetime.date]] = {plot: [] for _, plot in self.pairing.named}
        for row, plot in self.pairing.named:
            dates[plot] += [row.date] if row.date else []
        return dates

    @cached_property
    def _before(self) -> dict[str, str]:
        """The latest survey of an earlier date."""
        dated = sorted((date, name) for name, date in self.pairing.dates.items() if date)
        return {name: other for date, name in dated for then, other in dated if then < date}
