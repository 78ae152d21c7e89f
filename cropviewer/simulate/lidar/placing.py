"""Where a scan of a scene is made from."""

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Bounds, Plot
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
    places = _on_soil(canopy, places)
    leaves = canopy.mesh.blades.centers
    near = leaves[np.abs(leaves[:, :2]).max(axis=1) < 2]
    room_m = [np.linalg.norm(near - place, axis=1).min(initial=np.inf) for place in places]
    x, y, z = places[np.argmax(room_m)].round(3).tolist()
    return x, y, z


def random_tripod_by(
    canopy: Canopy, plot: Plot, height_m: float, beyond_m: float, rng: Generator
) -> Position:
    """Of a few places about the plot's middle, the one with the most room.

    It is drawn for thousands of training scenes, so room is judged roughly, from some leaves.
    """
    reach = np.array([plot.length_m, plot.width_m]) / 4 + beyond_m
    places = plot.to_world(rng.uniform(-reach, reach, (3, 2)) + (plot.length_m / 2, 0))
    places = _on_soil(canopy, np.insert(places, 2, height_m, axis=1))
    leaves = canopy.mesh.blades.centers[::5]
    x, y, z = max(places, key=lambda place: np.abs(leaves - place).max(axis=1).min()).tolist()
    return x, y, z


def _on_soil(canopy: Canopy, places: Floats) -> Floats:
    """Places (n, 3), whose z is a height above the soil, with their elevations instead."""
    return places + np.outer(canopy.soil.level(places[:, 0], places[:, 1]), (0, 0, 1))
