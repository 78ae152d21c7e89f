"""A simulated photo as a file, with the EXIF and XMP that a drone writes."""

import datetime
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame
from cropviewer.core.shots import Shot
from cropviewer.simulate.photographs.route import FILM_FOCAL_MM

# The standard deviations of a photo's place: east, north and up.
RECEIVERS = {"plain": (0.7, 0.7, 0.5), "rtk": (0.01, 0.01, 0.02), "none": None}
_SENSOR_MM = 12.0  # its width
_CENTIMETRES, _RTK_FIXED = 3, 50
_QUALITY = 92


def write_photo(
    path: Path,
    picture: Picture,
    shot: Shot,
    frame: Frame,
    taken: datetime.datetime,
    receiver: str,
    rng: Generator,
) -> None:
    exif, lens, xmp = Image.Exif(), shot.lens, b""
    exif.update({Base.Make: "cropviewer", Base.Model: "Simulated", Base.Orientation: 1})
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
        Base.ExifImageWidth: lens.width,
        Base.ExifImageHeight: lens.height,
        Base.FocalLength: _rational(lens.fx / lens.width * _SENSOR_MM),
        Base.FocalLengthIn35mmFilm: FILM_FOCAL_MM,
        Base.FocalPlaneXResolution: _rational(10 * lens.width / _SENSOR_MM),
        Base.FocalPlaneYResolution: _rational(10 * lens.width / _SENSOR_MM),
        Base.FocalPlaneResolutionUnit: _CENTIMETRES,
    }
    if errors_m := RECEIVERS[receiver]:
        exif[IFD.GPSInfo] = _gps(np.array(shot.center) + rng.normal(0, errors_m), frame)
        xmp = _rtk(*errors_m) if receiver == "rtk" else b""
    Image.fromarray(picture).save(path, "JPEG", quality=_QUALITY, exif=exif, xmp=xmp)


def _gps(place: Floats, frame: Frame) -> dict[int, object]:
    [[longitude, latitude]] = frame.convert(place[None, :2], LONGITUDE_LATITUDE)
    return {
        GPS.GPSVersionID: bytes([2, 3, 0, 0]),
        GPS.GPSLatitudeRef: "S" if latitude < 0 else "N",
        GPS.GPSLatitude: _sexagesimal(latitude),
        GPS.GPSLongitudeRef: "W" if longitude < 0 else "E",
        GPS.GPSLongitude: _sexagesimal(longitude),
        GPS.GPSAltitudeRef: bytes([int(place[2] < 0)]),
        GPS.GPSAltitude: _rational(abs(place[2])),
    }


def _sexagesimal(degrees: float) -> tuple[IFDRational, ...]:
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    return tuple(map(_rational, (*divmod(minutes, 60), seconds)))


def _rational(value: float) -> IFDRational:
    return IFDRational(round(value * 100_000), 100_000)


def _rtk(east_m: float, north_m: float, up_m: float) -> bytes:
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/"
   drone-dji:RtkFlag="{_RTK_FIXED}"
   drone-dji:RtkStdLon="{east_m:.5f}"
   drone-dji:RtkStdLat="{north_m:.5f}"
   drone-dji:RtkStdHgt="{up_m:.5f}"/>
 </rdf:RDF>
</x:xmpmeta>""".encode()
