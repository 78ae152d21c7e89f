"""Writes a laser scan as LAS or LAZ, with what a real scanner would record of each return."""

from pathlib import Path

import laspy
import numpy as np
from laspy import ScaleAwarePointRecord as Points

from cropviewer.core.frames import parse_crs
from cropviewer.core.scans import Scan
from cropviewer.formats.clouds.las import SCAN_ANGLE_DEG
from cropviewer.formats.clouds.las_out import write_points

_PULSE_S = 1e-5


def write_scan(
    path: Path, scan: Scan, origin: tuple[float, float, float] = (0, 0, 0), crs: str = ""
) -> None:
    """`origin` is added to the points. None is classified, and times count from the first pulse."""
    header = laspy.LasHeader(point_format=6)
    header.scales, header.offsets = np.full(3, 0.001), np.floor(origin)
    if crs:
        header.add_crs(parse_crs(crs))
    points = Points.zeros(len(scan.points), header=header)
    points.x, points.y, points.z = (scan.points.astype(float) + origin).T
    points.return_number, points.number_of_returns = scan.number, scan.returns
    points.intensity = (scan.intensity.clip(0, 1) * 65535).astype(np.uint16)
    points.scan_angle = np.round(scan.angle_deg / SCAN_ANGLE_DEG).astype(np.int16)
    points.gps_time = scan.pulse * _PULSE_S
    write_points(path, header, [points])
