"""Lays photos on the survey's surface, to even out their light and to give first colours."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from cropviewer.core.arrays import Floats
from cropviewer.photos.views.album import Album, View, pixels_of
from cropviewer.photos.views.stage import Skin, Stage

_SPOTS = 48, 48
_BLACK = 0.02  # is added before a logarithm
_SMOOTH, _ROUGH_TRUST = 2, 0.01  # voxels of relief, and the weight of a spot that has more
_DOUBT = 1e-4  # keeps a falloff small where the photos say little of it


def evened(album: Album, stage: Stage, skin: Skin) -> Album:
    """With the lens's darkening towards its corners taken out of every photo, and the training
    photos at one exposure. Both are found from how those photos differ at the same spots."""
    views, points = album.training, surface(stage, skin.heights, _SPOTS).reshape(1, -1, 3)
    colors, shown = (np.vstack(each) for each in zip(*(v.see(points) for v in views), strict=True))
    radii = np.vstack([_radii(view, np.nan_to_num(view.shot.pixels(points))) for view in views])
    photos = np.broadcast_to(np.eye(len(views))[:, None], (*shown.shape, len(views)))
    terms = np.dstack([np.log(colors + _BLACK), radii, photos])
    weights = (shown * _trust(views, stage.from_world(points), skin))[..., None]
    means = (terms * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-9)
    logs, causes = np.split(((terms - means) * np.sqrt(weights))[shown], [3], axis=1)
    ridge = _DOUBT * len(logs) * np.eye(causes.shape[1])
    falloff, gains = np.split(np.linalg.solve(causes.T @ causes + ridge, causes.T @ logs), [2])

    def even(view: View, gain: Floats | float = 0) -> View:
        light = np.exp(_radii(view, pixels_of(view.shot.lens)) @ falloff + gain)
        return replace(view, colors=(view.colors / light).clip(0, 1).astype(np.float32))

    stopping, held_out = (
        [even(view) for view in some] for some in (album.stopping, album.held_out)
    )
    return Album(list(map(even, views, gains)), stopping, held_out)


def draped(views: list[View], stage: Stage, skin: Skin, shape: tuple[int, int]) -> Floats:
    """The mean of the photos over the stage: (along, across, 3)."""
    points = surface(stage, skin.heights, shape)
    total, count = np.zeros((*shape, 3)), np.zeros(shape)
    for view in views:
        colors, shown = view.see(points)
        total, count = total + colors * shown[..., None], count + shown
    usual = total.sum(axis=(0, 1)) / count.sum()
    return np.where(count[..., None] > 0, total / np.maximum(count, 1)[..., None], usual)


def surface(stage: Stage, heights: Floats, shape: tuple[int, int]) -> Floats:
    """A grid of points in the world, at those heights over the stage."""
    steps = (np.linspace(0, size - 1, n) for size, n in zip(stage.shape[:2], shape, strict=True))
    places = np.meshgrid(*steps, indexing="ij")
    z = ndimage.map_coordinates(heights, places, order=1, mode="nearest")
    return stage.to_world(np.dstack([*places, z]))


def _trust(views: list[View], spots: Floats, skin: Skin) -> Floats:
    """Of each spot (1, n, 3) in each photo. A slanting view shows more leaf and less soil, which
    is not the lens's doing: so a hidden spot does not count, and a rough one counts little."""
    spots = spots.astype(np.float32)
    relief = ndimage.morphological_gradient(skin.heights, 5)
    rough = ndimage.map_coordinates(relief, spots[0, :, :2].T, order=0, mode="nearest") > _SMOOTH
    met = np.vstack([skin.meet(view.start, spots - view.start) for view in views])
    return np.where(met[..., 2] < spots[..., 2] + _SMOOTH, np.where(rough, _ROUGH_TRUST, 1.0), 0.0)


def _radii(view: View, pixels: Floats) -> Floats:
    """The second and fourth powers of their distances from the lens's axis."""
    lens = view.shot.lens
    squares = (((pixels - (lens.cx, lens.cy)) / lens.fx) ** 2).sum(axis=-1)
    return np.stack([squares, squares**2], axis=-1)
