"""The backbone of "PointNet: Deep Learning on Point Sets for 3D Classification and Segmentation".

Its transforms are left out, because up and the metre are known.
"""

import torch
from torch import Tensor, nn

from cropviewer.learning.nets.attention import mlp


class PointNet(nn.Module):
    """Gives each point features from itself and from the whole set, but from no neighbourhood."""

    def __init__(self, width_in: int, width: int) -> None:
        super().__init__()
        self.each = mlp(3 + width_in, width, width)
        self.deeper = nn.Sequential(nn.GELU(), mlp(width, width, 2 * width))
        self.back = nn.Linear(2 * width, width)
        self.last = nn.Sequential(nn.LayerNorm(width), nn.GELU(), mlp(width, width, width))

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Features (batch, points, width) of each point, and (batch, 2 * width) of the set."""
        own = self.each(torch.cat([points, features], dim=-1))
        whole = self.deeper(own).amax(dim=1)
        return self.last(own + self.back(whole)[:, None]), whole
