"""The coordinate system and units in a LAS file's records, which may be GeoTIFF keys or WKT."""

import re
from dataclasses import replace

import laspy
from laspy.vlrs.known import GeoKeyDirectoryVlr, WktCoordinateSystemVlr
from pyproj import CRS
from pyproj.crs import CompoundCRS
from pyproj.exceptions import CRSError

from cropviewer.core.frames import DEGREES, Frame, unit_named, unit_of_size
from cropviewer.formats.clouds.reader import Stated

_MODEL, _GEOGRAPHIC_CRS, _PROJECTED_CRS, _UNIT, _VERTICAL_CRS, _Z_UNIT = (
    1024, 2048, 3072, 3076, 4096, 4099,
)  # fmt: skip
_PROJECTED, _GEOGRAPHIC, _GEOCENTRIC = 1, 2, 3
_UNITS = {9001: "m", 9002: "ft", 9003: "us-ft", 1025: "mm", 1033: "cm"}


def stated_system(header: laspy.LasHeader) -> Stated:
    """The header says which kind of record rules. The other fills in what that one leaves out."""
    records = [*header.vlrs, *(header.evlrs or ())]
    directories = (record for record in records if isinstance(record, GeoKeyDirectoryVlr))
    keys = {
        k.id: k.value_offset for d in directories for k in d.geo_keys if not k.tiff_tag_location
    }
    texts = (record.string for record in records if isinstance(record, WktCoordinateSystemVlr))
    by_keys = _by_keys(header.point_count, keys)
    by_wkt = _by_wkt(header.point_count, next(texts, ""))
    ruling, other = (by_wkt, by_keys) if header.global_encoding.wkt else (by_keys, by_wkt)
    crs = ruling.crs or other.crs
    horizontal = ruling.horizontal or ("" if ruling.crs else other.horizontal)
    # A record that has another horizontal unit was left behind by a reprojection.
    current = _unit(other) in ("", _unit(ruling)) or not _unit(ruling)
    return replace(
        ruling,
        crs=crs,
        unreadable_crs=not crs and (ruling.unreadable_crs or other.unreadable_crs),
        horizontal=horizontal,
        vertical=ruling.vertical or (other.vertical if current else ""),
    )


def _unit(stated: Stated) -> str:
    if stated.horizontal or not stated.crs:
        return stated.horizontal
    return DEGREES if stated.crs.is_geographic else unit_of_size(Frame.of(stated.crs).unit_m)


def _by_keys(points: int, keys: dict[int, int]) -> Stated:
    """laspy takes a home-made projection for the longitude and latitude that it is built on."""
    model = keys.get(_MODEL, _PROJECTED if _PROJECTED_CRS in keys else 0)
    crs = _coded(4978 if model == _GEOCENTRIC else keys.get(_PROJECTED_CRS))
    if not crs and model != _PROJECTED:
        crs = _coded(keys.get(_GEOGRAPHIC_CRS))
    in_degrees = crs.is_geographic if crs else model == _GEOGRAPHIC
    horizontal = DEGREES if in_degrees else _UNITS.get(keys.get(_UNIT, 0), "")
    vertical = _UNITS.get(keys.get(_Z_UNIT, 0), "")
    if (heights := _coded(keys.get(_VERTICAL_CRS))) and heights.is_vertical:
        vertical = vertical or unit_of_size(heights.axis_info[0].unit_conversion_factor)
        if crs and len(crs.axis_info) == 2:
            crs = CRS(CompoundCRS(f"{crs.name} + {heights.name}", [crs, heights]))
    return Stated(points, crs, not crs and _PROJECTED_CRS in keys, horizontal, vertical)


def _coded(code: int | None) -> CRS | None:
    try:
        return CRS.from_epsg(code) if code else None
    except CRSError:
        return None


def _by_wkt(points: int, text: str) -> Stated:
    if not text.strip("'\" \0"):
        return Stated(points)
    # Units can be made out even in WKT that is malformed, or that nests its vertical system.
    level, *heights = re.split(r"VERT_?(?:CS|CRS)", text, maxsplit=1)
    vertical = _last_unit("".join(heights))
    try:
        crs = CRS.from_wkt(text)
    except CRSError:
        return Stated(points, None, True, _last_unit(level) if "PROJ" in level else "", vertical)
    if len(crs.axis_info) > 2:
        vertical = unit_of_size(crs.axis_info[2].unit_conversion_factor)
    return Stated(points, crs, vertical=vertical)


def _last_unit(wkt: str) -> str:
    names = re.findall(r'UNIT\s*\[\s*"([^"]*)"', wkt)
    return unit_named(names[-1]) if names and unit_named(names[-1]) != DEGREES else ""
