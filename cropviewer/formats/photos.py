"""Finds a flight's photos, and reads their pixels as stored: never turned by their EXIF."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from natsort import natsorted
from PIL import Image

from cropviewer.core import limits
from cropviewer.core.arrays import Picture
from cropviewer.core.errors import InputError
from cropviewer.formats.pictures import open_picture

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff")
OUTPUT_MARK = ".cropviewer-output"  # a folder that holds this file has no photos of the flight
_RAW_SUFFIXES = (".dng", ".arw", ".cr2", ".cr3", ".nef", ".heic")
_SYSTEM_FOLDERS = "__MACOSX", "@eaDir", "$RECYCLE.BIN"


def find_photos(folder: Path) -> list[str]:
    """Paths within `folder`, with / between folders, in natural order. There is at least one."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the photos.")
    names, raw = [], False
    for path in _files(folder):
        raw = raw or path.suffix.lower() in _RAW_SUFFIXES
        if path.suffix.lower() in PHOTO_SUFFIXES:
            names.append(name := path.relative_to(folder).as_posix())
            if (shown := name.encode(errors="replace").decode()) != name:
                raise InputError(f"{shown} has a name that is not valid text. Rename it.")
        if len(names) > limits.PHOTOS:
            raise InputError(
                f"{folder} holds over {limits.PHOTOS:,} photos. Name the folder of one flight."
            )
    if not names:
        advice = "Convert its raw photos to JPEG" if raw else "Name the folder of a flight's photos"
        raise InputError(f"{folder} holds no JPEG, PNG or TIFF photo. {advice}.")
    return natsorted(names)


def mark_as_output(folder: Path) -> None:
    """So that pictures written there are not taken for photos, if it lies among them."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / OUTPUT_MARK).touch()


def read_photo(path: Path, longest_px: int | None = None) -> Picture:
    """The photo, reduced to `fitted_size` if `longest_px` is given. It is never enlarged."""
    with open_photo(path) as image:
        size = fitted_size(image.size, longest_px)
        # A JPEG decodes fast at a half or a quarter of its size, with a last pixel that is partial.
        _, whole = image.draft("RGB", size) or (None, None)
        if image.mode.startswith("I;16"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return np.array(image.convert("RGB").resize(size, Image.Resampling.LANCZOS, whole))


def fitted_size(size: tuple[int, int], longest_px: int | None) -> tuple[int, int]:
    scale = min(1, (longest_px or max(size)) / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def open_photo(path: Path) -> AbstractContextManager[Image.Image]:
    return open_picture(path, limits.PHOTO_MEGAPIXELS)


def _files(folder: Path) -> Iterator[Path]:
    for root, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and name not in _SYSTEM_FOLDERS
            and not Path(root, name, OUTPUT_MARK).exists()
        ]
        yield from (Path(root, name) for name in files if not name.startswith("."))
