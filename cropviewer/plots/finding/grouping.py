"""Which neighbouring strips make one plot."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.rows import WIDEST_ROW_M
from cropviewer.plots.finding.spacing import WIDEST_PLOT_M
from cropviewer.plots.finding.view import Span

MOST_ROWS = 12
# Log likelihood ratios that group rows which are alike, unlike but set apart by gaps, or unlike.
_HINT, _SUPPORT, _PROOF = 2.0, 3.5, 8.0
_OWN_VIGOUR = 0.07  # of their height, between neighbouring rows
_FAILED = 0.25  # of the mean vigour
_PLAIN = 0.1  # of the crop's relief
_BESIDE_ROW_M = 0.6

Groups = list[range]


@dataclass(frozen=True)
class Strips:
    spans: list[Span]
    sections: Floats  # (ranges, pieces of a range, cells across)
    cell_m: float

    @cached_property
    def pitch_m(self) -> float:
        """The spacing of strips that have no path or wheel track between them."""
        if len(self.spans) < 2:
            return self.spans[0].size
        spacings = np.diff([span.middle for span in self.spans])
        close = np.quantile(spacings, 0.25, method="lower")
        return float(np.median(spacings[spacings <= 1.15 * close]))

    @property
    def are_rows(self) -> bool:
        return bool(np.median([span.size for span in self.spans]) <= WIDEST_ROW_M)

    @property
    def parted(self) -> float:
        """The share of borders that show plainly, as a furrow or as a step."""
        if len(self.spans) < 2:
            return 0
        borders = [round((a.last + b.first) / 2 / self.cell_m) for a, b in pairwise(self.spans)]
        tops = self._tops
        furrows = (tops[..., 1:] + tops[..., :-1]) / 2 - self.sections[..., borders]
        depths = mean_seen(furrows.reshape(-1, len(borders)), axis=0)
        steps = mean_seen(self._differences, axis=0)
        # What one strip varies by from end to end.
        texture = mean_seen(abs(tops - mean_seen(tops, axis=1)[:, None]))
        shown = np.fmax(
            depths / (abs(depths) + texture + _PLAIN * abs(mean_seen(tops))),
            steps / (steps + texture),
        )
        return float(np.nan_to_num(shown).mean())

    def outline(self, group: range) -> Span:
        """Rows own the soil halfway to the next row; a closed canopy ends where it ends."""
        first, last = self.spans[group[0]], self.spans[group[-1]]
        canopy = Span(first.first, last.last)
        if not self.are_rows:
            return canopy
        rows = Span(first.middle, last.middle)
        return rows.resized(min(rows.size + self.pitch_m, canopy.size + _BESIDE_ROW_M))

    @cached_property
    def likeliest(self) -> Groups:
        """Shared vigour decides; then, if rows are not plainly plots of their own, wider gaps."""
        options = [self._in_runs(rows) for rows in range(2, MOST_ROWS + 1)]
        options.append((self._beds, 0))
        scored = [
            (score, groups)
            for groups, cost in options
            if self._fit(groups) and (score := self._evidence(groups) - cost) > self._needed(groups)
        ]
        if scored:
            return max(scored, key=lambda pair: pair[0])[1]
        if self._fit(self._beds) and self._could_be_plots(self._beds):
            return self._beds
        return self.in_runs(1)

    def in_runs(self, rows: int) -> Groups:
        return self._in_runs(rows)[0]

    def _in_runs(self, rows: int) -> tuple[Groups, float]:
        """Plots of that many rows, and the evidence that it costs to choose where they start.

        Rows that are left over at the side of a bed are guard rows, and make no plot.
        """
        groups, cost = [], 0.0
        for bed in self._beds:
            if len(bed) < rows:
                continue
            # A field may have a guard row on each side; a planter's pass is filled with plots.
            starts = range(rows if len(bed) > 3 * rows else len(bed) % rows + 1)
            options = [
                [range(at, at + rows) for at in range(bed.start + start, bed.stop - rows + 1, rows)]
                for start in starts
            ]
            costs = [0.0] + [2 + np.log(len(options))] * (len(options) - 1)
            best = int(np.argmax(np.subtract([self._evidence(o) for o in options], costs)))
            groups += options[best]
            cost += costs[best]
        return groups, cost

    def _fit(self, groups: Groups) -> bool:
        """Whether these could be the trial's plots: alike, not too wide, and most of the crop."""
        if len(groups) < 2 or len(groups) == len(self.spans):
            return False
        sizes = np.array([self.outline(group).size for group in groups])
        alike = abs(sizes / np.median(sizes) - 1) < 0.25
        used = sum(len(group) for group, kept in zip(groups, alike, strict=True) if kept)
        return bool(np.median(sizes) <= WIDEST_PLOT_M and used >= 0.7 * len(self.spans))

    @cached_property
    def _beds(self) -> Groups:
        """Runs of strips between gaps that are wider, or much deeper, than the usual."""
        if len(self.spans) < 3:
            return [range(len(self.spans))]
        profile = np.nan_to_num(mean_seen(self.sections.reshape(-1, self.sections.shape[2]), 0))
        middles = [span.middle for span in self.spans]
        missing_m = []
        for ends in pairwise(middles):
            between = profile[Span(*ends).cells(self.cell_m)]
            banks = max(min(between[0], between[-1]), 1e-3)
            missing_m.append((1 - between / banks).clip(0, 1).sum() * self.cell_m)
        usual = np.quantile(missing_m, 0.25)
        wide = (np.diff(middles) > 1.12 * self.pitch_m + 0.02) & (missing_m > usual + 0.03)
        cuts = np.flatnonzero(wide | (missing_m > 2.5 * usual + 0.05)) + 1
        return [range(*ends) for ends in pairwise([0, *cuts.tolist(), len(self.spans)])]

    @cached_property
    def _tops(self) -> Floats:
        """(ranges, pieces, strips)"""
        cores = [span.scaled(0.6).cells(self.cell_m) for span in self.spans]
        top = np.fmax.reduce if self.are_rows else mean_seen
        return np.stack([top(self.sections[..., core], axis=2) for core in cores], axis=2)

    @cached_property
    def _differences(self) -> Floats:
        """(ranges, borders): how unlike in vigour the strips on the two sides of a border are."""
        vigour = _vigour(self._tops)
        # One failed plot would outweigh every other difference.
        vigour[vigour < _FAILED * mean_seen(vigour)] = np.nan
        differences = abs(np.diff(vigour, axis=1))
        seen = differences[np.isfinite(differences)]
        return differences.clip(
            1e-4, max(float(np.quantile(seen, 0.95)), 1e-4) if len(seen) else None
        )

    def _evidence(self, groups: Groups) -> float:
        """The log likelihood ratio for vigour differing less within these groups than between."""
        borders = np.zeros(len(self.spans) - 1, bool)
        for group in groups:
            borders[group.start : group.stop - 1] = True
        within, between = (
            values[np.isfinite(values)]
            for values in (self._differences[:, borders], self._differences[:, ~borders])
        )
        if not len(within) or not len(between) or within.mean() >= between.mean():
            return 0
        pooled = np.concatenate([within, between]).mean()
        # Differences are between exponential (a factor of 1) and half-normal (about 2).
        return 1.5 * float(sum(len(d) * np.log(pooled / d.mean()) for d in (within, between)))

    def _needed(self, groups: Groups) -> float:
        if self._could_be_plots(groups):
            return _HINT
        return _SUPPORT if self.are_rows and groups == self._beds else _PROOF

    def _could_be_plots(self, groups: Groups) -> bool:
        close = self.are_rows and self.pitch_m <= WIDEST_ROW_M
        return close and not self._rows_differ(groups)

    def _rows_differ(self, groups: Groups) -> bool:
        """Whether rows within groups differ, and by the same in both halves of their length."""
        inner = [index for group in groups for index in group[:-1]]
        halves = np.array_split(self._tops, 2, axis=1)
        one, other = (np.diff(_vigour(half), axis=1)[:, inner] for half in halves)
        shared, chance = (one + other) / 2, (one - other) / 2
        if (ranges := len(shared)) > 2:  # the outer rows of every plot may stand taller
            shared = (shared - mean_seen(shared, axis=0)) * np.sqrt(ranges / (ranges - 1))
        seen, expected = (np.pi / 2 * mean_seen(abs(values)) ** 2 for values in (shared, chance))
        # A share of a height is this much relief.
        least = _OWN_VIGOUR * np.tanh(mean_seen(self._tops))
        return bool(seen > expected * (1 + 4 / np.sqrt(shared.size)) + least**2)


def _vigour(tops: Floats) -> Floats:
    """(ranges, strips): the taller half of each row, since gaps say nothing of the variety."""
    ordered = -np.sort(-tops, axis=1)
    return mean_seen(ordered[:, : (ordered.shape[1] + 1) // 2], axis=1)
