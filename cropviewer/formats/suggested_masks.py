"""Masks that cropviewer suggested, which it can tell from those that a person made or changed."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from cropviewer.core import limits
from cropviewer.core.errors import InputError
from cropviewer.core.region import Region
from cropviewer.formats.files import whole_file
from cropviewer.formats.pictures import open_picture

_STAMP = "cropviewer suggestion"


def write_suggested_masks(path: Path, masks: Sequence[Region], height: int, width: int) -> None:
    """Up to 255, numbered from 1. Each has a colour, so that a person can see them."""
    labels = np.zeros((height, width), np.uint8)
    for number, mask in enumerate(masks, 1):
        labels[mask.full_mask(height, width) & (labels == 0)] = number
    image, notes = Image.fromarray(labels), PngImagePlugin.PngInfo()
    image.putpalette([0, 0, 0, *np.random.default_rng(0).integers(80, 256, 3 * 255).tolist()])
    notes.add_text(_STAMP, _digest(image))
    with whole_file(path) as draft:
        image.save(draft, pnginfo=notes)


def is_as_suggested(path: Path) -> bool:
    """An editor may keep the stamp, so the stamp names the pixels."""
    try:
        with open_picture(path, limits.CAPTURE_MEGAPIXELS) as image:
            return image.info.get(_STAMP) == _digest(image)
    except InputError:
        return False


def _digest(image: Image.Image) -> str:
    return hashlib.sha256(image.tobytes()).hexdigest()
