"""Finds and reads captures: NAME_color.png or .jpg, NAME_depth.png, and intrinsics.json."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
from natsort import natsorted
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from cropviewer.core.arrays import Mask, Picture
from cropviewer.core.capture import Capture, CaptureFiles, DepthFrame, Intrinsics, Vector
from cropviewer.core.errors import InputError
from cropviewer.formats.files import whole_file

CAMERA_FILE = "intrinsics.json"
MOST_MEGAPIXELS = 50
_FILE_NAME = re.compile(r"(.+)_(?:(colou?r)\.(?:png|jpe?g)|depth\.png)", re.IGNORECASE)
_NO_DEPTH = (0, 65535)


class _CameraFile(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    fx: Annotated[float, Field(gt=10)]
    fy: Annotated[float, Field(gt=10)]
    cx: float
    cy: float
    width: PositiveInt
    height: PositiveInt
    depth_unit_m: Annotated[float, Field(gt=0, le=0.01)]
    gravity: Vector | None = None


def capture_name(text: str) -> str:
    """The capture that a user means, whether they typed its name or one of its files' names."""
    match = _FILE_NAME.fullmatch(text)
    return (match[1] if match else text).replace("\\", "/")


def find_captures(folder: Path, camera: Path | None = None) -> list[CaptureFiles]:
    """Every capture in the folder and below it. A name that repeats is led by its subfolder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Choose the folder that holds the captures.")
    found: dict[Path, dict[str, Path]] = defaultdict(dict)
    cameras = {}
    for path in sorted(folder.rglob("*")):
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        if path.name.lower() == CAMERA_FILE:
            cameras[path.parent] = path
        elif match := _FILE_NAME.fullmatch(path.name):
            found[path.parent / match[1]]["color" if match[2] else "depth"] = path
    if not found:
        raise InputError(
            f"{folder} holds no captures. Each needs NAME_color.png (or .jpg) and NAME_depth.png."
        )
    uses = Counter(stem.name for stem in found)
    return [
        CaptureFiles(
            name=stem.name if uses[stem.name] == 1 else stem.relative_to(folder).as_posix(),
            color=found[stem].get("color"),
            depth=found[stem].get("depth"),
            camera=camera or next((cameras[at] for at in stem.parents if at in cameras), None),
        )
        for stem in natsorted(found, key=str)
    ]


def read_capture(files: CaptureFiles) -> Capture:
    return Capture(files.name, read_color(files), read_frame(files))


def read_color(files: CaptureFiles) -> Picture:
    with _open(_color_path(files)) as image:
        return np.array(image.convert("RGB"))


def read_frame(files: CaptureFiles) -> DepthFrame:
    if files.depth is None:
        raise InputError(f"{files.name} has no depth. Put {files.name}_depth.png beside its photo.")
    if files.camera is None:
        raise InputError(
            f"{files.name} has no {CAMERA_FILE} in its folder. Add one with the camera's "
            "fx, fy, cx, cy, width, height and depth_unit_m."
        )
    camera = _read_camera(files.camera)
    with _open(_color_path(files)) as color:
        color_size = color.size
    with _open(files.depth) as image:
        if not image.mode.startswith("I"):
            raise InputError(
                f"{files.depth.name} is an 8-bit or coloured picture of depth, not distances. "
                "Export it again as 16-bit depth."
            )
        if image.size != color_size:
            raise InputError(
                f"{files.name}: the photo is {_size(color_size)} but the depth is "
                f"{_size(image.size)}. Export depth aligned to colour."
            )
        if image.size != (camera.width, camera.height):
            raise InputError(
                f"{files.name} is {_size(image.size)} but {files.camera.name} is for "
                f"{_size((camera.width, camera.height))}. Use the intrinsics of this resolution."
            )
        counts = np.asarray(image)
    depth = counts.astype(np.float32) * np.float32(camera.depth_unit_m)
    depth[(counts == _NO_DEPTH[0]) | (counts == _NO_DEPTH[1])] = np.nan
    intrinsics = Intrinsics(**camera.model_dump(exclude={"depth_unit_m", "gravity"}))
    return DepthFrame(depth, intrinsics, camera.gravity)


def read_masks(path: Path, shape: tuple[int, ...]) -> Iterator[tuple[int, Mask]]:
    """Each ear's number and mask, from a picture in which 0 is background."""
    with _open(path) as image:
        if image.size != shape[::-1]:
            raise InputError(
                f"The mask {path.name} is {_size(image.size)} but its capture is "
                f"{_size(shape[::-1])}. Save it at the capture's size."
            )
        labels = np.asarray(image.convert("RGB") if len(image.getbands()) > 1 else image)
    if labels.ndim == 3:
        grey = (labels == labels[..., :1]).all()
        labels = labels[..., 0] if grey else labels @ np.array([65536, 256, 1])
    for value in np.unique(labels[labels != 0]):
        yield int(value), labels == value


def write_capture(folder: Path, capture: Capture) -> None:
    """The capture, with depth in millimetres, and the folder's intrinsics."""
    frame = capture.frame
    millimetres = np.rint(np.nan_to_num(frame.depth_m) * 1000).clip(0, 65535).astype(np.uint16)
    for kind, pixels in (("color", capture.color), ("depth", millimetres)):
        with whole_file(folder / f"{capture.name}_{kind}.png") as draft:
            Image.fromarray(pixels).save(draft, compress_level=3)
    camera = _CameraFile(**asdict(frame.intrinsics), depth_unit_m=0.001, gravity=frame.gravity)
    with whole_file(folder / CAMERA_FILE) as draft:
        draft.write_text(camera.model_dump_json(indent=2, exclude_none=True), encoding="utf-8")


def _color_path(files: CaptureFiles) -> Path:
    if files.color is None:
        raise InputError(f"{files.name} has no photo. Put {files.name}_color.png beside its depth.")
    return files.color


def _read_camera(path: Path) -> _CameraFile:
    try:
        fields = json.loads(path.read_bytes())
        if not isinstance(fields, dict):
            raise InputError(f"{path.name} must hold fx, fy, cx, cy, width, height, depth_unit_m.")
        camera = _CameraFile.model_validate({key.lower(): value for key, value in fields.items()})
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing.") from error
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg'].lower()}" for fault in error.errors())
        raise InputError(f"{path.name} cannot be used ({faults}).") from error
    except ValueError as error:
        raise InputError(f"{path.name} is not valid JSON: {error}.") from error
    if not (0 < camera.cx < camera.width and 0 < camera.cy < camera.height):
        raise InputError(f"{path.name} puts cx or cy outside the picture. Both are in pixels.")
    if camera.gravity is not None and not any(camera.gravity):
        raise InputError(f"{path.name} has a gravity of zero. Leave it out if it is not known.")
    return camera


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    too_large = InputError(f"{path.name} is over {MOST_MEGAPIXELS} megapixels. Reduce it first.")
    try:
        with Image.open(path) as image:
            if image.width * image.height > MOST_MEGAPIXELS * 1e6:
                raise too_large
            yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing. If it was moved, open its new folder.") from error
    except (OSError, SyntaxError) as error:
        raise InputError(f"{path.name} cannot be read as a picture. Copy it again.") from error


def _size(size: tuple[int, ...]) -> str:
    return f"{size[0]} x {size[1]}"
