"""What a photo's EXIF and XMP say. A tag that is missing or senseless is left out."""

import datetime
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS, IFD, Base

from cropviewer.formats.photos import open_photo

_MM_IN = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}  # by FocalPlaneResolutionUnit
_ABSURD = 1e12
_SAMPLED_BYTES = 1 << 16
_XMP_VALUE = re.compile(r"""[<\s][\w-]+:(\w+)(?:\s*=\s*["']|>)([^"'<>]+)""")
# What DJI's RtkFlag allows. Its deviations stay small and stale when the fix is lost.
_RTK_FIXED, _RTK_FLOAT, _FLOAT_M, _PLAIN_M = 50, range(32, 50), 0.3, 1.5

Exif = dict[int, Any]
Xmp = dict[str, str]


@dataclass(frozen=True)
class Fix:
    longitude: float
    latitude: float
    altitude_m: float | None
    accuracy_m: tuple[float, float] | None = None  # horizontal and vertical, as deviations


@dataclass(frozen=True)
class Optics:
    focal_mm: float | None = None
    equivalent_mm: float | None = None  # on 35 mm film
    sensor_mm: float | None = None  # the picture's longer side, on the sensor
    factory: tuple[float, float] | None = None  # DJI's focal length and middle column, in pixels
    dewarp: tuple[float, ...] = ()  # DJI's fx fy cx cy k1 k2 p1 p2 k3, of pixels left distorted


@dataclass(frozen=True)
class Tags:
    size: tuple[int, int]
    digest: str  # of the file's length, start and end, so that a flight is scanned in seconds
    grey: bool = False
    camera: str = ""
    optics: Optics = Optics()
    taken: datetime.datetime | None = None
    fix: Fix | None = None
    height_m: float | None = None  # above take-off
    pitch_deg: float | None = None  # of a gimbal: -90 is straight down


def read_tags(path: Path) -> Tags:
    with open_photo(path) as image:
        first = image.getexif()
        exif, gps = {**first, **first.get_ifd(IFD.Exif)}, first.get_ifd(IFD.GPSInfo)
        xmp = dict(_XMP_VALUE.findall(bytes(image.info.get("xmp", b"")).decode(errors="replace")))
        make, model = _text(exif.get(Base.Make)), _text(exif.get(Base.Model))
        return Tags(
            size=image.size,
            digest=_digest(path),
            grey=image.mode != "P" and len(image.getbands()) < 3,
            camera=model if model.startswith(make) else f"{make} {model}".strip(),
            optics=_optics(exif, xmp, image.size),
            taken=_taken(exif),
            fix=_fix(gps, xmp),
            height_m=_positive(xmp.get("RelativeAltitude") or xmp.get("Height")),
            pitch_deg=_number(xmp.get("GimbalPitchDegree")),
        )


def _digest(path: Path) -> str:
    length = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(_SAMPLED_BYTES)
        file.seek(max(length - _SAMPLED_BYTES, 0))
        return hashlib.sha256(b"%d%b%b" % (length, start, file.read())).hexdigest()[:24]


def _optics(exif: Exif, xmp: Xmp, size: tuple[int, int]) -> Optics:
    # The resolution is of the picture that EXIF describes, which may have been reduced since.
    sides = (_positive(exif.get(tag)) or 0 for tag in (Base.ExifImageWidth, Base.ExifImageHeight))
    resolution = _positive(exif.get(Base.FocalPlaneXResolution))
    unit_mm = _MM_IN.get(exif.get(Base.FocalPlaneResolutionUnit, 2))
    focal = _positive(xmp.get("CalibratedFocalLength"))
    middle = _positive(xmp.get("CalibratedOpticalCenterX"))
    dewarp = [_number(word) for word in xmp.get("DewarpData", "").rpartition(";")[2].split(",")]
    numbers = tuple(number for number in dewarp if number is not None)
    return Optics(
        _positive(exif.get(Base.FocalLength)),
        _positive(exif.get(Base.FocalLengthIn35mmFilm)),
        (max(sides) or max(size)) / resolution * unit_mm if resolution and unit_mm else None,
        (focal, middle) if focal and middle else None,
        numbers if len(numbers) == 9 and not _number(xmp.get("DewarpFlag")) else (),
    )


def _taken(exif: Exif) -> datetime.datetime | None:
    """DateTime is not read: it is when the file was last changed."""
    with suppress(ValueError):
        text = _text(exif.get(Base.DateTimeOriginal))
        return datetime.datetime.strptime(text, "%Y:%m:%d %H:%M:%S")
    return None


def _fix(gps: Exif, xmp: Xmp) -> Fix | None:
    longitude = _degrees(gps.get(GPS.GPSLongitude), _text(gps.get(GPS.GPSLongitudeRef)))
    latitude = _degrees(gps.get(GPS.GPSLatitude), _text(gps.get(GPS.GPSLatitudeRef)))
    if longitude is None or latitude is None or abs(longitude) > 180 or abs(latitude) > 90:
        return None
    if not (longitude or latitude):  # what a receiver writes before it has found itself
        return None
    altitude = _number(gps.get(GPS.GPSAltitude))
    if altitude and gps.get(GPS.GPSAltitudeRef) in (1, b"\x01", b"1", "1"):
        altitude = -abs(altitude)
    return Fix(longitude, latitude, altitude, _accuracy(gps, xmp))


def _accuracy(gps: Exif, xmp: Xmp) -> tuple[float, float] | None:
    horizontal = (
        max(_positive(xmp.get(name)) or 0 for name in ("RtkStdLon", "RtkStdLat"))
        or _positive(xmp.get("GPSXYAccuracy"))
        or _positive(gps.get(GPS.GPSHPositioningError))
    )
    if not horizontal:
        return None
    vertical = _positive(xmp.get("RtkStdHgt") or xmp.get("GPSZAccuracy")) or 2 * horizontal
    flag = _number(xmp.get("RtkFlag"))
    least = 0 if flag in (None, _RTK_FIXED) else _FLOAT_M if flag in _RTK_FLOAT else _PLAIN_M
    return max(horizontal, least), max(vertical, least)


def _degrees(parts: Any, side: str) -> float | None:
    numbers = [_number(part) for part in (parts if isinstance(parts, tuple) else [parts])]
    if not numbers or None in numbers:
        return None
    angle = sum((number or 0) / 60**place for place, number in enumerate(numbers))
    return -abs(angle) if side.upper().startswith(("S", "W")) else angle


def _number(value: Any) -> float | None:
    """XMP writes some numbers as fractions."""
    with suppress(TypeError, ValueError, ZeroDivisionError):
        above, _, below = value.partition("/") if isinstance(value, str) else (value, "", "")
        number = float(above) / float(below or 1)
        return number if abs(number) < _ABSURD else None
    return None


def _positive(value: Any) -> float | None:
    number = _number(value)
    return number if number and number > 1 / _ABSURD else None


def _text(value: Any) -> str:
    return value.replace("\0", " ").strip() if isinstance(value, str) else ""
