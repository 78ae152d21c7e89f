"""Finds the captures in a folder, and each one's camera."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

from natsort import natsorted

from cropviewer.core import limits
from cropviewer.core.capture import CaptureFiles
from cropviewer.core.errors import InputError
from cropviewer.formats.captures.cameras import CAMERA_FILE, read_camera, read_patterns
from cropviewer.formats.captures.names import DEPTHS, PHOTOS, pair_files

RECORDING = ".bag"
SVO = ".svo", ".svo2"  # only the ZED SDK reads these
_ROS_CAMERA = re.compile(r"(?!.*(right|depth)).*camera_?info.*\.ya?ml", re.IGNORECASE)
_ZED_CALIBRATION = re.compile(r"SN\d+\.conf", re.IGNORECASE)


def find_captures(folder: Path, camera: Path | None = None) -> list[CaptureFiles]:
    """Every capture in the folder and below it. A name that repeats is led by its subfolder."""
    if folder.suffix.lower() == RECORDING and folder.is_file():
        return _recorded(folder, Path(folder.name))
    if folder.suffix.lower() in SVO and folder.is_file():
        raise _not_extracted(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Choose the folder that holds the captures.")
    files = _files_in(folder)
    cameras = _cameras(folder, files)
    described = camera or cameras.get(Path())
    found = [
        CaptureFiles(
            stem.name,
            color=folder / pair["color"] if "color" in pair else None,
            depth=folder / pair["depth"] if "depth" in pair else None,
            camera=camera or next((cameras[at] for at in stem.parents if at in cameras), None),
            stem=stem.as_posix(),
        )
        for stem, pair in pair_files(files, read_patterns(described) if described else None).items()
    ]
    for one in found if camera else ():
        _check_overridden(one, cameras.get(Path(one.stem).parent))
    for path in files:
        found += _recorded(folder / path, path) if path.suffix.lower() == RECORDING else []
    if not found and (svos := [path for path in files if path.suffix.lower() in SVO]):
        raise _not_extracted(folder / svos[0])
    if not found:
        if described:
            read_camera(described)  # its fault may be why its file names were not used
        raise InputError(
            f"{folder} holds no captures. Each needs NAME_color.png (or .jpg) and NAME_depth.png, "
            "or a camera file that gives their names."
        )
    if len(found) > limits.CAPTURES:
        raise InputError(f"{folder} holds over {limits.CAPTURES:,} captures. Open a subfolder.")
    uses = Counter(one.name for one in found)
    named = (one if uses[one.name] == 1 else replace(one, name=one.stem) for one in found)
    return natsorted(named, key=lambda one: one.stem)


def pictures_in(folder: Path) -> list[Path]:
    """Files that could be photos or depth, from the folder."""
    return [path for path in _files_in(folder) if path.suffix.lower() in (*PHOTOS, *DEPTHS)]


def _check_overridden(capture: CaptureFiles, own: Path | None) -> None:
    """A capture in a folder to itself, as a ZED's are saved, has its own tilt and depth unit."""
    if own and capture.camera and (own.parent.name, own.name) == (capture.name, CAMERA_FILE):
        saved, given = read_camera(own), read_camera(capture.camera)
        if (saved.gravity, saved.depth_unit_m) != (given.gravity, given.depth_unit_m):
            raise InputError(
                f"{capture.name} was saved with its own gravity or depth unit, which "
                f"{capture.camera.name} would replace. Leave out --camera."
            )


def _not_extracted(svo: Path) -> InputError:
    return InputError(
        f"{svo.name} is a ZED recording, not yet captures. Open that file in the window to pick "
        "frames, or save them with `cropviewer ears extract FILE --out FOLDER --every N`."
    )


def _files_in(folder: Path) -> list[Path]:
    if len(found := [*islice(folder.rglob("*"), limits.FOLDER_FILES + 1)]) > limits.FOLDER_FILES:
        raise InputError(
            f"{folder} holds over {limits.FOLDER_FILES:,} files. Choose the captures' own folder."
        )
    paths = (path.relative_to(folder) for path in sorted(found))
    return [path for path in paths if not any(part.startswith(".") for part in path.parts)]


def _cameras(folder: Path, files: list[Path]) -> dict[Path, Path | None]:
    """Each subfolder's camera file. A ZED's own is named only so that reading can refuse it.

    One that has several has none, and must not fall back on that of the folder above.
    """
    cameras: dict[Path, Path | None] = {}
    for kind in (_ZED_CALIBRATION, _ROS_CAMERA, re.compile(re.escape(CAMERA_FILE), re.IGNORECASE)):
        matches = defaultdict(list)
        for path in files:
            if kind.fullmatch(path.name):
                matches[path.parent].append(folder / path)
        cameras |= {at: paths[0] if len(paths) == 1 else None for at, paths in matches.items()}
    return cameras


def _recorded(path: Path, place: Path) -> list[CaptureFiles]:
    from cropviewer.formats.captures.realsense import moments_in

    try:
        moments = moments_in(path)
    except InputError:  # it gets a row, and reading it says what is wrong
        moments = {0: 0}
    captures = []
    for frame, moment in moments.items():
        name = path.stem if len(moments) == 1 else f"{path.stem}_{frame:06}"
        captures.append(
            CaptureFiles(name, path, path, path, place.with_name(name).as_posix(), moment)
        )
    return captures
