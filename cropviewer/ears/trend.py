"""How an ear's depth runs along it, whatever is smeared into its edges."""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats


@dataclass(frozen=True)
class Trend:
    """Depth along the mask's long direction. A straight line in space is straight in 1 / depth."""

    middle: Floats
    direction: Floats
    line: Floats  # slope and intercept

    def along(self, pixels: Floats) -> Floats:
        return (pixels - self.middle) @ self.direction

    def depth_m(self, pixels: Floats) -> Floats:
        slope, intercept = self.line
        return 1 / np.maximum(intercept + slope * self.along(pixels), 0.4 * intercept)


def fit_trend(
    mask_pixels: Floats, pixels: Floats, depth: Floats, weight: Floats, tolerance_m: float
) -> Trend:
    """The line that most of the depth agrees with, pixels far from the outline counting most."""
    middle = mask_pixels.mean(axis=0)
    direction = np.linalg.eigh(np.cov(mask_pixels.T))[1][:, 1]
    along, nearness, weight = ((pixels - middle) @ direction)[:400], 1 / depth[:400], weight[:400]
    tolerance = tolerance_m * np.median(nearness) ** 2
    a, b = np.random.default_rng(0).integers(len(along), size=(2, 100))
    apart = along[a] - along[b]
    slopes = (nearness[a] - nearness[b]) * apart / (apart**2 + 4)
    misses = np.abs(nearness[a, None] + slopes[:, None] * (along - along[a, None]) - nearness)
    agree = misses[np.argmin(np.minimum(misses, tolerance) ** 2 @ weight**2)] < tolerance
    # The last row holds the slope at zero when the depths all lie in one place.
    terms = np.column_stack([along, np.ones(len(along))])[agree] * weight[agree, None]
    terms = np.vstack([terms, [3 * weight.max(), 0]])
    line = np.linalg.lstsq(terms, np.append((nearness * weight)[agree], 0))[0]
    return Trend(middle, direction, line)
