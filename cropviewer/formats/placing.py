"""Decides what a layout's coordinates mean on a survey."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyproj import CRS

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame, Site
from cropviewer.core.plots import SHORTEST_SIDE_M

_BEYOND_USE_DEG = 15  # people stretch a UTM zone over its neighbours, but not this far


@dataclass(frozen=True)
class Placing:
    frame: Frame  # of the file's numbers
    site: Site
    notes: tuple[str, ...] = ()

    def to_metric(self, points: Floats) -> Floats:
        return self.frame.convert(points, self.site.metric)


def place(
    path: Path, outlines: Sequence[Floats], named: Frame | None, site: Site | None
) -> Placing:
    """`outlines` has each plot's points (n, 2), and `named` is the frame that the file names."""
    points = np.concatenate(outlines)
    if not np.abs(points).max() <= limits.COORDINATE_KM * 1e6:  # which may be in millimetres
        raise InputError(
            f"{path.name} has coordinates that are not numbers, or are no place. Export it again."
        )
    x, y = np.median(points, axis=0).tolist()
    native = site.native if site else Frame()
    frame, notes = named or native, []
    if not frame.in_degrees and not (named and named.crs) and _look_like_degrees(outlines):
        frame = LONGITUDE_LATITUDE
        if not path.suffix.lower().endswith("json"):  # GeoJSON's standard says so
            notes.append(f"{path.name} names no coordinate system; it was read as WGS 84.")
    if frame.in_degrees:
        _check_degrees(path, points, site)
    elif site and not (frame.crs and native.crs):
        if frame.crs:
            notes.append(
                f"{path.name} is in {frame.name}, but the survey names no coordinate system, "
                "so the two were taken to share their coordinates."
            )
        frame = native
    return Placing(frame, site or Site.of(frame, (x, y)), tuple(notes))


def _look_like_degrees(outlines: Sequence[Floats]) -> bool:
    """As lengths, the plots would be too small to be plots."""
    size = np.median([np.ptp(outline, axis=0).max() for outline in outlines])
    return bool(0 < size < SHORTEST_SIDE_M / 2 and np.abs(np.concatenate(outlines)).max() <= 180)


def _check_degrees(path: Path, points: Floats, site: Site | None) -> None:
    for longitude, latitude in points[(np.abs(points) > (360, 90)).any(axis=1)][:1]:
        raise InputError(
            f"{path.name} should hold longitude and latitude, but {longitude:.8g}, {latitude:.8g} "
            "is no place on Earth. Check that x is longitude, and y latitude from -90 to 90."
        )
    if site is None:
        return
    if not site.metric.crs:
        raise InputError(
            f"{path.name} is in longitude and latitude, but the survey names no coordinate system. "
            "Set the survey's coordinate system, or give the layout in the survey's coordinates."
        )
    area = CRS(site.metric.crs).area_of_use
    longitude, latitude = points[0]
    if area and not (
        area.south - _BEYOND_USE_DEG <= latitude <= area.north + _BEYOND_USE_DEG
        and (longitude - area.west + _BEYOND_USE_DEG) % 360
        <= ((area.east - area.west) % 360 or 360) + 2 * _BEYOND_USE_DEG
    ):
        raise InputError(
            f"{path.name} lies at longitude {longitude:.4f}, latitude {latitude:.4f}, far from the "
            f"survey's {site.metric.name}. Check that it is this trial's, and that x is longitude."
        )
