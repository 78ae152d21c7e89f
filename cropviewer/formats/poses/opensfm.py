"""OpenSfM's reconstruction.json, and the shots.geojson of ODM, which is built on it."""

from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, TypeAdapter
from scipy.spatial.transform import Rotation

from cropviewer.core import limits
from cropviewer.core.errors import InputError
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame
from cropviewer.core.shots import Lens, Shot, Triple
from cropviewer.formats.poses.lenses import unsupported
from cropviewer.formats.poses.poses import (
    Poses,
    centers,
    from_topocentric,
    parsing,
    posed,
    rotations,
)
from cropviewer.formats.sizes import check_file

_PROJECTIONS = "perspective", "brown", "radial", "simple_radial"
_Content = TypeVar("_Content")


class _Camera(BaseModel):
    projection_type: str = "perspective"
    width: int
    height: int
    focal: float = 0
    focal_x: float = 0
    focal_y: float = 0
    c_x: float = 0
    c_y: float = 0
    k1: float = 0
    k2: float = 0
    k3: float = 0
    p1: float = 0
    p2: float = 0

    def lens(self) -> Lens:
        """Its lengths are shares of the longer side, from the picture's middle."""
        if self.projection_type not in _PROJECTIONS:
            raise unsupported(self.projection_type)
        side = max(self.width, self.height)
        fx, fy = (side * (focal or self.focal) for focal in (self.focal_x, self.focal_y))
        cx, cy = self.width / 2 + side * self.c_x, self.height / 2 + side * self.c_y
        bends = self.k1, self.k2, self.k3, self.p1, self.p2
        return Lens(self.width, self.height, fx, fy, cx, cy, *bends)


class _Shot(BaseModel):
    camera: str
    rotation: Triple
    translation: Triple
    filename: str = ""


class _Reference(BaseModel):
    longitude: float
    latitude: float
    altitude: float = 0


class _Reconstruction(BaseModel):
    cameras: dict[str, _Camera]
    shots: dict[str, _Shot]
    reference_lla: _Reference | None = None


class _Point(BaseModel):
    coordinates: tuple[float, ...]


class _Feature(BaseModel):
    properties: _Shot
    geometry: _Point


class _Features(BaseModel):
    features: list[_Feature]


def read_opensfm(path: Path) -> Poses:
    shots, kind = [], "OpenSfM's reconstruction"
    parts = _json(path, list[_Reconstruction], kind)
    with parsing(path, kind):
        largest = max(parts, key=lambda part: len(part.shots))
        for name, shot in largest.shots.items():
            turn, lens = _turn(shot), largest.cameras[shot.camera].lens()
            shots.append(Shot.of(name, lens, -turn.T @ shot.translation, turn))
    apart = sum(len(part.shots) for part in parts) - len(shots)
    notes = (f"{apart} photos of smaller, separate reconstructions were left out.",) * bool(apart)
    photos, at = _near(path, "images"), largest.reference_lla
    if not at or not (at.longitude or at.latitude):  # it had no GPS
        return Poses(tuple(shots), None, photos, notes)
    utm = LONGITUDE_LATITUDE.metric((at.longitude, at.latitude))
    [origin] = LONGITUDE_LATITUDE.convert(np.array([[at.longitude, at.latitude]]), utm)
    # OpenSfM's axes are true east and north. ODM puts the origin on whole metres of UTM, and then
    # turns the reconstruction onto that grid, keeping the first as reconstruction.topocentric.json.
    if np.abs(origin - origin.round()).max() < 1e-3 and "topocentric" not in path.name:
        places = centers(shots) + (*origin, at.altitude)
        return Poses(posed(shots, places, rotations(shots)), utm, photos, notes)
    return Poses(*from_topocentric(shots, (at.longitude, at.latitude, at.altitude)), photos, notes)


def read_odm(path: Path) -> Poses:
    if (beside := _near(path, "cameras.json")) is None:
        raise InputError(f"{path.name} has no lenses. Put the project's cameras.json beside it.")
    features = _json(path, _Features, "ODM's list of shots").features
    cameras = _json(beside, dict[str, _Camera], "ODM's list of cameras")
    cameras = {name.removeprefix("v2 "): camera for name, camera in cameras.items()}
    shots = []
    with parsing(path, f"ODM's list of shots for {beside.name}"):
        for shot in (feature.properties for feature in features):
            lens = cameras[shot.camera.removeprefix("v2 ")].lens()
            shots.append(Shot.of(shot.filename, lens, np.array(shot.translation), _turn(shot)))
        frame = _zone(features[0])
    return Poses(tuple(shots), frame, _near(path, "images"))


def _zone(feature: _Feature) -> Frame | None:
    """The UTM zone in which a shot's two positions agree. coords.txt names the same one."""
    longitude, latitude = feature.geometry.coordinates[:2]
    place = np.array([[longitude, latitude]])
    # A flight may cross into the next zone, or over the equator.
    for east, north in ((x, y) for x in (0, -0.5, 0.5) for y in (0, -0.5, 0.5)):
        utm = LONGITUDE_LATITUDE.metric((longitude + east, latitude + north))
        apart = LONGITUDE_LATITUDE.convert(place, utm) - feature.properties.translation[:2]
        if np.abs(apart).max() < 1:
            return utm
    return None


def _turn(shot: _Shot) -> Any:
    return Rotation.from_rotvec(shot.rotation).as_matrix()


def _near(path: Path, name: str) -> Path | None:
    """Beside the file or, as in ODM's project folder, one folder up."""
    return next((up / name for up in path.parents[:2] if (up / name).exists()), None)


def _json(path: Path, layout: type[_Content], kind: str) -> _Content:
    check_file(path, limits.POSES_MB)
    with parsing(path, kind):
        return TypeAdapter(layout).validate_json(path.read_text("utf-8-sig"))
