"""The reduced photos, of which only the latest are kept in memory."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.errors import InputError
from cropviewer.core.shots import Lens, Shot
from cropviewer.formats.photos import read_photo

_COARSEST_PX = 200
_KEPT = 12, 40  # photos: the fewest, and the most
_KEPT_PIXELS = 200e6


class Album:
    def __init__(self, folder: Path, longest_px: int) -> None:
        self._folder = folder
        self.levels = 1 + max(1, int(np.ceil(np.log2(longest_px / _COARSEST_PX))))
        kept = int(np.clip(_KEPT_PIXELS / longest_px**2, *_KEPT))
        self.greys = lru_cache(kept)(self._greys)
        self.colors = lru_cache(kept)(self._colors)

    def _colors(self, shot: Shot) -> Picture:
        size = shot.lens.width, shot.lens.height
        photo = read_photo(self._folder / shot.photo, max(size))
        if not np.allclose(photo.shape[1::-1], size, atol=1):
            raise InputError(
                f"{shot.photo} is not the size or shape that its camera has. "
                "Use the photos as they were when they were placed."
            )
        return np.asarray(cv2.resize(photo, size), np.uint8)

    def _greys(self, shot: Shot) -> list[Floats]:
        """One for each level, from the finest. Values are about 0, for float32's sake."""
        grey = cv2.cvtColor(self._colors(shot).astype(np.float32), cv2.COLOR_RGB2GRAY)
        grey = (grey - grey.mean()) / 255
        lenses = (lens_at(shot.lens, level) for level in range(self.levels))
        return [
            np.asarray(cv2.resize(grey, (lens.width, lens.height), interpolation=cv2.INTER_AREA))
            for lens in lenses
        ]


def lens_at(lens: Lens, level: int) -> Lens:
    """Each level halves the photo."""
    return lens.resized(max(lens.width >> level, 1), max(lens.height >> level, 1))
