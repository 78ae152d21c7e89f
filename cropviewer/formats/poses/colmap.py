"""COLMAP's sparse models, as text or binary. Its pixels have the same origin as ours."""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy.spatial.transform import Rotation

from cropviewer.core import limits
from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.errors import InputError
from cropviewer.core.shots import Lens, Shot
from cropviewer.formats.poses.lenses import nearest_lens, unsupported
from cropviewer.formats.poses.poses import Poses, parsing
from cropviewer.formats.sizes import check_file, lines_of

_PARAMETERS = {
    "SIMPLE_PINHOLE": "f cx cy",
    "PINHOLE": "fx fy cx cy",
    "SIMPLE_RADIAL": "f cx cy k1",
    "RADIAL": "f cx cy k1 k2",
    "OPENCV": "fx fy cx cy k1 k2 p1 p2",
    "FULL_OPENCV": "fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6",
}
_MODELS = dict(zip((0, 1, 2, 3, 4, 6), _PARAMETERS, strict=True))  # by their binary codes
_FEATURE_BYTES = 24
_LONGEST_NAME = 4096

_Camera = tuple[int, str, int, int, Sequence[float]]  # ID, model, width, height, parameters
_Image = tuple[Sequence[float], int, str]  # quaternion and translation, camera's ID, name


def read_colmap(images: Path) -> Poses:
    cameras, binary = images.with_stem("cameras"), images.suffix == ".bin"
    check_file(cameras, limits.POSES_MB)
    check_file(images, limits.COLMAP_IMAGES_MB)
    with parsing(cameras, "COLMAP's list of cameras"):
        listed = _binary_cameras(cameras) if binary else _text_cameras(cameras)
        lenses = {camera[0]: _lens(*camera[1:]) for camera in listed}
    shots = []
    with parsing(images, f"COLMAP's list of images for {cameras.name}"):
        posed = _binary_images(images) if binary else _text_images(images)
        for pose, camera, name in islice(posed, limits.CAMERAS + 1):
            turn = Rotation.from_quat(pose[:4], scalar_first=True).as_matrix()
            shots.append(Shot.of(name, lenses[camera][0], -turn.T @ pose[4:], turn))
    photos = next((up / "images" for up in images.parents[:3] if (up / "images").is_dir()), None)
    notes = sorted({note for _, note in lenses.values() if note})[-1:]
    return Poses(tuple(shots), None, photos, tuple(notes))


def write_colmap(folder: Path, shots: Sequence[Shot], points: Floats, colors: Picture) -> None:
    """A text model. The photos' names must have no spaces. The points have no tracks."""
    numbers = {lens: n for n, lens in enumerate(dict.fromkeys(s.lens for s in shots), start=1)}
    cameras = [_line(number, *_described(lens)) for lens, number in numbers.items()]
    images = []
    for number, shot in enumerate(shots, start=1):
        turn = Rotation.from_matrix(shot.rotation).as_quat(scalar_first=True)
        step = shot.to_camera(np.zeros(3))
        images.append(_line(number, *turn, *step, numbers[shot.lens], shot.photo) + "\n")
    seen = zip(points.round(4).tolist(), colors.tolist(), strict=True)
    cloud = [_line(n, *place, *color, 0) for n, (place, color) in enumerate(seen, start=1)]
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in (("cameras", cameras), ("images", images), ("points3D", cloud)):
        (folder / f"{name}.txt").write_text("".join(lines), "utf-8", newline="\n")


def _line(*words: object) -> str:
    return " ".join(map(str, words)) + "\n"


def _described(lens: Lens) -> list[object]:
    bent = lens.k1 or lens.k2 or lens.p1 or lens.p2
    model = "FULL_OPENCV" if lens.k3 else "OPENCV" if bent else "PINHOLE"
    values = (getattr(lens, name, 0) for name in _PARAMETERS[model].split())
    return [model, lens.width, lens.height, *values]


def _lens(model: str, width: int, height: int, parameters: Sequence[float]) -> tuple[Lens, str]:
    if model not in _PARAMETERS:
        raise unsupported(model)
    values = dict(zip(_PARAMETERS[model].split(), parameters, strict=True))
    if "f" in values:
        values["fx"] = values["fy"] = values.pop("f")
    under = [values.pop(name, 0.0) for name in ("k6", "k5", "k4")]
    lens = Lens(width, height, **values)
    if not any(under):
        return lens, ""

    def pixels(flat: Floats) -> Floats:
        r2 = (flat**2).sum(axis=-1, keepdims=True)
        gain = np.polyval([lens.k3, lens.k2, lens.k1, 1], r2) / np.polyval([*under, 1], r2)
        tangential = replace(lens, k1=0, k2=0, k3=0).pixels(np.insert(flat, 2, 1, axis=-1))
        found: Floats = tangential + flat * (gain - 1) * (lens.fx, lens.fy)
        return found

    return nearest_lens(lens, pixels, "k4 to k6")


def _text_cameras(path: Path) -> Iterator[_Camera]:
    for line in path.read_text("utf-8-sig").splitlines():
        if words := line.partition("#")[0].split():
            yield int(words[0]), words[1], int(words[2]), int(words[3]), [*map(float, words[4:])]


def _text_images(path: Path) -> Iterator[_Image]:
    lacking = 0
    with path.open(encoding="utf-8-sig") as file:
        for line in (lines := lines_of(path, file)):
            if counted := re.match(r"# Number of images: (\d+)", line):
                lacking = int(counted[1])
            elif (words := line.strip().split(maxsplit=9)) and not words[0].startswith("#"):
                yield [*map(float, words[1:8])], int(words[8]), words[9]
                lacking -= 1
                if len(next(lines, "").split()) % 3:  # its features, which may be none
                    raise ValueError("an image has no line of features")
    if lacking > 0:
        raise InputError(
            f"{path.name} lacks {lacking:,} of the images that it counts. Copy it again or, if "
            "they were taken out on purpose, delete its line with the number of images."
        )


def _binary_cameras(path: Path) -> Iterator[_Camera]:
    with path.open("rb") as file:
        for _ in range(*_unpack(file, "<Q")):
            number, code, width, height = _unpack(file, "<IiQQ")
            if code not in _MODELS:
                raise unsupported("fisheye or other special")
            count = len(_PARAMETERS[_MODELS[code]].split())
            yield number, _MODELS[code], width, height, _unpack(file, f"<{count}d")


def _binary_images(path: Path) -> Iterator[_Image]:
    size = path.stat().st_size
    with path.open("rb") as file:
        for _ in range(*_unpack(file, "<Q")):
            _, *pose, camera = _unpack(file, "<I7dI")
            name = bytes(takewhile(bool, (_unpack(file, "B")[0] for _ in range(_LONGEST_NAME))))
            skipped = _unpack(file, "<Q")[0] * _FEATURE_BYTES
            if file.tell() + skipped > size:
                raise ValueError("it is cut short")
            file.seek(skipped, 1)
            yield pose, camera, name.decode()
        if file.read(1):
            raise ValueError("it holds more images than it counts")


def _unpack(file: IO[bytes], layout: str) -> tuple[Any, ...]:
    try:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))
    except struct.error as error:
        raise ValueError("it is cut short") from error
