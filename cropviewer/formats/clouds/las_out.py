"""Writes LAS and LAZ, with headers that tell the truth about their points."""

import copy
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import laspy
import numpy as np
from laspy import ScaleAwarePointRecord as Points
from laspy.header import Version
from laspy.vlrs.known import WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList
from pyproj import CRS
from pyproj.crs import CompoundCRS

from cropviewer.core.clouds import Cloud
from cropviewer.core.frames import parse_crs
from cropviewer.formats.clouds.las import SCAN_ANGLE_DEG
from cropviewer.formats.clouds.reading import Tile
from cropviewer.formats.clouds.units import Meaning
from cropviewer.formats.files import whole_file

_STEP_M, _STEP_DEG = 1e-4, 1e-9
_OF_THE_WHOLE_FILE = "copc", "laszip encoded", "LAStools", "entwine"  # indexes and tilings
_WAVEFORMS = "LASF_Spec", 65535
_OF_THE_CRS = "LASF_Projection", "liblas"
_NOWHERE = 'LOCAL_CS["Local",UNIT["metre",1],AXIS["X",EAST],AXIS["Y",NORTH]]'
_ANY_HEIGHT = 'VERT_CS["Height",VERT_DATUM["unknown",2005],UNIT["metre",1],AXIS["Up",UP]]'
_UNIT_NAMES = {1: "metre", 0.3048: "foot", 1200 / 3937: "US survey foot"}


def write_cloud(path: Path, cloud: Cloud, crs: str = "") -> None:
    header = laspy.LasHeader(point_format=6 if cloud.colors is None else 7)
    in_degrees = bool(crs) and parse_crs(crs).is_geographic
    header.scales = np.array([_STEP_DEG, _STEP_DEG, 0.001] if in_degrees else [0.001] * 3)
    header.offsets = np.floor([cloud.x.min(), cloud.y.min(), cloud.z.min()])
    if crs:
        header.add_crs(parse_crs(crs))
    write_points(path, header, [as_points(cloud, header)])


def write_points(path: Path, header: laspy.LasHeader, parts: Iterable[Points]) -> None:
    with (
        whole_file(path) as draft,
        laspy.open(draft, "w", header=header, encoding_errors="ignore") as writer,
    ):
        for points in parts:
            writer.write_points(_recast(points, header))
        if header.evlrs:
            writer.write_evlrs(header.evlrs)


def as_points(cloud: Cloud, header: laspy.LasHeader) -> Points:
    points = Points.zeros(len(cloud.x), header=header)
    points.x, points.y, points.z = cloud.x, cloud.y, cloud.z
    points.return_number[:] = points.number_of_returns[:] = 1
    if cloud.colors is not None:
        points.red, points.green, points.blue = cloud.colors.T
    return points


def new_header(tile: Tile, colored: bool) -> laspy.LasHeader:
    """For the points of a tile that is not LAS, in the tile's own coordinates."""
    header, meaning = laspy.LasHeader(point_format=7 if colored else 6), tile.meaning
    level, upright = (
        10.0 ** round(math.log10(_STEP_M / unit_m))
        for unit_m in (meaning.frame.unit_m, meaning.vertical_m)
    )
    level = _STEP_DEG if meaning.frame.in_degrees else level
    header.scales, header.offsets = np.array([level, level, upright]), np.round([*tile.near, 0])
    _label(header, meaning)
    return header


def header_for_part(source: laspy.LasHeader, meaning: Meaning) -> laspy.LasHeader:
    """For some of the points of a LAS file."""
    header = copy.deepcopy(source)
    for records in header.vlrs, header.evlrs:
        records[:] = [
            record
            for record in records
            if record.user_id not in _OF_THE_WHOLE_FILE
            and (record.user_id, record.record_id) != _WAVEFORMS
            and (meaning.as_stated or record.user_id not in _OF_THE_CRS)
        ]
    header.extra_header_bytes = header.extra_vlr_bytes = b""
    header.start_of_waveform_data_packet_record = 0
    header.global_encoding.value &= ~0b110  # the waveforms themselves stay behind
    oldest = laspy.point.dims.preferred_file_version_for_point_format(header.point_format.id)
    header.version = max(header.version, Version.from_str(oldest))
    if not meaning.as_stated:
        _label(header, meaning)
    return header


def shared_header(headers: Sequence[laspy.LasHeader], near: Sequence[float]) -> laspy.LasHeader:
    """One that loses nothing of points from several tiles. `near` is one of the points."""
    if len(headers) == 1:
        return headers[0]
    header = copy.deepcopy(headers[0])
    finest = min(headers, key=lambda other: other.scales.prod())
    header.scales = np.min([other.scales for other in headers], axis=0)
    header.offsets = finest.offsets
    if any((other.scales != header.scales).any() for other in headers):  # or integers may overflow
        header.offsets = header.offsets + np.round(near - header.offsets)
    if any(other.point_format != header.point_format for other in headers):
        formats = [other.point_format for other in headers]
        header.set_version_and_point_format(Version(1, 4), _shared_format(formats))
    return header


def _shared_format(formats: Sequence[laspy.PointFormat]) -> laspy.PointFormat:
    names = {name for each in formats for name in each.standard_dimension_names}
    names -= {"scan_angle_rank"} if "scan_angle" in names else set()
    candidates = map(laspy.PointFormat, range(11))
    shared = next(each for each in candidates if names <= set(each.dimension_names))
    shared.dimensions += {d.name: d for each in formats for d in each.extra_dimensions}.values()
    return shared


def _recast(points: Points, header: laspy.LasHeader) -> Points:
    """In the header's point format. The writer sees to scales and offsets."""
    if points.point_format == header.point_format:
        return points
    recast = Points.zeros(
        len(points), point_format=header.point_format, scales=points.scales, offsets=points.offsets
    )
    ours, theirs = (set(each.point_format.dimension_names) for each in (recast, points))
    for name in ours & theirs:
        recast[name] = np.asarray(points[name])
    if "scan_angle" in ours - theirs:
        recast["scan_angle"] = np.round(points["scan_angle_rank"] / SCAN_ANGLE_DEG)
    return recast


def _label(header: laspy.LasHeader, meaning: Meaning) -> None:
    """Only WKT can say everything, and only LAS 1.4 may hold it."""
    frame = meaning.frame
    all_metres = frame.unit_m == meaning.vertical_m == 1
    header.version, header.global_encoding.wkt = Version(1, 4), True
    header.evlrs = header.evlrs or VLRList()
    if all_metres and not frame.crs:
        return
    crs = parse_crs(frame.crs or _NOWHERE)
    crs = crs if frame.in_degrees else _in_unit(crs, frame.unit_m)
    if meaning.vertical_crs or not all_metres:
        heights = _in_unit(meaning.vertical_crs or CRS(_ANY_HEIGHT), meaning.vertical_m)
        crs = CompoundCRS(f"{crs.name} + {heights.name}", [crs, heights])
    header.vlrs.append(WktCoordinateSystemVlr(crs.to_wkt("WKT1_GDAL")))


def _in_unit(crs: CRS, unit_m: float) -> CRS:
    if math.isclose(crs.axis_info[0].unit_conversion_factor, unit_m):
        return crs
    name = _UNIT_NAMES.get(unit_m, f"{unit_m:g} metre")
    described: dict[str, Any] = crs.to_json_dict()
    described.pop("id", None)
    described["name"] += f" (in {name})"
    for axis in described["coordinate_system"]["axis"]:
        axis["unit"] = {"type": "LinearUnit", "name": name, "conversion_factor": unit_m}
    return CRS.from_json_dict(described)
