"""The rectangles that stand for polygons."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Plot

_SQUARE_WITHIN = 1.1


@dataclass(frozen=True)
class Rectangle:
    centre: complex  # east + north * 1j, so that multiplying turns
    along: complex  # of length 1
    length_m: float
    width_m: float
    overlap: float  # the land that it shares with its polygon, over the land that either covers

    def facing(self, way: complex) -> "Rectangle":
        """The same land, with the row along whichever of its four directions is nearest."""
        turns = round(float(np.angle(way / self.along)) / (math.pi / 2))
        sides = (self.width_m, self.length_m) if turns % 2 else (self.length_m, self.width_m)
        return Rectangle(self.centre, self.along * 1j**turns, *sides, self.overlap)

    def ends(self) -> Floats:
        return _xy(self.centre + self.along * self.length_m * np.array([-0.5, 0.5]))


def bearing_deg(plot: Plot) -> float:
    """Clockwise from the grid's north."""
    return math.degrees(math.atan2(*np.subtract(plot.end, plot.start))) % 360


def fit_rectangle(polygon: BaseGeometry, enclosing: bool = False) -> Rectangle:
    """The rectangle of the polygon's area, centre and width, or else the least that covers it."""
    origin = shapely.get_coordinates(polygon)[0]  # map coordinates are too large to multiply
    local = shapely.transform(polygon, lambda points: points - origin)
    box = shapely.oriented_envelope(local)
    first, second, third = shapely.get_coordinates(box)[:3] @ (1, 1j)
    short, long = sorted((second - first, third - second), key=abs)
    along, length_m, width_m = long / abs(long), abs(long), abs(short)
    centre = complex(*shapely.get_coordinates((box if enclosing else local).centroid)[0])
    if not enclosing:
        across = shapely.LineString(_xy(centre + short * np.array([-1, 1])))
        width_m = local.intersection(across).length or width_m
        length_m = local.area / width_m
    corners = np.array([-1, 1, 1, -1]) * length_m + np.array([-1j, -1j, 1j, 1j]) * width_m
    outline = shapely.Polygon(_xy(centre + along * corners / 2))
    # Snapped to a grid, since edges that all but coincide can defeat an overlay.
    shared = shapely.intersection(local, outline, grid_size=1e-7).area
    overlap = shared / (local.area + outline.area - shared)
    return Rectangle(centre + complex(*origin), along, length_m, width_m, overlap)


def point_one_way(rectangles: list[Rectangle], bearings: list[float | None]) -> list[Rectangle]:
    """Rows run north or east, and a square follows its neighbours. A bearing has the last word."""
    long = [one.along for one in rectangles if one.length_m > _SQUARE_WITHIN * one.width_m]
    # Doubling an angle makes opposite directions equal; doubling again, all four of a square's.
    if long:
        common = np.exp(0.5j * np.angle(sum(along**2 for along in long)))
    else:
        mean = np.exp(0.25j * np.angle(sum(one.along**4 for one in rectangles)))
        common = max((mean * 1j**turns for turns in range(4)), key=lambda way: way.imag)
    common *= 1 if common.real + common.imag > 0 else -1
    pointed = []
    for one, bearing in zip(rectangles, bearings, strict=True):
        said = None if bearing is None else np.exp(1j * math.radians(90 - bearing))
        # A plot that was turned in a GIS keeps a bearing that fits none of its sides.
        if said is not None and (one.facing(said).along / said).real > math.cos(math.radians(15)):
            way = said
        elif one.length_m > _SQUARE_WITHIN * one.width_m:
            # Askew, so that rounding does not decide for plots that lie across the others.
            way = one.along if (one.along / common * np.exp(-0.3j)).real > 0 else -one.along
        else:
            way = common
        pointed.append(one.facing(way))
    return pointed


def _xy(points: np.ndarray) -> Floats:
    return np.column_stack([points.real, points.imag])
