"""Plots of land, and what is measured in them. Coordinates are the site's, in metres."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cropviewer.core import limits
from cropviewer.core.arrays import Floats, Mask, Picture
from cropviewer.core.clouds import CloudHeader
from cropviewer.core.errors import InputError

Point = tuple[float, float]

GROUND_CUT_M = 0.05
VOXEL_M = 0.13
SHORTEST_SIDE_M = 0.05


@dataclass(frozen=True)
class Bounds:
    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, points: Floats) -> "Bounds":
        return cls(*points.min(axis=0)[:2].tolist(), *points.max(axis=0)[:2].tolist())

    @property
    def width_m(self) -> float:
        return self.east - self.west

    @property
    def height_m(self) -> float:
        return self.north - self.south

    @property
    def middle(self) -> Point:
        return (self.west + self.east) / 2, (self.south + self.north) / 2

    def contains(self, point: Point) -> bool:
        return self.west <= point[0] <= self.east and self.south <= point[1] <= self.north

    def grown(self, by_m: float) -> "Bounds":
        return Bounds(self.west - by_m, self.south - by_m, self.east + by_m, self.north + by_m)


@dataclass(frozen=True)
class Plot:
    """The rectangle of `width_m` around the line from `start` to `end`."""

    id: str  # as typed: "007" stays "007"
    start: Point
    end: Point
    width_m: float

    def __post_init__(self) -> None:
        for side, size in (("long", self.length_m), ("wide", self.width_m)):
            if not SHORTEST_SIDE_M <= size <= limits.PLOT_SIDE_M:
                raise InputError(
                    f"Plot {self.id} would be {size:.3g} m {side}. Its sides must be from "
                    f"{SHORTEST_SIDE_M} to {limits.PLOT_SIDE_M} m, in the survey's coordinates."
                )

    @cached_property
    def outline(self) -> str:
        """Names its land, in the keys of its results."""
        start, end = (tuple(map(float, point)) for point in (self.start, self.end))
        return f"{start}{end}{float(self.width_m)}"

    @property
    def length_m(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def area_m2(self) -> float:
        return self.length_m * self.width_m

    @property
    def middle(self) -> Point:
        return (self.start[0] + self.end[0]) / 2, (self.start[1] + self.end[1]) / 2

    @property
    def _heading(self) -> Point:
        length_m = self.length_m
        return (self.end[0] - self.start[0]) / length_m, (self.end[1] - self.start[1]) / length_m

    def to_local(self, points: Floats) -> Floats:
        """Points (n, 2) as distances along the plot from its start, and left of its middle line."""
        return np.stack(self.along_across(points[..., 0], points[..., 1]), axis=-1)

    def along_across(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        (east, north), x, y = self._heading, x - self.start[0], y - self.start[1]
        return x * east + y * north, y * east - x * north

    def to_world(self, local: Floats) -> Floats:
        local = np.asarray(local, float)  # in float32, a northing's step is half a metre
        (east, north), along, across = self._heading, local[..., 0], local[..., 1]
        x, y = along * east - across * north, along * north + across * east
        return np.stack([x + self.start[0], y + self.start[1]], axis=-1)

    def corners(self, beyond_ends_m: float = 0) -> Floats:
        first, last, side = -beyond_ends_m, self.length_m + beyond_ends_m, self.width_m / 2
        return self.to_world(np.array([[first, -side], [last, -side], [last, side], [first, side]]))

    def covers(self, points: Floats, margin_m: float = 0) -> Mask:
        along, across = self.along_across(points[..., 0], points[..., 1])
        between_ends = (along >= -margin_m) & (along <= self.length_m + margin_m)
        return between_ends & (np.abs(across) <= self.width_m / 2 + margin_m)

    def contains(self, point: Point) -> bool:
        return bool(self.covers(np.array(point)))


@dataclass(frozen=True)
class TraitOptions:
    cut_m: float = GROUND_CUT_M  # canopy starts here
    voxel_m: float = VOXEL_M  # the cubes of 3DVI

    def __post_init__(self) -> None:
        if not 0 <= self.cut_m <= 10:
            raise InputError("The ground cut is in metres, from 0 to 10.")
        if not 0.01 <= self.voxel_m <= 1:
            raise InputError("The voxel size is in metres, from 0.01 to 1.")


@dataclass(frozen=True)
class PlotTraits:
    """Named as the table's columns are. None is unknown."""

    points: int | None = None
    height_m: float | None = None
    height_mean_m: float | None = None
    height_top_m: float | None = None
    cover: float | None = None
    volume_m3: float | None = None
    index_3dvi: float | None = None
    index_3dpi: float | None = None
    gap_share: float | None = None
    excluded_m2: float | None = None
    # The heights of the rows' tops, each with its share of their length. Lodging is read from them.
    row_tops: tuple[tuple[float, float], ...] = ()
    flags: tuple[str, ...] = ()
    problem: str = ""  # why the survey could not be used


@dataclass(frozen=True)
class Section:
    """A thin upright slice through a plot. Its places are (distance, elevation)."""

    points: Floats  # (n, 2)
    canopy: Mask
    ground: Floats  # (m, 2)
    edges: tuple[float, float]  # the distances at which the plot begins and ends


@dataclass(frozen=True)
class PlotScene:
    """A plot's points, thinned for display."""

    plot: Plot
    points: Floats  # (n, 3): along, across, and above the ground's mean level
    heights_m: Floats  # (n,), above the ground under each point
    along: Section
    across: Section


@dataclass(frozen=True)
class SurveySummary:
    points: int
    bounds: Bounds
    header: CloudHeader
    has_color: bool
    spacing_m: float  # between neighbouring points, seen from above


@dataclass(frozen=True)
class MapTile:
    """A north-up picture of part of a survey."""

    bounds: Bounds
    heights_m: Floats  # (rows, columns), above the terrain; NaN where there are no points
    colors: Picture | None
