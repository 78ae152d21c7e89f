"""The backbone of "PointNet++: Deep Hierarchical Feature Learning on Point Sets in a Metric Space".

Radii are in metres: the points are not scaled into a unit ball.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.learning.nets.attention import mlp
from cropviewer.learning.nets.sampling import farthest, take

_LEVELS = (32, 0.3, 10), (8, 0.8, 8)  # centres, their radius, and their neighbours
_SOURCES = 3  # from which a point's features are interpolated


class PointNet2(nn.Module):
    def __init__(self, width_in: int, width: int) -> None:
        super().__init__()
        wide = 2 * width
        self.each = mlp(width_in, width, width)
        self.down = nn.ModuleList(
            SetAbstraction(before, wide, radius_m, neighbours)
            for before, (_, radius_m, neighbours) in zip((width, wide), _LEVELS, strict=True)
        )
        self.up = nn.ModuleList([FeaturePropagation(wide, width), FeaturePropagation(wide, wide)])

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Features (batch, points, width) of each point, and (batch, 2 * width) of the set."""
        # The start of a farthest-point sample is one too, so one sample serves both levels.
        order = farthest(points, _LEVELS[0][0])
        levels, distances = [self.each(features)], []
        for abstraction, (count, _, _) in zip(self.down, _LEVELS, strict=True):
            centers = order[:, :count]
            with torch.autocast(points.device.type, enabled=False):
                distances.append(torch.cdist(centers, points))
            levels.append(abstraction(centers, points, levels[-1], distances[-1]))
            points = centers
        coarse = levels.pop()
        whole = coarse.mean(dim=1)
        for propagation in reversed(self.up):
            coarse = propagation(coarse, levels.pop(), distances.pop().mT)
        return coarse, whole


class SetAbstraction(nn.Module):
    """Sums up the points within a ball around each centre."""

    def __init__(self, width_in: int, width: int, radius_m: float, neighbours: int) -> None:
        super().__init__()
        self.radius_m, self.neighbours = radius_m, neighbours
        # A layer on offset and features together is the sum of these two, which is far cheaper.
        self.of_features, self.of_offset = nn.Linear(width_in, width_in), nn.Linear(5, width_in)
        self.shared = nn.Sequential(nn.GELU(), nn.Linear(width_in, width_in))
        self.leave = nn.Sequential(mlp(2 * width_in, width, width), nn.LayerNorm(width))

    def forward(self, centers: Tensor, points: Tensor, features: Tensor, apart: Tensor) -> Tensor:
        distances, found = apart.topk(self.neighbours, largest=False)
        inside = distances <= self.radius_m
        found = torch.where(inside, found, found[..., :1])
        offsets = (take(points, found) - centers[:, :, None]) / self.radius_m
        level = offsets[..., :2].norm(dim=-1, keepdim=True)
        offsets = torch.cat([offsets, level, inside[..., None]], dim=-1)
        grouped = self.shared(take(self.of_features(features), found) + self.of_offset(offsets))
        # Leaf area is a density, which a mean keeps and a maximum alone would lose.
        return self.leave(torch.cat([grouped.amax(dim=2), grouped.mean(dim=2)], dim=-1))


class FeaturePropagation(nn.Module):
    """Carries coarse features back to finer points, and joins them to the points' own."""

    def __init__(self, width_coarse: int, width: int) -> None:
        super().__init__()
        self.of_coarse = nn.Linear(width_coarse, width)
        self.leave = nn.Sequential(nn.LayerNorm(width), mlp(width, width, width))

    def forward(self, coarse: Tensor, own: Tensor, apart: Tensor) -> Tensor:
        distances, found = apart.topk(_SOURCES, largest=False)
        nearness = functional.normalize(1 / (distances + 0.01), p=1, dim=-1)
        blend = torch.zeros_like(apart).scatter_(-1, found, nearness)
        joined = own + blend @ self.of_coarse(coarse)
        return joined + self.leave(joined)
