"""The stretches of crop between the valleys of a profile: ranges one way, rows the other."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import convolve1d, gaussian_filter1d
from scipy.signal import find_peaks

from cropviewer.core.arrays import Floats, Ints
from cropviewer.plots.finding.relief import mean_seen, relief_of
from cropviewer.plots.finding.view import Span

LEAST_RISE = float(relief_of(0.015))
_STANDARD_ERRORS = 3.0
_DOWN_TO_SOIL = 0.65


@dataclass(frozen=True)
class Valleys:
    """What counts as a valley."""

    closest_m: float  # a finer pattern is a ripple, and is smoothed away
    least_depth: float  # as a share of the crop beside it
    least_of_usual: float  # as a share of the usual valley's depth
    reach_m: float  # both banks rise within this distance, unless it is down to the soil


@dataclass(frozen=True)
class Profile:
    sections: Floats  # (pieces, cells)
    cell_m: float

    @cached_property
    def mean(self) -> Floats:
        """Land outside the survey is as low as the lowest inside."""
        mean = mean_seen(self.sections, axis=0)
        counts = np.isfinite(self.sections).sum(axis=0)
        seen = counts > counts.max() / 8
        return np.where(seen, mean, mean[seen].min() if seen.any() else 0)

    def without_ripple(self, rule: Valleys) -> "Profile":
        """A box one period wide removes a ripple, and leaves any gap that breaks the pattern."""
        profile = Profile(gaussian_filter1d(self.sections, 0.7, axis=1), self.cell_m)
        for _ in range(3):
            spacings = np.diff(profile.valleys(rule))
            if len(spacings) < 3 or np.quantile(spacings, 0.35) * self.cell_m >= rule.closest_m:
                break
            usual = np.quantile(spacings, 0.25, method="lower")
            period = spacings[abs(spacings - usual) <= max(1, usual / 4)].mean()
            box = (period / 2 + 0.5 - abs(np.arange(-int(period), int(period) + 1))).clip(0, 1)
            profile = Profile(convolve1d(profile.sections, box / box.sum(), axis=1), self.cell_m)
        return profile

    def valleys(self, rule: Valleys) -> Ints:
        mean = self.mean
        floor, reach = mean.min(), round(rule.reach_m / self.cell_m)
        places, found = find_peaks(-mean, prominence=LEAST_RISE / 4)
        depths = found["prominences"]
        shares = depths / (mean[places] + depths - floor)
        kept = shares >= rule.least_depth
        for index in np.flatnonzero(kept):
            place = places[index]
            left, right = found["left_bases"][index], found["right_bases"][index]
            if shares[index] < _DOWN_TO_SOIL:
                left, right = max(left, place - reach), min(right, place + reach)
            banks = left + mean[left:place].argmax(), place + mean[place : right + 1].argmax()
            narrow = mean[list(banks)].min() - mean[place] >= 0.4 * depths[index]
            kept[index] = narrow and self._is_below(place, banks)
        if kept.any():
            usual = np.quantile(depths[kept], 0.5, weights=depths[kept], method="inverted_cdf")
            kept &= depths >= rule.least_of_usual * usual
        return places[kept]

    def _is_below(self, place: int, banks: tuple[int, int]) -> bool:
        rises = self.sections[:, banks] - self.sections[:, [place]]
        rises = rises[np.isfinite(rises).all(axis=1)]
        if len(rises) < 3:
            return False
        rises = np.column_stack([rises, rises.mean(axis=1)])
        errors = rises.std(axis=0, ddof=1) / np.sqrt(len(rises))
        # Each bank rises, and both together beyond doubt.
        return bool((rises.mean(axis=0) > _STANDARD_ERRORS * errors * (0.5, 0.5, 1.3)).all())

    def humps(self, valleys: Ints, level_up_to_m: float = np.inf) -> list[Span]:
        """Each hump from flank to flank.

        Up to `level_up_to_m` wide, both flanks are cut at one level, so that a deeper valley on
        one side does not pull the middle toward it. A wider hump may be several plots, of any
        heights, so each of its flanks is cut for itself.
        """
        mean = self.mean
        mean = np.pad(mean, 1, constant_values=mean.min())
        spans = []
        for left, right in pairwise([0, *valleys + 1, len(mean) - 1]):
            hump = mean[left : right + 1]
            peak = hump.argmax()
            feet = np.array([hump[: peak + 1].min(), hump[peak:].min()])
            if hump[peak] - feet.min() < LEAST_RISE or hump[peak] <= feet.max():
                continue
            first, last = _flanks(hump, feet, 0.3)
            if (last - first) * self.cell_m <= level_up_to_m:
                first, last = _flanks(hump, np.full(2, feet.max()), 0.5)
            spans.append(Span((left - 1 + first) * self.cell_m, (left - 1 + last) * self.cell_m))
        return spans


def _flanks(hump: Floats, feet: Floats, share: float) -> tuple[float, float]:
    """Where a hump, coming from each side, first climbs that share of the way to its plateau."""

    def crossing(values: Floats, foot: float) -> float:
        level = foot + share * (np.median(values[values > (foot + values.max()) / 2]) - foot)
        start = values[: values.argmax() + 1].argmin()
        above = start + np.argmax(values[start:] > level)
        return float(above - (values[above] - level) / (values[above] - values[above - 1]))

    return crossing(hump, feet[0]), len(hump) - 1 - crossing(hump[::-1], feet[1])
