"""Cameras as another program saved them, and how they are brought into a survey's frame."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyproj import CRS, Transformer

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.core.shots import Shot, Triple


class NoCamerasError(InputError):
    """The file is of another kind altogether, rather than damaged."""


@dataclass(frozen=True)
class Poses:
    """With a frame, z is in the unit of x and y, or in metres if those are degrees."""

    shots: tuple[Shot, ...]
    frame: Frame | None = None  # None if the files name none
    photos: Path | None = None  # where the program had them
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Georeference:
    """What the user says of cameras, where their files leave it out."""

    crs: str = ""
    offset: Triple = (0.0, 0.0, 0.0)  # added to the files' coordinates, in their unit
    raise_m: float = 0.0  # from the cameras' height datum to the survey's

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (*self.offset, self.raise_m))):
            raise InputError("The cameras' offset must be numbers.")


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Whatever a damaged file trips over becomes one message that names the file."""
    try:
        yield
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        raise InputError(
            f"{path.name} is damaged, or is not {kind}. Save it again from the program."
        ) from error


def centers(shots: Sequence[Shot]) -> Floats:
    return np.array([shot.center for shot in shots]).reshape(-1, 3)


def rotations(shots: Sequence[Shot]) -> Floats:
    return np.array([shot.rotation for shot in shots]).reshape(-1, 3, 3)


def posed(shots: Sequence[Shot], places: Floats, turns: Floats) -> tuple[Shot, ...]:
    """The same photos, with other centres (n, 3) and rotations (n, 3, 3)."""
    return tuple(
        Shot.of(shot.photo, shot.lens, place, turn)
        for shot, place, turn in zip(shots, places, turns, strict=True)
    )


def reframed(shots: Sequence[Shot], source: Frame, into: Frame) -> tuple[Shot, ...]:
    """Heights stay as they are. Each camera turns by the angle between the two grids' norths."""
    if source == into:
        return tuple(shots)
    places = centers(shots)
    here = source.convert(places[:, :2], into)
    north = source.convert(places[:, :2] + (0, 1e-5 if source.in_degrees else 1), into)
    if not (np.isfinite(here).all() and np.isfinite(north).all()):
        raise InputError(
            f"The cameras, in {source.name}, have no place in the survey's {into.name}. "
            "Check both coordinate systems."
        )
    x, y = ((north - here) / np.linalg.norm(north - here, axis=1, keepdims=True)).T
    nil, one = np.zeros(len(x)), np.ones(len(x))
    axes = np.array([[y, -x, nil], [x, y, nil], [nil, nil, one]]).transpose(2, 0, 1)
    return posed(shots, np.column_stack([here, places[:, 2]]), rotations(shots) @ axes)


def from_geocentric(shots: Sequence[Shot], crs: CRS) -> tuple[tuple[Shot, ...], Frame]:
    """Cameras about the Earth's centre, in longitude and latitude on the datum of `crs`."""
    x, y, z = centers(shots).T
    places = np.column_stack(_cartesian(crs).transform(x, y, z, direction="INVERSE"))
    turns = rotations(shots) @ _level_axes(places[:, 0], places[:, 1]).transpose(0, 2, 1)
    datum = crs.geodetic_crs
    frame = Frame("EPSG:4326") if not datum or datum.is_geocentric else Frame.of(datum)
    return posed(shots, places, turns), frame


def from_topocentric(shots: Sequence[Shot], origin: Triple) -> tuple[tuple[Shot, ...], Frame]:
    """Cameras east, north and up of a longitude, latitude and height on WGS 84."""
    earth = CRS("EPSG:4326")
    [axes] = _level_axes(np.array(origin[:1]), np.array(origin[1:2]))
    places = centers(shots) @ axes + _cartesian(earth).transform(*origin)
    return from_geocentric(posed(shots, places, rotations(shots) @ axes), earth)


def _cartesian(crs: CRS) -> Transformer:
    """From longitude, latitude and height."""
    if crs.ellipsoid is None:
        raise InputError(f"{crs.name} has no place on Earth.")
    a, b = crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre
    return Transformer.from_pipeline(f"+proj=cart +a={a} +b={b}")


def _level_axes(longitude: Floats, latitude: Floats) -> Floats:
    """(n, 3, 3): east, north and up as rows, in the Earth's frame."""
    turn, lift = np.radians(longitude), np.radians(latitude)
    east = np.column_stack([-np.sin(turn), np.cos(turn), np.zeros(len(turn))])
    up = np.column_stack([np.cos(lift) * np.cos(turn), np.cos(lift) * np.sin(turn), np.sin(lift)])
    return np.stack([east, np.cross(up, east), up], axis=1)
