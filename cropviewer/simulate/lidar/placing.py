"""Where a scan of a scene is made from."""

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Bounds
from cropviewer.simulate.lidar.presets import Position
from cropviewer.simulate.lidar.scanners import Tripod
from cropviewer.simulate.maize.canopy import Canopy

_SOIL_AROUND_M = 2.0  # from which the ground under the crop is found
_PLACES = np.linspace(-0.6, 0.6, 13)


def flown_area(mesh: Mesh) -> Bounds:
    """Whatever stands on the soil, and some soil around it."""
    standing = np.zeros(len(mesh.vertices), bool)
    standing[mesh.triangles[mesh.organs != Organ.SOIL]] = True
    vertices = mesh.vertices[standing] if standing.any() else mesh.vertices
    return Bounds.around(vertices).grown(_SOIL_AROUND_M)


def with_soil(mesh: Mesh) -> Mesh:
    """On a level plane through its lowest point, which runs out past a tripod's reach."""
    land = Bounds.around(mesh.vertices).grown(Tripod.range_m)
    x, y = np.meshgrid([land.west, land.east], [land.south, land.north])
    plane = np.stack([x, y, np.full_like(x, mesh.vertices[:, 2].min())], axis=-1)
    return Mesh.joined([mesh, Mesh.of_sheets(plane[None], Organ.SOIL)])


def tripod_in(canopy: Canopy, wanted: Position | None) -> Position:
    """`wanted` has its z above the soil. With none, it is the roomiest place between the two
    middle rows."""
    if wanted and wanted[2] <= 0:
        raise InputError("A tripod's z is its height above the soil. Make it more than 0.")
    soil = canopy.soil
    between_m = (soil.first_row_m + soil.row_m / 2 + 1e-6) % soil.row_m
    places = np.array([wanted] if wanted else [(between_m, y, Tripod.position[2]) for y in _PLACES])
    places = places + np.outer(soil.level(places[:, 0], places[:, 1]), (0, 0, 1))
    leaves = canopy.mesh.blades.centers
    near = leaves[np.abs(leaves[:, :2]).max(axis=1) < 2]
    room_m = [np.linalg.norm(near - place, axis=1).min(initial=np.inf) for place in places]
    x, y, z = places[np.argmax(room_m)].round(3).tolist()
    return x, y, z
