"""What a camera's file says: our intrinsics.json, or ROS's camera_info."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from cropviewer.core import limits
from cropviewer.core.capture import Intrinsics, Vector
from cropviewer.core.errors import InputError
from cropviewer.formats.captures.names import Patterns
from cropviewer.formats.files import whole_file
from cropviewer.formats.markup import parse_json, parse_yaml
from cropviewer.formats.sizes import check_file

CAMERA_FILE = "intrinsics.json"
_YAML = ".yaml", ".yml"
_RAW = "and sizes would be off by several percent. Give the rectified fx, fy, cx and cy instead."


class CameraFile(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    fx: Annotated[float, Field(gt=10)]
    fy: Annotated[float, Field(gt=10)]
    cx: float
    cy: float
    width: PositiveInt
    height: PositiveInt
    # None is ROS's rule: whole numbers are millimetres, and fractions are metres.
    depth_unit_m: Annotated[float, Field(gt=0, le=1)] | None
    gravity: Vector | None = None
    color_files: str | None = None
    depth_files: str | None = None

    @classmethod
    def checked(cls, fields: dict[str, Any], source: str) -> "CameraFile":
        try:
            camera = cls.model_validate(fields)
        except ValidationError as error:
            faults = "; ".join(f"{one['loc'][0]}: {one['msg'].lower()}" for one in error.errors())
            raise InputError(f"{source} cannot be used ({faults}).") from error
        if not (0 < camera.cx < camera.width and 0 < camera.cy < camera.height):
            raise InputError(f"{source} puts cx or cy outside the picture. Both are in pixels.")
        if camera.gravity is not None and not any(camera.gravity):
            raise InputError(f"{source} has a gravity of zero. Leave it out if it is not known.")
        return camera

    @property
    def intrinsics(self) -> Intrinsics:
        return Intrinsics(self.fx, self.fy, self.cx, self.cy, self.width, self.height)


def read_camera(path: Path) -> CameraFile:
    if not path.is_file():
        raise InputError(f"{path} is missing.")
    if path.suffix.lower() == ".conf":
        raise InputError(
            f"{path.name} is the raw lens's calibration, but a ZED's exports are rectified, {_RAW}"
        )
    if path.suffix.lower() not in _YAML:
        return CameraFile.checked(_own_fields(path), path.name)
    camera = CameraFile.checked(_ros_fields(path), path.name)
    _check_aligned(camera, path)
    return camera


def check_typed(camera: CameraFile, folder: Path) -> None:
    """Refuses the slips that typed figures invite, and that nothing would show up later."""
    if max(abs(camera.cx / camera.width - 0.5), abs(camera.cy / camera.height - 0.5)) > 0.1:
        raise InputError(
            f"cx and cy are far from the middle of these {camera.width} x {camera.height} photos. "
            f"Give this resolution's intrinsics or, for cropped photos, an {CAMERA_FILE}."
        )
    if not 2 / 3 < camera.fx / camera.fy < 3 / 2:
        raise InputError("fx and fy should be nearly equal. Check them.")
    for path in folder.glob("*.[cC][oO][nN][fF]"):
        with path.open("rb") as file:
            text = file.read(limits.CAMERA_FILE_MB * 1_000_000)
        raw = re.findall(rb"(?i)\b[fc]x\s*=\s*(\d+\.?\d*)", text)
        if all(any(abs(float(n) - typed) < 0.06 for n in raw) for typed in (camera.fx, camera.cx)):
            raise InputError(f"These are the raw lens's figures from {path.name}, {_RAW}")


def read_patterns(path: Path) -> Patterns | None:
    """The file names that a camera's file gives. A faulty one is reported for each capture."""
    try:
        camera = read_camera(path)
    except InputError:
        return None
    given = camera.color_files or camera.depth_files
    return Patterns(camera.color_files or "", camera.depth_files or "") if given else None


def write_camera(path: Path, camera: CameraFile) -> None:
    with whole_file(path) as draft:
        draft.write_text(camera.model_dump_json(indent=2, exclude_none=True), encoding="utf-8")


def _check_aligned(camera: CameraFile, path: Path) -> None:
    """A depth camera's own camera_info, saved beside the photo's, shows if depth was aligned."""
    same = {}
    for other in path.parent.glob("*[dD]epth*info*.y*ml"):
        with suppress(InputError):
            lens = _ros_fields(other)
            same[other.name] = abs(lens["fx"] - camera.fx) + abs(lens["cx"] - camera.cx) < 1
    if same and not any(same.values()):
        raise InputError(
            f"{min(same)} and {path.name} are different cameras, so the depth does not line up "
            "with the photos. Save the depth that is aligned to colour, with its camera_info."
        )


def _own_fields(path: Path) -> dict[str, Any]:
    check_file(path, limits.CAMERA_FILE_MB)
    try:
        fields = parse_json(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path.name} is not valid JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise InputError(f"{path.name} must hold fx, fy, cx, cy, width, height, depth_unit_m.")
    return {key.lower(): value for key, value in fields.items() if value is not None}


def _ros_fields(path: Path) -> dict[str, Any]:
    """As the message is printed, or as the calibration tool saves it."""
    check_file(path, limits.CAMERA_FILE_MB)
    try:
        fields = {key.lower(): value for key, value in parse_yaml(path.read_bytes()).items()}

        def numbers(short: str, long: str) -> Any:
            return np.array(fields[short] if short in fields else fields[long]["data"], float)

        (fx, _, cx), (_, fy, cy), _ = numbers("k", "camera_matrix").reshape(3, 3)
        distortion, projection = (
            numbers("d", "distortion_coefficients"),
            numbers("p", "projection_matrix"),
        )
        binning = max(int(fields.get(f"binning_{axis}") or 0) for axis in "xy")
        moved = projection.any() and not np.allclose(
            projection[[0, 5, 2, 6]], (fx, fy, cx, cy), 2e-3
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is not a ROS camera_info with k, d and p.") from error
    if moved or not np.abs(distortion).max(initial=0) <= 1e-3:
        raise InputError(
            f"{path.name} describes a raw lens. The pictures may or may not be rectified, {_RAW}"
        )
    if binning > 1:
        raise InputError(f"{path.name} is for binned pictures. Give their own fx, fy, cx and cy.")
    size = {side: fields.get(side, fields.get(f"image_{side}")) for side in ("width", "height")}
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "depth_unit_m": None, **size}
