"""Coordinate systems: those that files use, and the one in metres that we measure in."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError, ProjError

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "us-ft": 1200 / 3937}
DEGREES = "deg"
_SPELLINGS = {
    "m": "m|met(re|er)s?",
    "cm": "cm|centimet(re|er)s?",
    "mm": "mm|millimet(re|er)s?",
    "ft": "(international|intl)?(ft|foot|feet)",
    "us-ft": "us(survey)?(ft|foot|feet)|(ft|foot|feet)us",
    DEGREES: "deg(rees?)?",
}
_WORDS = {
    "m": "metres",
    "cm": "centimetres",
    "mm": "millimetres",
    "ft": "feet",
    "us-ft": "US survey feet",
}


def unit_named(text: str) -> str:
    """Our key for a unit as people and files spell it. Empty if it is not one of ours."""
    plain = re.sub(r"[\W_]", "", text.casefold())
    return next((unit for unit, ways in _SPELLINGS.items() if re.fullmatch(ways, plain)), "")


def unit_of_size(unit_m: float) -> str:
    """Our key for the unit of that length, which files round in their own ways. Or empty."""
    return next(
        (unit for unit, m in METRES_IN.items() if math.isclose(m, unit_m, rel_tol=1e-7)), ""
    )


def unit_in_words(unit_m: float) -> str:
    return _WORDS.get(unit_of_size(unit_m), f"units of {unit_m:g} m")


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
        return _frame_of(crs if isinstance(crs, str) else crs.to_wkt())

    @property
    def name(self) -> str:
        return self.crs if re.fullmatch(r"(EPSG:\d+)?", self.crs) else parse_crs(self.crs).name

    @property
    def in_degrees(self) -> bool:
        return bool(self.crs) and parse_crs(self.crs).is_geographic

    def metric(self, near: tuple[float, float]) -> "Frame":
        """The frame to measure in: this one in metres or, if it stretches the land, UTM."""
        stretches = r'METHOD\["((Popular Visualisation Pseudo )?Mercator|Equidistant Cylindrical)'
        if not self.crs or not (
            self.in_degrees or re.search(stretches, parse_crs(self.crs).to_wkt())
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
        own_m = parse_crs(self.crs).axis_info[0].unit_conversion_factor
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

    def describe(self, place: tuple[float, float]) -> str:
        """A place, in the coordinates that the user's files have."""
        [[x, y]], digits = self.to_native(np.array([place])), 7 if self.native.in_degrees else 2
        return f"{x:.{digits}f}, {y:.{digits}f}"

    def to_native(self, points: Floats) -> Floats:
        return self.metric.convert(points, self.native)


@lru_cache(32)
def parse_crs(crs: str) -> CRS:
    try:
        return CRS(crs)
    except CRSError as error:
        raise InputError(
            f"'{crs[:60]}' is not a known coordinate system. Write it as in EPSG:32616."
        ) from error


@lru_cache(32)
def _frame_of(crs: str) -> Frame:
    """Cached, since finding the EPSG code of some WKT takes a good part of a second."""
    level = parse_crs(crs)
    while level.is_bound or level.is_compound:
        level = level.source_crs if level.is_bound and level.source_crs else level.sub_crs_list[0]
    if level.is_geocentric or level.is_vertical:
        raise InputError(
            f"{level.name} ({level.type_name}) has no east and north. "
            "Use a map projection such as UTM, or longitude and latitude."
        )
    level = level.to_2d()
    unit_m = 1.0 if level.is_geographic else level.axis_info[0].unit_conversion_factor
    unit_m = METRES_IN.get(unit_of_size(unit_m), unit_m)
    if not 1e-6 <= unit_m <= 1e6:
        raise InputError(f"{level.name} has a unit of {unit_m:g} m. Give it as in EPSG:32616.")
    if level.is_engineering:  # it has a unit, but no place on Earth
        return Frame("", unit_m)
    return Frame(f"EPSG:{code}" if (code := level.to_epsg()) else level.to_wkt(), unit_m)


@lru_cache(32)
def _transformer(source: str, target: str) -> Transformer:
    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError as error:
        raise InputError(
            f"There is no way from {Frame(source).name} to {Frame(target).name}, so one of them "
            "is misdescribed. Give the coordinate system as in EPSG:32616."
        ) from error
