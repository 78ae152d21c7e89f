"""A camera's calibration: OpenCV's, ROS's, Metashape's, or our own."""

import re
from dataclasses import astuple
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from cropviewer.core import limits
from cropviewer.core.errors import InputError
from cropviewer.core.shots import Lens
from cropviewer.formats.markup import parse_xml, parse_yaml
from cropviewer.formats.poses import CAMERAS, NoCamerasError, read_poses
from cropviewer.formats.poses.metashape import sensor_lens
from cropviewer.formats.sizes import check_file
from cropviewer.formats.tables import plain_name

CALIBRATION_SUFFIXES = (".json", ".yaml", ".yml", ".xml", ".csv")
_MATRIX = "cameramatrix", "k", "mtx", "intrinsicmatrix"
_DISTORTION = (
    "distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "distcoefs",
    "distortion", "dist", "d",
)  # fmt: skip
_BENDS = "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"  # in OpenCV's order
_FORMS = "It must hold width, height, fx, fy, cx and cy, or OpenCV's camera_matrix and image size."


def read_calibration(path: Path) -> Lens:
    """Also from the cameras.csv of an earlier build, which makes one good flight a calibration."""
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        lens = _from_fields(path)
    elif path.suffix.lower() == ".xml":
        lens = _from_xml(path)
    else:
        lens = _of_flight(path)
    check_calibration(lens, path.name)
    return lens


def check_calibration(lens: Lens, source: str) -> None:
    longer = max(lens.width, lens.height)
    if not all(abs(number) < 1e9 for number in astuple(lens)) or min(lens.width, lens.height) < 1:
        raise InputError(f"{source} has a value that is not a usable number. {_FORMS}")
    if not (0.2 < lens.fx / longer < 10 and 0.9 < lens.fy / lens.fx < 1.1):
        raise InputError(f"{source} has fx {lens.fx:g} and fy {lens.fy:g}. Give both in pixels.")
    if max(abs(lens.cx - lens.width / 2), abs(lens.cy - lens.height / 2)) > 0.1 * longer:
        raise InputError(
            f"{source} puts cx or cy far from the picture's middle. Give both in pixels from its "
            "top left corner."
        )


def _of_flight(path: Path) -> Lens:
    try:
        return read_poses(path).shots[0].lens
    except NoCamerasError as error:
        raise _not_a_calibration(path) from error


def _not_a_calibration(path: Path) -> InputError:
    return InputError(
        f"{path.name} is not a calibration, which gives a camera's focal length and distortion. "
        f"Choose one saved by OpenCV, ROS or Metashape, or the {CAMERAS} of an earlier build."
    )


def _from_xml(path: Path) -> Lens:
    """What OpenCV, or Metashape's Camera Calibration window, saves."""
    check_file(path, limits.CAMERA_FILE_MB)
    try:
        calibration, sensor = parse_xml(path.read_bytes()), Element("sensor")
        if calibration.tag == "opencv_storage":
            return _lens({plain_name(part.tag): _stored(part) for part in calibration}, path)
        if calibration.tag == "document":
            return _of_flight(path)
        if calibration.tag != "calibration":
            raise _not_a_calibration(path)
        size = {side: calibration.findtext(side, "") for side in ("width", "height")}
        SubElement(calibration, "resolution", size)
        sensor.set("type", calibration.findtext("projection", "frame"))
        sensor.append(calibration)
        return sensor_lens(sensor)[0]
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(
            f"{path.name} cannot be read as a calibration. Save it again from OpenCV, or from "
            "Metashape's Tools, Camera Calibration."
        ) from error


def _stored(part: Element) -> str | list[str]:
    words = part.findtext("data", part.text or "").split()
    return words[0] if len(words) == 1 else words


def _from_fields(path: Path) -> Lens:
    check_file(path, limits.CAMERA_FILE_MB)
    # JSON is YAML, but for its tabs. OpenCV's first line is not.
    text = re.sub(rb"%YAML:.*", b"", path.read_bytes()).replace(b"\t", b" ")
    try:
        return _lens({plain_name(key): value for key, value in parse_yaml(text).items()}, path)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path.name} cannot be read as a calibration. {_FORMS}") from error


def _lens(given: dict[str, Any], path: Path) -> Lens:
    def numbers(names: tuple[str, ...]) -> list[float]:
        value: Any = next((given[name] for name in names if name in given), [])
        return np.array(value["data"] if isinstance(value, dict) else value, float).ravel().tolist()

    if matrix := numbers(_MATRIX):
        fx, _, cx, _, fy, cy, *_ = matrix
        cx, cy = cx + 0.5, cy + 0.5  # OpenCV has the middle of the first pixel at 0
    else:
        fx, fy, cx, cy = (float(given[name]) for name in ("fx", "fy", "cx", "cy"))
    named = [float(given.get(name, 0)) for name in _BENDS]
    k1, k2, p1, p2, k3, *more = named if any(named) else (*numbers(_DISTORTION), *[0.0] * 5)
    fisheye = given.get("fisheyemodel", "0") != "0" or given.get("distortionmodel") == "equidistant"
    if fisheye or any(more):
        raise InputError(
            f"{path.name} has a fisheye, rational or thin-prism lens. Calibrate again with k1 to "
            "k3, p1 and p2."
        )
    return Lens(*_size(given), fx, fy, cx, cy, k1, k2, k3, p1, p2)


def _size(given: dict[str, Any]) -> tuple[int, int]:
    sides = (given.get(side) or given[f"image{side}"] for side in ("width", "height"))
    width, height = given.get("imagesize") or sides
    return round(float(width)), round(float(height))
