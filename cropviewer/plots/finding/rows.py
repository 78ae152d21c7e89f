"""The strips of a block: its rows where rows show, and its plots where the canopy is closed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_closing, maximum_filter1d

from cropviewer.core.arrays import Floats, Mask
from cropviewer.plots.finding.humps import Profile, Valleys
from cropviewer.plots.finding.relief import mean_seen
from cropviewer.plots.finding.spacing import NARROWEST_PLOT_M, divide_evenly
from cropviewer.plots.finding.view import Span

WIDEST_ROW_M = 1.15
_FURROWS = Valleys(closest_m=NARROWEST_PLOT_M, least_depth=0.01, least_of_usual=0.01, reach_m=0.3)
_OPEN_DEPTH = 0.65
_FURROW_M = 0.45
_STEP_BLUR_M = 0.09
_EVEN_ODDS = 4.0  # standard errors
_LEAST_ERROR = 0.008  # of the crop's height


@dataclass(frozen=True)
class CrossSections:
    values: Floats  # (ranges, pieces of a range, cells across)
    cell_m: float

    def beds(self) -> list[Span]:
        """The stretches of crop that have open soil on both sides."""
        gaps = self._profile.valleys(replace(_FURROWS, least_depth=_OPEN_DEPTH))
        return self._profile.humps(gaps, level_up_to_m=WIDEST_ROW_M)

    def strips(self, beds: list[Span]) -> list[Span]:
        if not beds:
            return []
        inside = np.zeros(self.values.shape[2], bool)
        for bed in beds:
            inside[bed.scaled(0.9).cells(self.cell_m)] = True
        least = _LEAST_ERROR * max(float(np.tanh(self._profile.mean[inside].mean())), 0.3)
        furrows, steps = _belief(self._furrows(inside, least)), _belief(self._steps(inside, least))
        # The banks of a furrow are steep too.
        steps *= 1 - maximum_filter1d(furrows, self._cells(1.5 * _FURROW_M))
        return divide_evenly(beds, np.maximum(furrows, steps), self.cell_m)

    @property
    def smoothed(self) -> Floats:
        """The values, without any rows or plants that are too close to be plots."""
        return self._profile.sections.reshape(self.values.shape)

    @cached_property
    def _profile(self) -> Profile:
        pieces = self.values.reshape(-1, self.values.shape[2])
        return Profile(pieces, self.cell_m).without_ripple(_FURROWS)

    def _cells(self, size_m: float) -> int:
        return int(size_m / self.cell_m / 2) * 2 + 1

    def _furrows(self, inside: Mask, least_error: float) -> Floats:
        """The depth of narrow dips in the mean section, in standard errors."""
        sections, mean = self._profile.sections, self._profile.mean
        fine = sections - gaussian_filter1d(sections, _FURROW_M / 3 / self.cell_m, axis=1)
        error = max(_standard_error(fine[None, :, inside]), least_error)
        width = max(self._cells(_FURROW_M), 3)
        # Noise alone leaves dips of about one standard error.
        below_lower_bank = grey_closing(mean, width) - mean - error
        padded = np.pad(mean, width // 2, mode="edge")
        below_both = (padded[: len(mean)] + padded[-len(mean) :]) / 2 - mean - error
        # Beside a taller plot a furrow is little below its lower bank; a bare step is not at all.
        return np.maximum(below_lower_bank, np.minimum(3 * below_lower_bank, below_both)) / error

    def _steps(self, inside: Mask, least_error: float) -> Floats:
        """How sharply the ranges change height, up or down, in standard errors."""
        blur = max(_STEP_BLUR_M / self.cell_m, 1)
        steps = gaussian_filter1d(self.smoothed, blur, axis=2, order=1) * blur * np.sqrt(2 * np.pi)
        sizes = np.nan_to_num(abs(mean_seen(steps, axis=1)))
        # A canopy that swells and sinks across whole plots has slopes that its pieces agree on.
        swell = float(np.quantile(sizes[:, inside], 0.3)) / 0.385
        error = max(_standard_error(steps[..., inside]), swell, least_error)
        # The mean and the spread of a normal error's size.
        return (sizes.mean(axis=0) / error - 0.8) / 0.7 * np.sqrt(len(sizes))


def _standard_error(values: Floats) -> float:
    """Typical of a mean over the middle axis."""
    variances = mean_seen((values - mean_seen(values, axis=1)[:, None]) ** 2, axis=1)
    variances = variances[np.isfinite(variances)]
    return float(np.sqrt(np.median(variances) / (values.shape[1] - 1))) if len(variances) else 0


def _belief(standard_errors: Floats) -> Floats:
    """From 0 to 1, so that one huge step cannot pay for many borders that do not show."""
    squares = standard_errors.clip(0) ** 2
    return squares / (squares + _EVEN_ODDS**2)
