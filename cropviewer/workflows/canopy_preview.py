"""What the canopy designer shows of a field."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from cropviewer.core.meshes import Mesh, Organ
from cropviewer.simulate.maize.season import Season

_SHOWN_PLANTS = 36  # with no GPU, more would make turning the view slow
_PATCH_M = 2.2


@dataclass(frozen=True)
class Preview:
    lai: float  # of the whole field, as it would be exported or scanned
    height_m: float  # its plants' mean
    size_m: tuple[float, float]
    patch: Mesh  # a few rows of such plants


def preview_canopy(season: Season) -> Preview:
    stage = list(season.dates)[-1]
    canopy, (plot, *_) = season.grow(stage)
    maize = canopy.maize
    width = max(round(_PATCH_M / maize.row_m), 2) * maize.row_m
    length = float(np.clip(_SHOWN_PLANTS / maize.plants_per_m2 / width, 0.5, _PATCH_M))
    patch = replace(season, plots=1, plot_m=(width, length)).grow(stage)[0].mesh
    x, y, _ = np.abs(patch.vertices.T)
    near = (x < width / 2 + 0.3) & (y < length / 2 + 0.4)
    shown = ~np.isin(patch.organs, (Organ.SOIL, Organ.WEED)) | near[patch.triangles].all(axis=1)
    used, triangles = np.unique(patch.triangles[shown], return_inverse=True)
    patch = Mesh(patch.vertices[used], triangles.reshape(-1, 3), patch.organs[shown])
    return Preview(canopy.lai(plot), fmean(canopy.heights_m), canopy.size_m, patch)
