"""Fits a field to the pixels of a plot's photos."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from cropviewer.core.arrays import Floats
from cropviewer.core.progress import Curves, Progress, Watch, part
from cropviewer.learning.loop import Batch, Schedule, fit
from cropviewer.learning.nets.radiance import RadianceField
from cropviewer.learning.nets.sheen import MOST_PHOTOS
from cropviewer.photos.views.album import Album, View
from cropviewer.photos.views.draping import surface
from cropviewer.photos.views.model import ViewModel

_BATCH, _RATE = 4096, 0.3
_EXPOSURE_PACE = 0.01
_MOST_RAYS, _STOPPING_RAYS = 2_000_000, 3 * _BATCH
_LEVELS = 100  # losses are in squared hundredths of the range from black to white


class _Exposed(nn.Module):
    """The field, as each photo's exposure shows it."""

    def __init__(self, field: RadianceField, photos: int) -> None:
        super().__init__()
        self.field, self.exposures = field, nn.Parameter(torch.zeros(photos, 3))

    def forward(self, rays: Batch) -> Tensor:
        light, _, _, penalty = self.field(rays["starts"], rays["ways"])
        photos, colors = rays["photos"], rays["colors"]
        if self.training:
            gains = torch.exp(_EXPOSURE_PACE * (self.exposures - self.exposures.mean(dim=0)))
        else:  # no exposure was learned for these photos, so their means are matched
            blank = torch.zeros_like(self.exposures)
            gains = blank.index_add(0, photos, colors) / blank.index_add(0, photos, light)
        error: Tensor = (gains[photos] * light - colors).square().mean() + self.training * penalty
        return _LEVELS**2 * error


def train(
    model: ViewModel, album: Album, steps: int, seed: int, progress: Progress, watch: Watch
) -> Curves:
    """The held-out photos play no part."""
    rng = np.random.default_rng(seed)
    training = _rays(album.training, False, _MOST_RAYS, rng)
    stopping = _rays(album.stopping, True, _STOPPING_RAYS, rng)
    exposed = _Exposed(model.network, len(album.training))
    schedule, learning = Schedule(steps, _BATCH, _RATE * model.pace, seed), part(progress, 0, 0.9)
    curves = fit(exposed, exposed, training, stopping, schedule, learning, watch=watch)
    _fit_sheen(model, album, part(progress, 0.9, 1))
    return curves


def _fit_sheen(model: ViewModel, album: Album, progress: Progress) -> None:
    """The photos that choose when to stop also choose how much of it to keep."""
    sheen, settings, views = model.network.sheen, model.settings, album.training[:MOST_PHOTOS]
    level = float(model.network.shell[1].median())
    plane, maps = surface(settings.stage, np.full((1, 1), level), settings.map_shape), []
    for done, view in enumerate(views):
        progress(done / len(views), "Finishing")
        missed, shown = replace(view, colors=_missed(model, view)).see(plane)
        maps.append(torch.from_numpy(missed * shown))
    before = np.hstack([_missed(model, view)[view.on_plot] for view in album.stopping])
    sheen.level.fill_(level)
    sheen.maps[: len(views), 0] = torch.stack(maps)
    sheen.cameras[: len(views), 0] = torch.from_numpy(np.array([view.start for view in views]))
    added = before - np.hstack([_missed(model, view)[view.on_plot] for view in album.stopping])
    sheen.maps *= float(np.clip(added @ before / (added @ added + 1e-9), 0, 1))


def _missed(model: ViewModel, view: View) -> Floats:
    """The brightness that the field lacks, in each pixel of the photo."""
    colors, shown = model.imitate(view), view.on_stage
    gains = colors[shown].mean(axis=0) / (view.colors[shown].mean(axis=0) + 1e-6)
    missed: Floats = (gains * view.colors - colors).mean(axis=-1) * shown
    return missed


def _rays(views: Sequence[View], only_plot: bool, most: int, rng: np.random.Generator) -> Batch:
    masks = [view.on_plot if only_plot else view.on_stage for view in views]
    photos = np.repeat(np.arange(len(views)), [mask.sum() for mask in masks])
    rays = {
        "photos": photos,
        "starts": np.array([view.start for view in views])[photos],
        "ways": np.vstack([view.ways[mask] for view, mask in zip(views, masks, strict=True)]),
        "colors": np.vstack([view.colors[mask] for view, mask in zip(views, masks, strict=True)]),
    }
    kept = rng.permutation(len(photos))[:most]
    return {name: torch.from_numpy(values[kept]) for name, values in rays.items()}
