"""From the light of a scene to a picture's pixels."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.shots import Lens, Shot
from cropviewer.simulate.photographs.scenery import Scenery

RAYS_ACROSS = 1.5  # a pixel
_BLUR_PX = 0.4  # the lens's
_EXPOSURES = 0.08  # the standard deviation of the logarithm of a photo's gain
_NOISE = 1.5  # in levels of 255
_GAMMA = 2.2


class Camera:
    def __init__(self, lens: Lens) -> None:
        self._size = lens.width, lens.height
        fine = lens.resized(*(round(side * RAYS_ACROSS) for side in self._size))
        rows, columns = np.indices((fine.height, fine.width), np.float32) + 0.5
        bands = np.array_split(np.dstack([columns, rows]), math.ceil(rows.size / 2e4))
        self._rays = np.vstack([fine.rays(band).astype(np.float32) for band in bands])

    def photograph(self, scenery: Scenery, shot: Shot, rng: Generator) -> Picture:
        center, rotation = np.array(shot.center, np.float32), np.array(shot.rotation, np.float32)
        bands = np.array_split(self._rays, math.ceil(self._rays.size / 3e5))
        light = np.vstack([scenery.look(center, band @ rotation)[1] for band in bands])
        blurred = cv2.GaussianBlur(light, (0, 0), _BLUR_PX * RAYS_ACROSS)
        light = cv2.resize(blurred, self._size, interpolation=cv2.INTER_AREA).astype(np.float32)
        noise = _NOISE * rng.standard_normal(light.shape, np.float32)
        return developed(light * rng.lognormal(0, _EXPOSURES), noise)


def developed(light: Floats, noise: Floats | float = 0) -> Picture:
    return (255 * light ** (1 / _GAMMA) + noise).round().clip(0, 255).astype(np.uint8)
