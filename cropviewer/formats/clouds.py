"""LAS and LAZ point clouds, read a chunk at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import laspy
import numpy as np
from laspy.vlrs.known import GeoKeyDirectoryVlr
from pyproj import CRS
from pyproj.exceptions import CRSError

from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import CropviewerError, InputError
from cropviewer.formats.files import whole_file

SUFFIXES = (".las", ".laz")
MOST_POINTS = 2_000_000_000
_CHUNK = 2_000_000
_UNIT_KEYS, _METRE = (3076, 4099), 9001  # GeoTIFF's horizontal and vertical units
_MODEL_KEY, _GEOGRAPHIC = 1024, 2


@dataclass(frozen=True)
class CloudHeader:
    points: int
    crs: str  # empty when the file names none


def read_header(path: Path) -> CloudHeader:
    with _open(path) as reader:
        header = reader.header
    if not header.point_count:
        raise InputError(f"{path.name} holds no points.")
    if header.point_count > MOST_POINTS:
        raise InputError(f"{path.name} claims over {MOST_POINTS:,} points. Crop it to the trial.")
    crs = _crs(header)
    if unit := _other_unit(header, crs):
        raise InputError(f"{path.name} has coordinates in {unit}. Reproject it to UTM first.")
    if crs is None:
        return CloudHeader(header.point_count, "")
    level = crs.sub_crs_list[0] if crs.is_compound else crs
    code = level.to_epsg()
    return CloudHeader(header.point_count, f"EPSG:{code}" if code else level.name)


def read_chunks(path: Path) -> Iterator[Cloud]:
    read = 0
    with _open(path) as reader:
        promised = reader.header.point_count
        colored = "red" in reader.header.point_format.dimension_names
        for points in reader.chunk_iterator(_CHUNK):
            read += len(points)
            colors = np.column_stack([points.red, points.green, points.blue]) if colored else None
            yield Cloud(np.asarray(points.x), np.asarray(points.y), np.asarray(points.z), colors)
    if read < promised:
        raise InputError(
            f"{path.name} is cut off: it holds {read:,} of its {promised:,} points. Copy it again."
        )


def write_cloud(path: Path, cloud: Cloud, crs: str = "") -> None:
    header = laspy.LasHeader(point_format=6 if cloud.colors is None else 7)
    header.scales = np.full(3, 0.001)
    header.offsets = np.floor([cloud.x.min(), cloud.y.min(), cloud.z.min()])
    if crs:
        header.add_crs(CRS(crs))
    data = laspy.LasData(header)
    data.x, data.y, data.z = cloud.x, cloud.y, cloud.z
    if cloud.colors is not None:
        data.red, data.green, data.blue = cloud.colors.T
    with whole_file(path) as draft:
        data.write(draft)


@contextmanager
def _open(path: Path) -> Iterator[laspy.LasReader]:
    if not path.is_file():
        raise InputError(f"{path} is missing. If it was moved, open it in its new place.")
    with path.open("rb") as file:
        if file.read(4) != b"LASF":
            raise InputError(f"{path.name} is not a LAS or LAZ file. Convert it to one first.")
        file.seek(0)
        try:
            with laspy.open(file) as reader:
                yield reader
        except (CropviewerError, KeyboardInterrupt, GeneratorExit, SystemExit):
            raise
        except BaseException as error:  # the decoder's panics are not Exceptions
            raise InputError(
                f"{path.name} is cut off or damaged ({error}). Copy or export it again."
            ) from error


def _crs(header: laspy.LasHeader) -> CRS | None:
    try:
        return header.parse_crs()
    except CRSError:
        return None


def _other_unit(header: laspy.LasHeader, crs: CRS | None) -> str:
    """A unit other than metres that the file declares. Its unit keys outrank its CRS."""
    directories = (vlr for vlr in header.vlrs if isinstance(vlr, GeoKeyDirectoryVlr))
    keys = {key.id: key.value_offset for vlr in directories for key in vlr.geo_keys}
    if keys.get(_MODEL_KEY) == _GEOGRAPHIC or (crs is not None and crs.is_geographic):
        return "degrees"
    if crs is not None and re.search(
        r'METHOD\["(Popular Visualisation Pseudo )?Mercator', crs.to_wkt()
    ):
        return "Mercator's stretched metres"
    if any(keys.get(key, _METRE) in (9002, 9003) for key in _UNIT_KEYS):
        return "feet"
    axes = crs.axis_info if crs is not None else []
    return next((axis.unit_name for axis in axes if axis.unit_conversion_factor != 1), "")
