"""Coordinate systems: those that files use, and the one in metres that we measure in."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "us-ft": 1200 / 3937}
DEGREES = "deg"


@dataclass(frozen=True)
class Units:
    """What the user says of a survey, in place of what its file says. Empty leaves it be."""

    horizontal: str = ""  # a key of METRES_IN, or DEGREES
    vertical: str = ""
    crs: str = ""


@dataclass(frozen=True)
class Frame:
    """What x and y mean. The unit stands apart from the CRS, since files let the two disagree."""

    crs: str = ""  # horizontal only: "EPSG:32616", or WKT; empty when unknown
    unit_m: float = 1.0  # of x and y, unless they are longitude and latitude

    @classmethod
    def of(cls, crs: CRS | str) -> "Frame":
        try:
            level = CRS(crs)
        except CRSError as error:
            raise InputError(
                f"'{str(crs)[:60]}' is not a known coordinate system. Write it as in EPSG:32616."
            ) from error
        level = level.source_crs or level if level.is_bound else level
        level = (level.sub_crs_list[0] if level.is_compound else level).to_2d()
        code = level.to_epsg()
        unit_m = 1.0 if level.is_geographic else level.axis_info[0].unit_conversion_factor
        local = level.is_engineering  # it has a unit, but no place on Earth
        return cls("" if local else f"EPSG:{code}" if code else level.to_wkt(), unit_m)

    @property
    def name(self) -> str:
        return self.crs if re.fullmatch(r"(EPSG:\d+)?", self.crs) else _parsed(self.crs).name

    @property
    def in_degrees(self) -> bool:
        return bool(self.crs) and _parsed(self.crs).is_geographic

    def metric(self, near: tuple[float, float]) -> "Frame":
        """The frame to measure in: this one in metres or, if it stretches the land, UTM."""
        stretches = r'METHOD\["((Popular Visualisation Pseudo )?Mercator|Equidistant Cylindrical)'
        if not self.crs or not (
            self.in_degrees or re.search(stretches, _parsed(self.crs).to_wkt())
        ):
            return Frame(self.crs)
        [[longitude, latitude]] = self.convert(np.array([near]), LONGITUDE_LATITUDE)
        if not (abs(longitude) <= 360 and abs(latitude) <= 90):
            raise InputError(
                f"{near[0]:.0f}, {near[1]:.0f} is no place in {self.name}. "
                "Set the survey's coordinate system or its units."
            )
        zone = int((longitude + 180) // 6) % 60 + 1
        return Frame(f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}")

    def convert(self, points: Floats, into: "Frame") -> Floats:
        """Points (n, 2) in this frame, as they are in another."""
        return np.column_stack(self.convert_xy(points[:, 0], points[:, 1], into))

    def convert_xy(self, x: Floats, y: Floats, into: "Frame") -> tuple[Floats, Floats]:
        """A frame with no CRS is taken to share the other's origin."""
        if self == into:
            return x, y
        if self.crs and into.crs and self.crs != into.crs:
            before, after = self._in_crs_units(), into._in_crs_units()
            x, y = _transformer(self.crs, into.crs).transform(x * before, y * before)
            return x / after, y / after
        if self.in_degrees != into.in_degrees:
            raise InputError(
                "Longitude and latitude cannot be placed on a survey that names no coordinate "
                "system. Set the survey's coordinate system."
            )
        return x * (self.unit_m / into.unit_m), y * (self.unit_m / into.unit_m)

    def _in_crs_units(self) -> float:
        own_m = _parsed(self.crs).axis_info[0].unit_conversion_factor
        return 1.0 if self.in_degrees else self.unit_m / own_m


LONGITUDE_LATITUDE = Frame("EPSG:4326")


@dataclass(frozen=True)
class Site:
    """A trial's two frames. Plots are held in `metric`; files get and give `native`."""

    native: Frame = Frame()  # the first survey's own
    metric: Frame = Frame()

    @classmethod
    def of(cls, native: Frame, near: tuple[float, float]) -> "Site":
        return cls(native, native.metric(near))

    def to_metric(self, points: Floats) -> Floats:
        return self.native.convert(points, self.metric)

    def to_native(self, points: Floats) -> Floats:
        return self.metric.convert(points, self.native)


@lru_cache(32)
def _parsed(crs: str) -> CRS:
    return CRS(crs)


@lru_cache(32)
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)
