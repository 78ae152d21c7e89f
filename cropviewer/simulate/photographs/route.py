"""Where a drone takes its photos: up and down lines that run north, with the camera down."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Bounds
from cropviewer.core.shots import Lens, Shot
from cropviewer.simulate.soil import centred

FILM_FOCAL_MM = 28  # of the lens that would show as much on 35 mm film
_FILM_DIAGONAL_MM = math.hypot(36, 24)
_BARREL = -0.05, 0.015
_OVERLAP = 0.8
_FEWEST = 3  # lines, and photos on each, over a small trial
_DRIFT = 0.01  # of the flying height
_TILT_DEG = 2.0
_DOWN = np.diag([1.0, -1.0, -1.0])  # with north at the top of the picture


@dataclass(frozen=True)
class Route:
    width_px: int
    height_m: float

    @property
    def lens(self) -> Lens:
        width, height = self.width_px, round(self.width_px * 3 / 4)
        focal = FILM_FOCAL_MM / _FILM_DIAGONAL_MM * math.hypot(width, height)
        return Lens(width, height, focal, focal, width / 2, height / 2, *_BARREL)

    @property
    def pixel_m(self) -> float:
        return self.height_m / self.lens.fx

    @property
    def steps_m(self) -> tuple[float, float]:
        """From line to line, and from photo to photo."""
        step = (1 - _OVERLAP) * self.pixel_m
        return step * self.lens.width, step * self.lens.height

    def places(self, area: Bounds, count: int | None) -> Floats:
        """That many (n, 2), in turn, over the area's middle; or as many as cover it."""
        east_m, north_m = self.steps_m
        if count is None:
            lines = max(round(area.width_m / east_m), _FEWEST)
            count = lines * max(round(area.height_m / north_m), _FEWEST)
        else:
            lines = max(round(math.sqrt(count * north_m / east_m)), 1)
        north = centred(math.ceil(count / lines) * north_m, north_m)
        places = [
            (x, y)
            for line, x in enumerate(centred(lines * east_m, east_m))
            for y in north * (-1) ** line
        ]
        middle = (area.west + area.east) / 2, (area.south + area.north) / 2
        return np.array(places[:count]) + middle

    def shots(self, places: Floats, rng: Generator) -> list[Shot]:
        """The drone turns round at the end of each line, and the wind moves it a little."""
        lines = np.unique(places[:, 0], return_inverse=True)[1]
        centers = np.insert(places, 2, self.height_m, axis=1)
        centers += rng.normal(0, _DRIFT * self.height_m, centers.shape)
        angles_deg = rng.normal(0, _TILT_DEG, centers.shape) + np.outer(lines % 2, (0, 0, 180))
        turns = Rotation.from_euler("xyz", angles_deg, degrees=True).as_matrix()
        return [
            Shot.of(f"SIM_{number:04}.JPG", self.lens, center, turn @ _DOWN)
            for number, (center, turn) in enumerate(zip(centers, turns, strict=True), start=1)
        ]
