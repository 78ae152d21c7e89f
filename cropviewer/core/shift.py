"""How far a survey must move to line up with the layout."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Plot, Point


@dataclass(frozen=True)
class Shift:
    """A turn about `pivot`, anticlockwise, and then a step. It is false when it moves nothing."""

    east_m: float = 0.0
    north_m: float = 0.0
    turn_deg: float = 0.0
    pivot: Point = (0.0, 0.0)

    @classmethod
    def between(cls, before: Floats, after: Floats, turning: bool = True) -> "Shift":
        """The shift that best takes points (n, 2) from `before` to `after`."""
        pivot, target = before.mean(axis=0), after.mean(axis=0)
        ours, theirs = (before - pivot) @ (1, 1j), (after - target) @ (1, 1j)
        turn_deg = float(np.angle(np.vdot(ours, theirs), deg=True)) if turning else 0.0
        east_m, north_m = (target - pivot).tolist()
        return cls(east_m, north_m, turn_deg, (float(pivot[0]), float(pivot[1])))

    def __bool__(self) -> bool:
        return bool(self.east_m or self.north_m or self.turn_deg)

    @property
    def distance_m(self) -> float:
        return math.hypot(self.east_m, self.north_m)

    def of_points(self, points: Floats) -> Floats:
        if not self:
            return points
        cos, sin = math.cos(math.radians(self.turn_deg)), math.sin(math.radians(self.turn_deg))
        turned = (points - self.pivot) @ np.array([[cos, sin], [-sin, cos]])
        return turned + (self.east_m, self.north_m) + self.pivot

    def of_plot(self, plot: Plot) -> Plot:
        if not self:
            return plot
        (x1, y1), (x2, y2) = self.of_points(np.array([plot.start, plot.end])).tolist()
        return replace(plot, start=(x1, y1), end=(x2, y2))

    def inverse(self) -> "Shift":
        pivot = self.pivot[0] + self.east_m, self.pivot[1] + self.north_m
        return Shift(-self.east_m, -self.north_m, -self.turn_deg, pivot)

    def then(self, second: "Shift") -> "Shift":
        if not self:
            return second
        moved = second.of_points(self.of_points(np.array(self.pivot)))
        east_m, north_m = (moved - self.pivot).tolist()
        return Shift(east_m, north_m, self.turn_deg + second.turn_deg, self.pivot)


@dataclass(frozen=True)
class Alignment:
    """How a survey lies. It is kept, so that adding a survey does not move the others."""

    shift: Shift | None  # None if no match was found
    onto: str = ""  # the key of the survey that it was tried against
    problem: str = ""  # why it could not be tried
    by_hand: bool = False
