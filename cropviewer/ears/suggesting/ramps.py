"""Limits with soft edges. Their product says how well everything holds, from 0 to 1."""

import numpy as np

from cropviewer.core.arrays import Floats


def ramp(value: Floats | float, none: float, full: float) -> Floats:
    """0 at `none`, 1 at `full` and beyond. An unknown value gets 0."""
    return np.asarray(np.nan_to_num(np.clip((value - none) / (full - none), 0, 1)))
