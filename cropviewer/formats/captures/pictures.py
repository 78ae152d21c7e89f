"""Depth, from a picture or an array."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.formats.pictures import check_pixels, missing, open_picture

NO_DEPTH = 65535
_USUAL_DEPTH_M = 0.05, 60.0


def read_depth(path: Path, unit_m: float | None) -> Floats:
    """Metres; NaN where the camera has none."""
    values = _numbers(path)
    whole = values.dtype.kind in "iu"
    if values.ndim != 2 or values.dtype.itemsize < 2 or not (whole or values.dtype.kind == "f"):
        raise InputError(
            f"{path.name} is an 8-bit or coloured picture of depth, not distances. "
            "Export it again as 16-bit depth."
        )
    unit_m = unit_m or (0.001 if whole else 1.0)
    known = np.isfinite(values) & (values > 0) & ~(whole & (values == NO_DEPTH))
    depth_m = np.where(known, values.astype(np.float32) * np.float32(unit_m), np.float32(np.nan))
    usual_m = float(np.median(depth_m[known][::7])) if known.any() else 1.0
    if not _USUAL_DEPTH_M[0] < usual_m < _USUAL_DEPTH_M[1] or (whole and unit_m > 0.01):
        raise InputError(
            f"With a depth unit of {unit_m:g} m, {path.name} would be about {usual_m:.3g} m away. "
            "Give the right depth_unit_m."
        )
    return depth_m


def _numbers(path: Path) -> NDArray[Any]:
    if path.suffix.lower() != ".npy":
        with open_picture(path, limits.CAPTURE_MEGAPIXELS) as image:
            return np.asarray(image)
    try:
        array = np.lib.format.open_memmap(path, "r")  # which never unpickles
        check_pixels(path, array.size, limits.CAPTURE_MEGAPIXELS)
        return np.array(array).squeeze()
    except FileNotFoundError as error:
        raise missing(path) from error
    except (
        OSError,
        SyntaxError,
        ValueError,
        EOFError,
        TypeError,
        OverflowError,
        TokenError,
    ) as error:
        raise InputError(f"{path.name} cannot be read as an array. Copy it again.") from error
