"""Settles what a file's numbers mean: the user's word first, then the file's, then a default."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from cropviewer.core import limits
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.core.frames import (
    DEGREES,
    LONGITUDE_LATITUDE,
    METRES_IN,
    Frame,
    Units,
    parse_crs,
    unit_in_words,
    unit_named,
    unit_of_size,
)
from cropviewer.formats.clouds.reader import Stated
from cropviewer.formats.sizes import check_file


@dataclass(frozen=True)
class Meaning:
    frame: Frame
    vertical_m: float
    vertical_crs: CRS | None
    notes: tuple[str, ...]
    as_stated: bool  # the file's own records say as much, so a copy of them is true


def settle(path: Path, stated: Stated, sample: Cloud, user: Units) -> Meaning:
    notes: list[str] = []
    said = _with_users_word(_with_sidecar(path, stated, notes), user)
    if said.crs is None and not said.horizontal and _plainly_degrees(sample):
        if not said.east_first and abs(sample.x[0]) <= 90:
            raise InputError(
                f"{path.name} seems to be in degrees, but does not say which column is longitude. "
                "Add a first line such as: longitude latitude z."
            )
        said = replace(said, horizontal=DEGREES)
    frame = _frame(said, notes)
    vertical_m = _vertical_m(said, frame, notes)
    parts = said.crs.sub_crs_list if said.crs else []
    vertical_crs = next((part for part in parts if part.is_vertical), None)
    return Meaning(frame, vertical_m, vertical_crs, tuple(notes), said == stated)


def _with_sidecar(path: Path, stated: Stated, notes: list[str]) -> Stated:
    sidecar = next(filter(Path.is_file, map(path.with_suffix, (".prj", ".PRJ"))), None)
    if stated.crs or not sidecar or path.with_suffix(".shp").exists():  # then it is a layout's
        return stated
    check_file(sidecar, limits.CAMERA_FILE_MB)
    try:
        crs = CRS(sidecar.read_text("utf-8-sig", "replace").strip())
    except CRSError:
        return replace(stated, unreadable_crs=True)
    notes.append("Its coordinate system is taken from the .prj file beside it.")
    return replace(stated, crs=crs, unreadable_crs=False)


def _with_users_word(stated: Stated, user: Units) -> Stated:
    horizontal, vertical = _typed(user.horizontal, DEGREES), _typed(user.vertical)
    if user.crs:
        crs = parse_crs(user.crs)
        if horizontal in METRES_IN and crs.is_geographic:
            raise InputError(f"{crs.name} is in degrees, not {horizontal}. Change one of the two.")
        z_unit = "" if _z_axis_m(crs) else stated.vertical or _z_axis_unit(stated.crs)
        stated = replace(stated, crs=crs, unreadable_crs=False, horizontal="", vertical=z_unit)
    return replace(
        stated, horizontal=horizontal or stated.horizontal, vertical=vertical or stated.vertical
    )


def _typed(text: str, *also: str) -> str:
    choices = *METRES_IN, *also
    if text and unit_named(text) not in choices:
        raise InputError(f"'{text}' is not a unit for this. Choose from {', '.join(choices)}.")
    return unit_named(text)


def _plainly_degrees(sample: Cloud) -> bool:
    """As metres, it would be a needle or a speck that stands far from the origin."""
    span = max(np.ptp(sample.x), np.ptp(sample.y))
    east, north = np.abs(sample.x).max(), np.abs(sample.y).max()
    on_earth = 1 < max(east, north) <= 180 and min(east, north) <= 90
    return bool(on_earth and 0 < span < 0.05 and (span < 0.005 or np.ptp(sample.z) > 20 * span))


def _frame(said: Stated, notes: list[str]) -> Frame:
    frame = Frame.of(said.crs) if said.crs else Frame()
    if said.horizontal == DEGREES and not frame.in_degrees:
        if said.crs and frame.crs:
            return Frame.of(said.crs.geodetic_crs or LONGITUDE_LATITUDE.crs)
        notes.append("It names no coordinate system; x and y are taken as WGS 84 degrees.")
        return LONGITUDE_LATITUDE
    if said.horizontal in METRES_IN:
        frame = Frame("" if frame.in_degrees else frame.crs, METRES_IN[said.horizontal])
    if not frame.crs:
        lack = "names no coordinate system"
        lack = "has a coordinate system that cannot be read" if said.unreadable_crs else lack
        verb = "are in" if said.horizontal or said.crs else "are taken as"
        notes.append(f"It {lack}; x and y {verb} {unit_in_words(frame.unit_m)}.")
    if frame.unit_m != 1:
        notes.append(f"x and y are converted from {unit_in_words(frame.unit_m)} to metres.")
    return frame


def _vertical_m(said: Stated, frame: Frame, notes: list[str]) -> float:
    if stated_m := METRES_IN.get(said.vertical or _z_axis_unit(said.crs)) or _z_axis_m(said.crs):
        if stated_m != 1:
            notes.append(f"z is converted from {unit_in_words(stated_m)} to metres.")
        return stated_m
    # Surveys in feet have their heights in feet, and those in degrees have them in metres.
    if frame.in_degrees or frame.unit_m != 1:
        like = "" if frame.in_degrees else ", like x and y"
        notes.append(
            f"It names no unit for z, which is taken as {unit_in_words(frame.unit_m)}{like}."
        )
    return frame.unit_m


def _z_axis_m(crs: CRS | None) -> float | None:
    axes = crs.axis_info if crs else []
    return next((axis.unit_conversion_factor for axis in axes if axis.direction == "up"), None)


def _z_axis_unit(crs: CRS | None) -> str:
    return unit_of_size(_z_axis_m(crs) or 0)
