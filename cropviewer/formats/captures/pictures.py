"""Opens pictures and arrays of depth."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError

MOST_MEGAPIXELS = 50
NO_DEPTH = 65535
_USUAL_DEPTH_M = 0.05, 60.0


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    with _explained(path, "a picture"), Image.open(path) as image:
        _check_size(path, image.width * image.height)
        yield image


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
        with open_picture(path) as image:
            return np.asarray(image)
    with _explained(path, "an array"):
        array = np.lib.format.open_memmap(path, "r")
        _check_size(path, array.size)
        return np.array(array).squeeze()


@contextmanager
def _explained(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing. If it was moved, open its new folder.") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{path.name} cannot be read as {kind}. Copy it again.") from error


def _check_size(path: Path, pixels: int) -> None:
    if pixels > MOST_MEGAPIXELS * 1e6:
        raise _too_large(path)


def _too_large(path: Path) -> InputError:
    return InputError(f"{path.name} is over {MOST_MEGAPIXELS} megapixels. Reduce it first.")
