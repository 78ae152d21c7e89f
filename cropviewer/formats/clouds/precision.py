"""Notices map coordinates that were saved with too few digits, and so lie in stripes."""

import math
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame

COARSEST_STEP_M = 0.02
_DEGREE_M = 111_000
_PRINTED_DIGITS = 6  # C's and C++'s default


def check_precision(path: Path, points: Cloud, frame: Frame, float32: bool) -> None:
    """`float32` is what the file declares. In a converted file, only the data show it."""
    if float32:
        step = max(_float32_step(points.x), _float32_step(points.y))
    else:
        step = max(_stripe_width(points.x, points.y), _stripe_width(points.y, points.x))
    step_m = step * (_DEGREE_M if frame.in_degrees else frame.unit_m)
    if step_m > COARSEST_STEP_M:
        how = "as 32-bit floats" if float32 else "with too few digits, or once as 32-bit floats"
        raise InputError(
            f"{path.name} has its map coordinates saved {how}, which rounds them into stripes "
            f"{step_m:.2g} m apart. Export it again from the original, as LAZ or with doubles."
        )


def _float32_step(values: Floats) -> float:
    return float(np.spacing(np.float32(np.median(np.abs(values)))))


def _stripe_width(across: Floats, along: Floats) -> float:
    """0 unless the values sit on the lattice that rounding leaves. A square grid is not stripes."""
    lines, places = np.unique(across), np.unique(along)
    if not 1 < len(lines) <= len(across) / 4 or len(places) < 2:
        return 0
    gap = np.diff(lines).min()
    printed = 10.0 ** (math.floor(math.log10(np.abs(lines).max())) + 1 - _PRINTED_DIGITS)
    for step in _float32_step(lines), printed:
        on_lattice = step > 0 and np.abs(lines / step - np.round(lines / step)).max() < 0.1
        if on_lattice and 1.5 * np.diff(places).min() < gap < 1.2 * step:
            return step
    return 0
