"""The box of voxels that holds a plot, and the survey's surface within it.

A place on the stage is in voxels: along the plot, across it, and up from the ground's plane.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.shots import Shot, Triple
from cropviewer.photos.plot_photos import PlotBox
from cropviewer.plots.survey import Survey

MARGIN = 8  # voxels around the plot, and above and below its surface
_MOST_VOXELS = 800_000
_PIXELS_ACROSS_VOXEL = 2.0
_POINTS_PER_VOXEL = 6  # seen from above, are enough to find its top
_STRAYS = 0.001


@dataclass(frozen=True)
class Stage:
    plot: Plot
    ground: Triple  # its elevation at the plot's start, and its slopes along and across
    voxel_m: float
    lowest_m: float  # above the ground
    layers: int

    @classmethod
    def around(cls, box: PlotBox, survey: Survey, pixel_m: float) -> "Stage":
        plot = box.plot
        corners = np.insert(plot.to_local(plot.corners()), 0, 1, axis=1)
        level, along, across = np.linalg.lstsq(corners, np.array(box.ground_m))[0].tolist()
        flat = cls(plot, (level, along, across), _PIXELS_ACROSS_VOXEL * pixel_m, 0, 1)
        heights_m = flat.from_world(flat.points(survey, 0)[0])[:, 2] * flat.voxel_m + flat.lowest_m
        low_m, high_m = np.quantile(heights_m, (_STRAYS, 1 - _STRAYS)).tolist()
        voxel_m = max(flat.voxel_m, (plot.area_m2 * (high_m - low_m) / _MOST_VOXELS) ** (1 / 3))
        layers = math.ceil((high_m - low_m) / voxel_m) + 2 * MARGIN
        return replace(flat, voxel_m=voxel_m, lowest_m=low_m - MARGIN * voxel_m, layers=layers)

    @property
    def shape(self) -> tuple[int, int, int]:
        along, across = (math.ceil(side) + 2 * MARGIN + 1 for side in self.sides)
        return along, across, self.layers

    @property
    def sides(self) -> tuple[float, float]:
        """The plot's, in voxels."""
        return self.plot.length_m / self.voxel_m, self.plot.width_m / self.voxel_m

    def from_world(self, points: Floats) -> Floats:
        return self.from_plot(self.to_plot(points))

    def to_plot(self, points: Floats) -> Floats:
        """From the world to metres along the plot, across it, and up from its start."""
        return np.concatenate([self.plot.to_local(points), points[..., 2:] - self.ground[0]], -1)

    def from_plot(self, local: Floats) -> Floats:
        rise_m = (local[..., :2] @ self.ground[1:])[..., None] * np.array([0, 0, 1])
        return (local - rise_m - self._corner_m) / self.voxel_m

    def to_world(self, places: Floats) -> Floats:
        local = places.astype(float) * self.voxel_m + self._corner_m
        z = local[..., 2] + self.ground[0] + local[..., :2] @ self.ground[1:]
        return np.concatenate([self.plot.to_world(local), z[..., None]], -1)

    def rays(self, shot: Shot, pixels: Floats) -> tuple[Floats, Floats]:
        """Their start, and their unit directions."""
        start = self.from_world(np.array(shot.center))
        ways = self.from_world(shot.center + shot.rays(pixels)) - start
        ways /= np.linalg.norm(ways, axis=-1, keepdims=True)
        return start.astype(np.float32), ways.astype(np.float32)

    def on_plot(self, places: Floats, beyond: float = 0) -> Mask:
        half = np.array(self.sides) / 2
        inside: Mask = (np.abs(places[..., :2] - MARGIN - half) <= half + beyond).all(axis=-1)
        return inside

    def points(self, survey: Survey, beyond: float) -> tuple[Floats, Ints]:
        """The survey's, in the plot and that many voxels beyond it, and their colours."""
        area = Bounds.around(self.plot.corners()).grown(2 * beyond * self.voxel_m)
        found = survey.store.points(survey.store.select(area), _POINTS_PER_VOXEL / self.voxel_m**2)
        points = np.column_stack([found.x, found.y, found.z])
        kept = self.on_plot(self.from_world(points), beyond)
        return points[kept], found.colors[kept]

    @property
    def _corner_m(self) -> Floats:
        margin_m = MARGIN * self.voxel_m
        return np.array([-margin_m, -margin_m - self.plot.width_m / 2, self.lowest_m])


@dataclass(frozen=True)
class Skin:
    """The height of the survey's surface over the stage, and as far around as can hide it."""

    wide: Floats  # (along, across)
    reach: int  # in voxels beyond the stage
    top: int

    @classmethod
    def of(cls, survey: Survey, stage: Stage) -> "Skin":
        reach = stage.layers
        places = stage.from_world(stage.points(survey, MARGIN + reach - 1)[0])
        tops = np.full(np.add(stage.shape[:2], 2 * reach), -np.inf, np.float32)
        np.maximum.at(tops, tuple(np.rint(places[:, :2] + reach).astype(int).T), places[:, 2])
        _, nearest = ndimage.distance_transform_edt(np.isinf(tops), return_indices=True)
        wide = ndimage.median_filter(tops[tuple(nearest)], 3).clip(1, stage.layers - 2)
        return cls(wide, reach, stage.layers - 1)

    @property
    def heights(self) -> Floats:
        """Over the stage."""
        return self.wide[self.reach : -self.reach, self.reach : -self.reach]

    def meet(self, start: Floats, ways: Floats) -> Floats:
        """Where rays (rows, columns, 3) from above first meet it."""
        slopes = ways / np.minimum(ways[..., 2:], -1e-3)
        feet = start - start[2] * slopes
        (x, y, _), (dx, dy, _) = cv2.split(feet + np.float32(self.reach)), cv2.split(slopes)
        met = np.zeros(ways.shape[:2], np.float32)
        for z in range(1, math.ceil(self.wide.max())):
            under = cv2.remap(self.wide, y + z * dy, x + z * dx, cv2.INTER_NEAREST)
            met[under >= z] = z
        return feet + met[..., None] * slopes
