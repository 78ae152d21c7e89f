"""A field of light on its stage: it renders any view, and is kept as a model file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import ConfigDict, TypeAdapter, with_config
from scipy import ndimage

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, silent
from cropviewer.learning.cards import building_from, read_card, read_weights
from cropviewer.learning.nets.neus import SignedDistanceField
from cropviewer.learning.nets.radiance import DEEPEST, SURFACE, RadianceField
from cropviewer.learning.weights import ready
from cropviewer.photos.views.album import View
from cropviewer.photos.views.draping import draped
from cropviewer.photos.views.stage import Skin, Stage
from cropviewer.photos.views.terms import SUBJECT

NETWORKS = {"radiance": RadianceField, "neus": SignedDistanceField}
_BLUR = 1.5  # voxels, so that the detail comes from the photos and not from the survey
_DOUBTS = 0.15, 0.5  # voxels: about the survey's surface, where it is smooth and where it is rough
_BELOW = DEEPEST / _DOUBTS[1]  # the shell's reach, in doubts
_ABOVE = _BELOW * (1 - SURFACE) / SURFACE
_ASIDE = 2  # and in voxels
_TEXELS = 1.25  # across a pixel
_RAYS_AT_ONCE = 8192


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class Settings:
    method: str
    stage: Stage
    pixel_m: float

    @property
    def map_shape(self) -> tuple[int, int]:
        (along, across, _), texels = self.stage.shape, _TEXELS * self.stage.voxel_m / self.pixel_m
        return round(along * texels), round(across * texels)

    def network(self) -> RadianceField:
        return NETWORKS[self.method](self.stage.shape, self.map_shape)


SETTINGS = TypeAdapter(Settings)


@dataclass(frozen=True)
class ViewModel:
    settings: Settings
    network: RadianceField
    pace: float = 1  # of training; where the survey is nearly right, long steps only add noise

    @classmethod
    def untrained(cls, settings: Settings, skin: Skin, views: list[View]) -> "ViewModel":
        network, heights, width = settings.network(), skin.heights, 2 * _ASIDE + 1
        low, high = ndimage.minimum_filter(heights, width), ndimage.maximum_filter(heights, width)
        doubt = np.clip(ndimage.uniform_filter(high - low, 2 * width) / 4, *_DOUBTS)
        shell = np.stack([np.maximum(low - _BELOW * doubt, 0.5), high + _ABOVE * doubt])
        guess = _distances(ndimage.gaussian_filter(heights, _BLUR), settings.stage.layers)
        colors = draped(views, settings.stage, skin, settings.map_shape)
        network.start_from(*map(torch.from_numpy, (guess, doubt, shell, colors)))
        return cls(settings, network, (float(np.quantile(doubt, 0.75)) / _DOUBTS[1]) ** 2)

    @classmethod
    def load(cls, path: Path) -> "ViewModel":
        card = read_card(path)
        if card.subject != SUBJECT:
            raise InputError(f"{path.name} is a model of {card.subject}, not of a plot's views.")
        weights = read_weights(path, card)
        with building_from(path):
            settings = SETTINGS.validate_python(card.settings)
            held = weights["form"].shape[2:], weights["map"].shape[2:]
            if held != (settings.stage.shape, settings.map_shape) or not all(
                map(np.size, weights.values())
            ):
                raise ValueError("it asks for a larger field than it holds")
            return cls(settings, ready(settings.network(), weights))

    @torch.no_grad()
    def render(
        self, starts: Floats, ways: Floats, inset: float = 0, progress: Progress = silent
    ) -> Floats:
        """Red, green, blue and opacity, along rays (..., 3) on the stage."""
        network, parts = self.network, []
        rays = np.concatenate(np.broadcast_arrays(starts, ways), axis=-1, dtype=np.float32)
        groups = torch.from_numpy(rays.reshape(-1, 6)).split(_RAYS_AT_ONCE)
        for done, group in enumerate(groups):
            progress(done / len(groups), "Rendering")
            origins, directions = group.to(network.size.device).split(3, dim=1)
            light, opacity, ends, _ = network(origins, directions, inset)
            light += network.sheen(ends, directions, network.size)
            parts.append(torch.column_stack([light, opacity]).clamp(0, 1).cpu())
        return torch.cat(parts).numpy().reshape(*rays.shape[:-1], 4)

    def imitate(self, view: View) -> Floats:
        """The colours that the photo should have, where it shows the stage."""
        colors = np.zeros_like(view.colors)
        colors[view.on_stage] = self.render(view.start, view.ways[view.on_stage])[:, :3]
        return colors


def _distances(heights: Floats, layers: int) -> Floats:
    """Straight up from level land, and sideways from a wall."""
    above = np.arange(layers) - heights[..., None]
    across = ndimage.distance_transform_edt(above > 0) + ndimage.distance_transform_edt(above <= 0)
    return np.sign(above) * np.minimum(np.abs(above), across)
