"""A plot as a mesh, from a signed-distance field or from its cloud, and how far apart two are."""

from dataclasses import dataclass

import numpy as np
import open3d
import torch
from skimage.measure import marching_cubes

from cropviewer.core.arrays import Floats, Ints
from cropviewer.learning.nets.neus import SignedDistanceField
from cropviewer.photos.meshing import mesh_from_cloud
from cropviewer.photos.views.model import ViewModel
from cropviewer.photos.views.stage import Stage
from cropviewer.plots.survey import Survey

_GREY = 170  # for a cloud that has no colours


@dataclass(frozen=True)
class Surface:
    vertices: Floats  # in the world
    triangles: Ints
    colors: Ints  # of the vertices, from 0 to 255


def surfaces_of(model: ViewModel, survey: Survey) -> dict[str, Surface]:
    """The cloud's, and the field's if it has one."""
    stage = model.settings.stage
    points, colors = stage.points(survey, 0)
    found = {"cloud": Surface(*mesh_from_cloud(points, colors if colors.any() else colors + _GREY))}
    if isinstance(model.network, SignedDistanceField):
        found["neus"] = _field_surface(model.network, stage)
    return found


@torch.no_grad()
def _field_surface(field: SignedDistanceField, stage: Stage) -> Surface:
    distances = field.distances().cpu().numpy()
    places, triangles, _, _ = marching_cubes(distances, 0)  # type: ignore[no-untyped-call]
    used, triangles = np.unique(
        triangles[stage.on_plot(places)[triangles].all(axis=1)], return_inverse=True
    )
    colors, _ = field.colors(torch.from_numpy(places[None, used]).to(field.size))
    levels = (255 * colors[0].clamp(0, 1)).round().byte().cpu().numpy()
    return Surface(stage.to_world(places[used]), triangles.reshape(-1, 3), levels)


def distances_m(points: Floats, surface: Surface) -> Floats:
    """From each point to the nearest place on the surface."""
    middle, scene = surface.vertices.mean(axis=0), open3d.t.geometry.RaycastingScene()
    corners, asked = ((each - middle).astype(np.float32) for each in (surface.vertices, points))
    tensor = open3d.core.Tensor.from_numpy
    scene.add_triangles(tensor(corners), tensor(surface.triangles.astype(np.uint32)))
    found: Floats = scene.compute_distance(tensor(asked)).numpy()
    return found


def gaps_m(one: Surface, other: Surface) -> dict[str, float]:
    """From the vertices of each to the other. It is the larger of the two ways that counts."""
    ways = distances_m(one.vertices, other), distances_m(other.vertices, one)
    half, most = np.max([np.percentile(way, (50, 90)) for way in ways], axis=0).tolist()
    return {"mesh_gap_median_m": round(half, 4), "mesh_gap_90_m": round(most, 4)}
