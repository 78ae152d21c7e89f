"""Lays out many plots at once, and adjusts them together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.plots import SHORTEST_SIDE_M, Plot, Point
from cropviewer.core.shift import Shift

Ranges = list[list[Plot]]  # a range is the plots that lie side by side between two alleys


@dataclass(frozen=True)
class Division:
    """Equal parts, with gaps between them that follow a repeating pattern."""

    count: int
    gaps_m: tuple[float, ...] = (0.0,)

    def spans(self, total_m: float) -> Floats:
        """Where each part begins and ends, as shares of the whole: (count, 2)."""
        gaps = np.resize(self.gaps_m, self.count - 1)
        part_m = (total_m - gaps.sum()) / self.count
        if part_m < SHORTEST_SIDE_M:
            raise InputError(f"{self.count} plots and their gaps do not fit in {total_m:.2f} m.")
        starts = np.arange(self.count) * part_m + np.append(0, np.cumsum(gaps))
        return np.column_stack([starts, starts + part_m]) / total_m


def split_line(start: Point, end: Point, parts: Division, width_m: float) -> Ranges:
    ends = start + parts.spans(math.dist(start, end))[..., None] * np.subtract(end, start)
    return [[plot_between("", first, last, width_m)] for first, last in ends]


def grid_between(
    corners: Sequence[Point], ranges: Division, columns: Division, crosswise: bool = False
) -> Ranges:
    """The first two corners bound the first range, and the rows run away from that side."""
    first, second, third, fourth = np.array(corners)
    if np.dot(second - first, third - fourth) < 0:  # clicked like a Z, not round the edge
        third, fourth = fourth, third
    if crosswise:
        second, fourth = fourth, second

    def place(along: float, across: float) -> Floats:
        near, far = first + across * (second - first), fourth + across * (third - fourth)
        return near + along * (far - near)

    def plot(along: Floats, across: Floats) -> Plot:
        start, end = (place(share, across.mean()) for share in along)
        line = Plot("", tuple(start), tuple(end), 1)
        sides = line.to_local(np.array([place(along.mean(), share) for share in across]))
        return plot_between("", start, end, float(np.ptp(sides[:, 1])))

    length_m = math.dist(place(0, 0.5), place(1, 0.5))
    lanes = columns.spans(math.dist(place(0.5, 0), place(0.5, 1)))
    return [[plot(along, across) for across in lanes] for along in ranges.spans(length_m)]


@dataclass(frozen=True)
class Adjustment:
    """A change to plots. They move and turn as one, and each is resized about its middle."""

    east_m: float = 0.0
    north_m: float = 0.0
    turn_deg: float = 0.0  # anticlockwise
    length_m: float | None = None
    width_m: float | None = None
    trim_start_m: float = 0.0
    trim_end_m: float = 0.0
    trim_sides_m: float = 0.0  # off each

    def of(self, plots: Sequence[Plot]) -> list[Plot]:
        shift = Shift(self.east_m, self.north_m, self.turn_deg, middle_of(plots))
        return [self._resized(shift.of_plot(plot)) for plot in plots]

    def _resized(self, plot: Plot) -> Plot:
        spare_m = (plot.length_m - (self.length_m or plot.length_m)) / 2
        first, last = spare_m + self.trim_start_m, plot.length_m - spare_m - self.trim_end_m
        width_m = (self.width_m or plot.width_m) - 2 * self.trim_sides_m
        if min(last - first, width_m) < SHORTEST_SIDE_M:
            raise InputError(f"That would leave nothing of plot {plot.id}.")
        start, end = plot.to_world(np.array([[first, 0], [last, 0]]))
        return plot_between(plot.id, start, end, width_m)


def repeat_in(area: Plot, home: Plot, plots: Sequence[Plot]) -> list[Plot]:
    """The area at the same place in each plot as it has in `home`, whichever way they point."""
    local = home.to_local(np.array([area.start, area.end])) - (home.length_m / 2, 0)
    heading, areas = np.subtract(home.end, home.start), []
    for plot in plots:
        way = 1 if np.subtract(plot.end, plot.start) @ heading >= 0 else -1
        start, end = plot.to_world(way * local + (plot.length_m / 2, 0))
        areas.append(plot_between("", start, end, area.width_m))
    return areas


def same_land(plots: Sequence[Plot], others: Sequence[Plot]) -> dict[Plot, Plot]:
    """For each plot that has one, the other plot of about its place and size."""
    if not plots or not others:
        return {}
    nearest = KDTree([other.middle for other in others]).query([plot.middle for plot in plots])[1]
    pairs = zip(plots, (others[index] for index in nearest), strict=True)
    return {
        plot: other
        for plot, other in pairs
        if 0.4 < plot.area_m2 / other.area_m2 < 2.5 and other.contains(plot.middle)
    }


def plot_between(plot_id: str, start: Floats | Point, end: Floats | Point, width_m: float) -> Plot:
    """A plot to the tenth of a millimetre, so that its numbers are short in a file."""
    x1, y1, x2, y2, width_m = (round(float(value), 4) for value in (*start, *end, width_m))
    return Plot(plot_id, (x1, y1), (x2, y2), width_m)


def middle_of(plots: Sequence[Plot]) -> Point:
    x, y = np.mean([plot.middle for plot in plots], axis=0).tolist()
    return x, y


def row_direction(plots: Sequence[Plot]) -> Floats:
    """The unit vector along the rows, whichever way each plot points; it leads north or east."""
    doubled = np.sum([complex(*np.subtract(plot.end, plot.start)) ** 2 for plot in plots])
    angle = np.angle(doubled) / 2 + np.pi * (np.angle(doubled) < -np.pi / 2)
    return np.array([np.cos(angle), np.sin(angle)])
