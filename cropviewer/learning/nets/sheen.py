"""How a surface's brightness changes with the direction of view.

Each of some photos leaves a map of what the field's one colour missed. A new ray blends the maps of
those that looked most nearly its way, as an unstructured lumigraph does (Buehler and others, 2001).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

MOST_PHOTOS = 12
_SAME, _UNLIKE = 0.02, 1.0  # radians between two views: where their weight stops rising, and fades


class Sheen(nn.Module):
    """The maps lie on a level plane. A map is 0 where its photo shows nothing."""

    maps: Tensor
    cameras: Tensor
    level: Tensor

    def __init__(self, map_shape: tuple[int, int]) -> None:
        super().__init__()
        self.register_buffer("maps", torch.zeros(MOST_PHOTOS, 1, *map_shape))
        self.register_buffer("cameras", torch.zeros(MOST_PHOTOS, 1, 3))
        self.register_buffer("level", torch.zeros(()))

    def forward(self, places: Tensor, ways: Tensor, size: Tensor) -> Tensor:
        """For rays that end at places (n, 3), in a grid of that size: (n, 1)."""
        theirs = places - self.cameras
        along = (self.level - self.cameras[..., 2:]) / theirs[..., 2:].clamp(max=-1)
        at = ((self.cameras + along * theirs) * (2 / size) - 1)[:, None, :, :2].flip(-1)
        missed = functional.grid_sample(self.maps, at, align_corners=True)[:, 0, 0]
        apart = (functional.normalize(theirs, dim=-1) - ways).square().sum(dim=-1)
        weights = (missed != 0) / (apart + _SAME**2)
        return ((weights * missed).sum(dim=0) / (weights.sum(dim=0) + _UNLIKE**-2))[:, None]
