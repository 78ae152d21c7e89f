"""PointAttN, from "PointAttN: You Only Need Attention for Point Cloud Completion". SCPAN is built
from its three parts."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cropviewer.learning.nets.attention import (
    GeometricDetailsPerception,
    PositionalGatedMlp,
    SelfFeatureAugmentation,
    Ungated,
    mlp,
)
from cropviewer.learning.nets.pose import Clouds
from cropviewer.learning.nets.sampling import farthest


@dataclass(frozen=True)
class Layers:
    points: int  # going in
    width: int  # of the first features; each of three rounds doubles it
    tokens: tuple[int, int, int]  # kept by each round
    hidden: int  # of the feed-forward layers
    seed_tokens: int
    token_width: int
    seed_width: int
    child_width: int

    @property
    def code_width(self) -> int:
        return 8 * self.width


class PointAttN(nn.Module):
    def __init__(self, size: Layers, features: int, coarse: int) -> None:
        super().__init__()
        self.extract = FeatureExtractor(size, features, Ungated)
        self.seed = SeedGenerator(size, coarse)
        self.generate = nn.ModuleList(PointGenerator(size, count, Ungated) for count in (1, 4))

    def forward(self, points: Tensor) -> Clouds:
        code = self.extract(points, points[..., :3])
        coarse = 4 * self.seed(code).float()
        count = coarse.shape[1]
        fine = farthest(torch.cat([coarse, points[:, :count, :3]], dim=1), count)
        for generate in self.generate:
            fine = (fine[:, :, None] + generate(fine, code)).flatten(1, 2)
        return Clouds(code, coarse, fine)


Gate = type[PositionalGatedMlp] | type[Ungated]


class FeatureExtractor(nn.Module):
    """Three rounds of a gate, GDP and SFA; the shape code is the maximum over points."""

    def __init__(self, size: Layers, features: int, gate: Gate) -> None:
        super().__init__()
        widths = [size.width * 2**level for level in range(3)]
        self.embed = mlp(features, 64, size.width)
        self.perceive = nn.ModuleList(
            GeometricDetailsPerception(width, size.hidden, kept)
            for width, kept in zip(widths, size.tokens, strict=True)
        )
        self.gate = nn.ModuleList(gate(width) for width in widths)
        self.augment = nn.ModuleList(
            SelfFeatureAugmentation(2 * width, 2 * width, size.hidden) for width in widths
        )
        self.norm = nn.LayerNorm(size.code_width)

    def forward(self, points: Tensor, positions: Tensor) -> Tensor:
        features = self.embed(points)
        for gate, perceive, augment in zip(self.gate, self.perceive, self.augment, strict=True):
            features = augment(perceive(gate(features, positions[:, : features.shape[1]])))
        return self.norm(features.amax(dim=1))


class SeedGenerator(nn.Module):
    """Unfolds the shape code into tokens, each of which gives a run of the seeds."""

    def __init__(self, size: Layers, seeds: int) -> None:
        super().__init__()
        self.tokens = size.seed_tokens
        self.unfold = nn.Linear(size.code_width, size.seed_tokens * size.token_width)
        hidden = min(size.hidden, 2 * size.seed_width)
        self.augment = nn.Sequential(
            *(
                SelfFeatureAugmentation(width, size.seed_width, hidden)
                for width in (size.token_width, size.seed_width, size.seed_width)
            )
        )
        self.offset = mlp(size.seed_width, 64, 3 * seeds // size.seed_tokens)

    def forward(self, code: Tensor) -> Tensor:
        """(batch, seeds, 3)"""
        tokens = self.unfold(code).unflatten(-1, (self.tokens, -1))
        return self.offset(self.augment(tokens)).view(len(code), -1, 3) / 4


class PointGenerator(nn.Module):
    """Splits each point into children."""

    def __init__(self, size: Layers, children: int, gate: Gate) -> None:
        super().__init__()
        width, wide = size.child_width, 4 * size.child_width
        self.count = children
        self.embed_seed = mlp(3, width, width)
        self.embed_code = mlp(size.code_width, 2 * width, width)
        self.gate = gate(2 * width)
        widths = 2 * width, wide, wide, children * width
        self.augment = nn.Sequential(
            *(
                SelfFeatureAugmentation(a, b, 2 * wide)
                for a, b in zip(widths, widths[1:], strict=False)
            )
        )
        self.offset = mlp(2 * width, width, 3)

    def forward(self, positions: Tensor, code: Tensor) -> Tensor:
        """Each child's offset (batch, points, children, 3) from its parent."""
        parents = self.embed_seed(positions)
        features = torch.cat([parents, self.embed_code(code)[:, None].expand_as(parents)], dim=-1)
        children = self.augment(self.gate(features, positions)).unflatten(-1, (self.count, -1))
        return self.offset(torch.cat([children, parents[:, :, None].expand_as(children)], -1)) / 4
