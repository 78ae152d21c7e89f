"""Plots' LAI with its 90% interval."""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.learning.metrics import covering


@dataclass(frozen=True)
class Estimates:
    """A value for each plot."""

    lai: Floats
    low: Floats
    high: Floats

    @classmethod
    def around(cls, lai: Floats, margin: Floats) -> "Estimates":
        return cls(lai, (lai - margin).clip(0), lai + margin)


def half_width(band: float, lai: Floats) -> Floats:
    """Half of an interval that readings have set. Errors grow with LAI, but are not nil at 0."""
    return band * (1 + lai)


def band_of(estimates: Floats, readings: Floats) -> float:
    """From estimates that were made out of fold."""
    return covering(np.abs(estimates - readings) / half_width(1, estimates))
