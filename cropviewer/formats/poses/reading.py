"""Finds the cameras in what a user picked, and places them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from cropviewer.core import limits
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame, Site, parse_crs
from cropviewer.core.shots import Flight, Shot
from cropviewer.formats.poses.colmap import read_colmap
from cropviewer.formats.poses.metashape import read_metashape
from cropviewer.formats.poses.opensfm import read_odm, read_opensfm
from cropviewer.formats.poses.pix4d import ENDING, read_pix4d
from cropviewer.formats.poses.poses import (
    Georeference,
    NoCamerasError,
    Poses,
    centers,
    from_geocentric,
    posed,
    reframed,
    rotations,
)
from cropviewer.formats.poses.table import CAMERAS, read_cameras

# Each program's main file, its reader, and the subfolders of a project that may hold it.
_FILES: dict[str, tuple[Callable[[Path], Poses], str]] = {
    CAMERAS: (read_cameras, "."),
    "shots.geojson": (read_odm, ". odm_report"),
    "reconstruction.json": (read_opensfm, ". opensfm"),
    f"*{ENDING}": (read_pix4d, ". params 1_initial/params"),
    "images.bin": (read_colmap, ". sparse/0 sparse 0 *"),
    "images.txt": (read_colmap, ". sparse/0 sparse 0 *"),
    "*.psx": (read_metashape, "."),
    "chunk.zip": (read_metashape, "."),
    "*.xml": (read_metashape, "."),
}
_BY_SUFFIX = {".csv": read_cameras, ".geojson": read_odm, ".json": read_opensfm}
# Files that a user may pick in place of the main one, which is near them.
_COMPANIONS = {
    "shots.geojson": ("cameras.json", "coords.txt"),
    f"*{ENDING}": ("*offset.xyz", "*pmatrix.txt", "*_camera_parameters.*", "*wkt.prj"),
    "images.bin": ("cameras.bin", "points3d.bin", "frames.bin", "rigs.bin"),
    "images.txt": ("cameras.txt", "points3d.txt", "frames.txt", "rigs.txt"),
}
_ABSURD = 1e12
_AS_STATED = Georeference()


def read_flight(
    path: Path, said: Georeference = _AS_STATED, site: Site | None = None, vertical_m: float = 1.0
) -> Flight:
    """The cameras of any program, in metres. `site` and `vertical_m` are their survey's."""
    return place(read_poses(path), said, site, vertical_m)


def read_poses(path: Path) -> Poses:
    """From one of a program's files, or from its folder."""
    file, read = _find(path.absolute())
    poses = read(file)
    if not poses.shots:
        raise InputError(f"{file.name} has no aligned cameras. Align the photos, and save again.")
    if len(poses.shots) > limits.CAMERAS:
        raise InputError(f"{file.name} has over {limits.CAMERAS:,} cameras. Keep the trial's.")
    for shot in poses.shots:
        if not _is_sound(shot):
            raise InputError(
                f"{file.name} has an impossible lens or rotation for {shot.photo}. Save it again."
            )
    shots = [replace(shot, photo=shot.photo.replace("\\", "/")) for shot in poses.shots]
    uses = Counter(shot.photo for shot in shots)
    single = tuple(shot for shot in shots if uses[shot.photo] == 1)
    if len(single) == len(shots):
        return replace(poses, shots=single)
    twins = (
        f"{len(shots) - len(single)} cameras of {file.name} share their names, such as "
        f"{uses.most_common(1)[0][0]}, so their photos cannot be told apart."
    )
    if 2 * len(single) < len(shots):
        raise InputError(f"{twins} Choose Metashape's .psx, or put the folders in the names.")
    return replace(poses, shots=single, notes=(*poses.notes, f"{twins} They were left out."))


def is_cameras(path: Path) -> bool:
    """By its name alone. GIS programs leave XML of their own beside rasters and shapefiles."""
    name = Path(path.name.casefold())
    is_named = any(map(name.match, [*_FILES, f"*{CAMERAS}"]))
    return is_named and path.is_file() and not name.match("*.???.xml")


def place(poses: Poses, said: Georeference, site: Site | None, vertical_m: float) -> Flight:
    """Cameras that name no coordinate system are in the user's or, failing that, the survey's."""
    shots, frame = poses.shots, poses.frame
    if any(said.offset) and frame and frame.in_degrees:
        raise InputError("These cameras have their place on Earth. Leave out the offset.")
    shots = posed(shots, centers(shots) + said.offset, rotations(shots))
    crs = f"EPSG:{said.crs}" if said.crs.isdecimal() else said.crs
    if crs and not (frame and frame.in_degrees):
        if parse_crs(crs).is_geocentric:
            shots, frame = from_geocentric(shots, parse_crs(crs))
        elif (frame := Frame.of(crs)).in_degrees:
            raise InputError(f"Cameras cannot be in degrees, as {frame.name} is. Give a map grid.")
    if frame is None:
        own = site or Site()
        frame = own.metric if own.native.in_degrees else own.native
    else:
        vertical_m = frame.unit_m
    into = site.metric if site else frame.metric(shots[0].center[:2])
    shots = reframed(shots, frame, into)
    places = centers(shots) * (1, 1, vertical_m) + (0, 0, said.raise_m)
    return Flight(posed(shots, places, rotations(shots)), into, poses.notes)


def _find(path: Path) -> tuple[Path, Callable[[Path], Poses]]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check its name.")
    wanted, folders = list(_FILES), [path]
    if not path.is_dir():
        name = Path(path.name.casefold())
        for pattern, (read, _) in _FILES.items():
            if name.match(pattern):
                return path, read
        wanted = [main for main, others in _COMPANIONS.items() if any(map(name.match, others))]
        if not wanted and name.suffix in _BY_SUFFIX:
            return path, _BY_SUFFIX[name.suffix]
        folders = [path.parent, *([path.parent.parent] if name.match("coords.txt") else [])]
    for pattern in wanted:
        read, subfolders = _FILES[pattern]
        for folder, within in ((f, sub) for f in folders for sub in subfolders.split()):
            found = sorted(folder.glob(f"{within}/{pattern}"))
            if len(found) > 1:
                raise InputError(f"{folder} has {len(found)} files like {pattern}. Choose one.")
            if found:
                return found[0], read
    raise NoCamerasError(
        f"No cameras were found in {path.name}. Choose cameras.csv, COLMAP's sparse model, ODM's "
        f"shots.geojson, OpenSfM's reconstruction.json, Metashape's .psx or XML, or Pix4D's "
        f"{ENDING}."
    )


def _is_sound(shot: Shot) -> bool:
    lens, turn = astuple(shot.lens), np.array(shot.rotation)
    numbers = *lens, *shot.center, *turn.flat
    if not all(abs(number) < _ABSURD for number in numbers) or min(lens[:4]) <= 0:
        return False
    return bool(np.abs(turn @ turn.T - np.eye(3)).max() < 1e-3 and np.linalg.det(turn) > 0)
