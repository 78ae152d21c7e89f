"""A network inspired by BioNet, of which only the four modules' purposes are known to us.

Every layer and loss here is our own.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cropviewer.learning.nets.attention import SelfFeatureAugmentation, mlp
from cropviewer.learning.nets.pointnet import PointNet

_COMPLETED = 48  # points
_MAP_CELLS, _MAP_SIDE_M = 16, 1.5


@dataclass(frozen=True)
class Fused:
    embedding: Tensor  # (batch, 4 * width)
    completed: Tensor  # (batch, points, 3): where the mass is, hidden or not
    profile: Tensor  # (batch, layers): the logits of each layer's share of it


class BioNet(nn.Module):
    def __init__(self, width_in: int, width: int, layers: int) -> None:
        super().__init__()
        self.encode = PointNet(width_in, width)
        self.seen = nn.Linear(3 * width, width)
        self.completion = mlp(3 * width, 2 * width, 3 * _COMPLETED)
        self.whole = mlp(3, width, width)
        self.regularisation = mlp(3 * width, width, width)
        self.layers = nn.Linear(width, layers)
        self.projection = TopView(width)
        self.fusion = SelfFeatureAugmentation(width, width, 2 * width)

    def forward(self, points: Tensor, features: Tensor) -> Fused:
        each, most = self.encode(points, features)
        code = torch.cat([each.mean(dim=1), most], dim=-1)
        seen, offsets = self.seen(code), self.completion(code).unflatten(-1, (_COMPLETED, 3))
        completed = points[:, :_COMPLETED] + 0.3 * offsets.float()
        filled = self.whole(completed)
        pooled = filled.mean(dim=1)
        # Being made to give the mass's profile holds the whole plot's features to the crop.
        regular = self.regularisation(torch.cat([pooled, filled.amax(dim=1), seen], dim=-1))
        views = torch.stack([seen, pooled, regular, self.projection(points)], dim=1)
        return Fused(self.fusion(views).flatten(1), completed, self.layers(regular))


class TopView(nn.Module):
    """Convolutions over maps of each cell's top, mean height and share of the points."""

    def __init__(self, width: int) -> None:
        super().__init__()
        half = width // 2
        self.layers = nn.Sequential(
            nn.Conv2d(3, half, 4, 2, 1), nn.SiLU(), nn.Conv2d(half, half, 4, 2, 1), nn.SiLU(),
            nn.Conv2d(half, width, 3, padding=1), nn.SiLU(),
        )  # fmt: skip

    def forward(self, points: Tensor) -> Tensor:
        place = ((points[..., :2] / _MAP_SIDE_M + 0.5) * _MAP_CELLS).long().clamp(0, _MAP_CELLS - 1)
        cell, z = place[..., 0] * _MAP_CELLS + place[..., 1], points[..., 2]
        empty = z.new_zeros(len(z), _MAP_CELLS**2)
        tops, means = (
            empty.scatter_reduce(1, cell, z, how, include_self=False) for how in ("amax", "mean")
        )
        counts = empty.scatter_add(1, cell, torch.ones_like(z)).log1p()
        maps = torch.stack([tops, means, counts], dim=-1).unflatten(1, (_MAP_CELLS, _MAP_CELLS))
        return self.layers(maps.permute(0, 3, 1, 2)).mean(dim=(2, 3))
