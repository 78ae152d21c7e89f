"""Plots of land, and what is measured in them. Coordinates are the survey's own, in metres."""

import math
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.errors import InputError

Point = tuple[float, float]

GROUND_CUT_M = 0.05
SHORTEST_SIDE_M = 0.05
LONGEST_SIDE_M = 1000.0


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
            if not SHORTEST_SIDE_M <= size <= LONGEST_SIDE_M:
                raise InputError(
                    f"Plot {self.id} would be {size:.3g} m {side}. Its sides must be from "
                    f"{SHORTEST_SIDE_M} to {LONGEST_SIDE_M:.0f} m, in the survey's coordinates."
                )

    @property
    def length_m(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def area_m2(self) -> float:
        return self.length_m * self.width_m

    @property
    def middle(self) -> Point:
        return (self.start[0] + self.end[0]) / 2, (self.start[1] + self.end[1]) / 2

    def _axes(self) -> Floats:
        east, north = np.subtract(self.end, self.start) / self.length_m
        return np.array([[east, north], [-north, east]])

    def to_local(self, points: Floats) -> Floats:
        """Points (n, 2) as distances along the plot from its start, and left of its middle line."""
        return (points - self.start) @ self._axes().T

    def corners(self, beyond_ends_m: float = 0) -> Floats:
        first, last, side = -beyond_ends_m, self.length_m + beyond_ends_m, self.width_m / 2
        local = np.array([[first, -side], [last, -side], [last, side], [first, side]])
        return local @ self._axes() + self.start

    def contains(self, point: Point) -> bool:
        along, across = self.to_local(np.array(point))
        return bool(0 <= along <= self.length_m and abs(across) <= self.width_m / 2)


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
    flags: tuple[str, ...] = ()
    problem: str = ""  # why the survey could not be used


@dataclass(frozen=True)
class PlotScene:
    """A plot's points, thinned for display."""

    plot: Plot
    points: Floats  # (n, 3): along, across, and above the ground's mean level
    heights_m: Floats  # (n,), above the ground under each point


@dataclass(frozen=True)
class SurveySummary:
    points: int
    bounds: Bounds
    crs: str  # empty when the file names none
    has_color: bool
    spacing_m: float  # between neighbouring points, seen from above


@dataclass(frozen=True)
class MapTile:
    """A north-up picture of part of a survey."""

    bounds: Bounds
    heights_m: Floats  # (rows, columns), above the terrain; NaN where there are no points
    colors: Picture | None
