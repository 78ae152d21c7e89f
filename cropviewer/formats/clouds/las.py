"""LAS and LAZ 1.0 to 1.4, and COPC, which is a LAZ file in a special order."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import laspy
import numpy as np
from laspy import DecompressionSelection as Layers

from cropviewer.core.arrays import Floats
from cropviewer.core.clouds import Cloud, Echoes
from cropviewer.core.errors import CropviewerError
from cropviewer.core.plots import Bounds
from cropviewer.formats.clouds.las_checks import check_points, check_start, read_evlrs
from cropviewer.formats.clouds.las_crs import stated_system
from cropviewer.formats.clouds.reader import CHUNK_POINTS, Request, Stated, damaged

SCAN_ANGLE_DEG = 0.006  # the unit of formats 6 to 10
_GPS_EPOCH = datetime.datetime(1980, 1, 6, tzinfo=datetime.UTC)
_ADJUSTMENT_S = 1e9
_WEEK_S = 604_800
_EARLIEST_S = -5e8  # 1995
_PLACE = Layers.XY_RETURNS_CHANNEL | Layers.Z


def describe(path: Path) -> Stated:
    with open_las(path, Layers.GPS_TIME, parallel=False) as reader:
        header = reader.header
        has_time = header.point_count and "gps_time" in header.point_format.dimension_names
        times = np.asarray(reader.read_points(1000).gps_time) if has_time else np.zeros(1)
    bounds = Bounds(*header.mins[:2].tolist(), *header.maxs[:2].tolist())
    timed = bool(times.max() > times.min())
    return replace(
        stated_system(header), bounds=bounds, flown_utc=_flown(header, times), timed=timed
    )


def chunks(path: Path, request: Request) -> Iterator[Cloud]:
    layers = _PLACE | Layers.RGB if request.colors else _PLACE
    layers = layers | Layers.SCAN_ANGLE if request.echoes else layers
    with open_las(path, layers, parallel=request.size >= CHUNK_POINTS) as reader:
        colored = request.colors and "red" in reader.header.point_format.dimension_names
        for points in reader.chunk_iterator(request.size):
            colors = np.column_stack([points.red, points.green, points.blue]) if colored else None
            echoes = _echoes(points) if request.echoes else None
            yield Cloud(scaled(points, 0), scaled(points, 1), scaled(points, 2), colors, echoes)


def records(path: Path) -> Iterator[laspy.ScaleAwarePointRecord]:
    """The points with every attribute."""
    with open_las(path, Layers.all()) as reader:
        yield from reader.chunk_iterator(CHUNK_POINTS)


def header_of(path: Path) -> laspy.LasHeader:
    with open_las(path, _PLACE) as reader:
        return reader.header


def scaled(points: laspy.ScaleAwarePointRecord, axis: int) -> Floats:
    values = np.multiply(points.array["XYZ"[axis]], points.scales[axis], dtype=np.float64)
    values += points.offsets[axis]
    return values


@contextmanager
def open_las(path: Path, layers: Layers, parallel: bool = True) -> Iterator[laspy.LasReader]:
    """Formats 6 to 10 are compressed in layers, and only those named are decoded."""
    with path.open("rb") as file:
        try:
            check_start(path, file)
            reader = laspy.LasReader(
                file, closefd=False, read_evlrs=False, decompression_selection=layers | _PLACE
            )
            reader.header.evlrs = read_evlrs(path, file, reader.header)
            largest_chunk = check_points(path, file, reader.header)
            # The parallel decoder holds whole compressed chunks in memory.
            if not parallel or largest_chunk > CHUNK_POINTS:
                reader.laz_backend = laspy.LazBackend.Lazrs
            file.seek(reader.header.offset_to_point_data)
            yield reader
        except (CropviewerError, KeyboardInterrupt, GeneratorExit, SystemExit, MemoryError):
            raise
        except BaseException as error:  # the decoder's panics are not Exceptions
            raise damaged(path, error) from error


def _echoes(points: laspy.ScaleAwarePointRecord) -> Echoes:
    if "scan_angle" in points.point_format.dimension_names:
        angles = np.multiply(points.scan_angle, SCAN_ANGLE_DEG, dtype=np.float32)
    else:
        angles = points.scan_angle_rank.astype(np.float32)
    return Echoes(np.array(points.return_number), np.array(points.number_of_returns), angles)


def _flown(header: laspy.LasHeader, times: Floats) -> datetime.datetime | None:
    if header.global_encoding.gps_time_type != laspy.header.GpsTimeType.STANDARD:
        return None
    seconds = float(np.median(times))
    latest_s = (datetime.datetime.now(datetime.UTC) - _GPS_EPOCH).total_seconds() - _ADJUSTMENT_S
    # Some programs claim adjusted time and write zeros, or seconds of the week.
    if 0 <= seconds <= _WEEK_S or not _EARLIEST_S < seconds < latest_s + _WEEK_S:
        return None
    return _GPS_EPOCH + datetime.timedelta(seconds=seconds + _ADJUSTMENT_S)
