"""SCPAN, from "Point Cloud Completion of Occluded Corn with a 3D Positional Gated Multilayer
Perceptron and Prior Shape Encoder".

Unlike the paper's, the points come out as ordered rings in a unit box, with a pose that places
the box. A completion is then a closed surface, which has a volume and an outline.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.learning.nets.attention import (
    GeometricDetailsPerception,
    PositionalGatedMlp,
    SelfFeatureAugmentation,
    mlp,
)
from cropviewer.learning.nets.shape_prior import ShapePrior

PRIOR_SHAPES = 16
_CHILDREN = 4  # each seed becomes two rings of two sectors


@dataclass(frozen=True)
class ScpanSize:
    points: int  # going in
    width: int  # of the first features; each of three rounds doubles it
    tokens: tuple[int, int, int]  # kept by each round
    hidden: int  # of the feed-forward layers
    seed_tokens: int
    token_width: int
    seed_width: int
    child_width: int
    rings: int  # coming out
    sectors: int

    @property
    def code_width(self) -> int:
        return 8 * self.width

    @property
    def prior_width(self) -> int:
        return 2 * self.width


PRESETS = {
    "compact": ScpanSize(192, 32, (80, 40, 16), 192, 12, 16, 48, 8, 24, 12),
    "paper": ScpanSize(2048, 64, (512, 256, 128), 1024, 128, 64, 512, 128, 64, 32),
}


class Pose(NamedTuple):
    """Where the unit box goes, in the fragment's frame and in multiples of its sizes."""

    center: Tensor  # (batch, 3)
    axis: Tensor  # (batch, 3), unit length, from the first ring to the last
    log_size: Tensor  # (batch, 2): length and width
    log_doubt: Tensor  # (batch, 2): the expected error of log_size
    end_hidden: Tensor  # (batch,), a logit
    tip_last: Tensor  # (batch,), a logit: the last ring is the tip


class Completed(NamedTuple):
    seeds: Tensor  # (batch, rings / 2, sectors / 2, 3)
    rings: Tensor  # (batch, rings, sectors, 3)
    pose: Pose


class Scpan(nn.Module):
    prior_codes: Tensor
    prior_shape: Tensor

    def __init__(self, size: ScpanSize, point_features: int, context_features: int) -> None:
        super().__init__()
        self.size = size
        code = size.code_width
        self.extract = _FeatureExtractor(size, point_features + context_features)
        self.context = mlp(context_features, size.prior_width, code)
        self.ask_prior = nn.Linear(code, size.prior_width)
        self.fuse = mlp(code + size.prior_width, code, code)
        self.pose = mlp(code, code, 12)
        self.seed = _SeedGenerator(size)
        self.generate = _PointGenerator(size)
        self.register_buffer("prior_codes", torch.zeros(PRIOR_SHAPES, size.prior_width))
        self.register_buffer("prior_shape", torch.zeros(size.rings, size.sectors, 3))
        # Untrained, it answers with the first guess: the usual shape in the fragment's own box.
        for head in (self.pose, self.seed.offset, self.generate.offset):
            for parameter in head[-1].parameters():
                nn.init.zeros_(parameter)

    @torch.no_grad()
    def adopt_prior(self, prior: ShapePrior, shapes: Tensor) -> None:
        """Keeps codes of training shapes. The shape being completed is never encoded."""
        codes = prior.encode(shapes)
        self.prior_shape.copy_(prior.decode(codes).mean(dim=0).view_as(self.prior_shape))
        self.prior_codes.copy_(
            ((codes - codes.mean(dim=0)) / codes.std(dim=0).mean())[:PRIOR_SHAPES]
        )

    def forward(self, points: Tensor, context: Tensor) -> Completed:
        """Points (batch, points, features), position first, and context (batch, features)."""
        features = torch.cat([points, context[:, None].expand(-1, points.shape[1], -1)], dim=-1)
        code = self.extract(features, points[..., :3]) + self.context(context)
        recalled = functional.scaled_dot_product_attention(
            self.ask_prior(code), self.prior_codes, self.prior_codes
        )
        code = code + self.fuse(torch.cat([code, recalled], dim=-1))

        moved = self.seed(code)
        seeds = self.prior_shape[::2, ::2] + moved
        inherited = moved.repeat_interleave(2, dim=1).repeat_interleave(2, dim=2)
        rings = self.prior_shape + inherited + self.generate(seeds, code)

        center, axis, log_size, log_doubt, logits = self.pose(code).split([3, 3, 2, 2, 2], dim=-1)
        axis = functional.normalize(axis / 4 + axis.new_tensor([1, 0, 0]), dim=-1)
        pose = Pose(center / 4, axis, log_size / 4, log_doubt - 3, *logits.unbind(-1))
        return Completed(seeds, rings, pose)


class _FeatureExtractor(nn.Module):
    """Three rounds of GDP, the gated MLP and SFA; the shape code is the maximum over points."""

    def __init__(self, size: ScpanSize, features: int) -> None:
        super().__init__()
        widths = [size.width * 2**level for level in range(3)]
        self.embed = mlp(features, 64, size.width)
        self.perceive = nn.ModuleList(
            GeometricDetailsPerception(width, size.hidden, kept)
            for width, kept in zip(widths, size.tokens, strict=True)
        )
        self.gate = nn.ModuleList(PositionalGatedMlp(width) for width in widths)
        self.augment = nn.ModuleList(
            SelfFeatureAugmentation(2 * width, 2 * width, size.hidden) for width in widths
        )
        self.norm = nn.LayerNorm(size.code_width)

    def forward(self, points: Tensor, positions: Tensor) -> Tensor:
        features = self.embed(points)
        for gate, perceive, augment in zip(self.gate, self.perceive, self.augment, strict=True):
            features = augment(perceive(gate(features, positions[:, : features.shape[1]])))
        return self.norm(features.amax(dim=1))


class _SeedGenerator(nn.Module):
    """Unfolds the shape code into tokens, each of which moves a run of the prior's seeds."""

    def __init__(self, size: ScpanSize) -> None:
        super().__init__()
        self.grid = size.rings // 2, size.sectors // 2
        self.tokens = size.seed_tokens
        self.unfold = nn.Linear(size.code_width, size.seed_tokens * size.token_width)
        self.augment = nn.Sequential(
            *(
                SelfFeatureAugmentation(
                    width, size.seed_width, min(size.hidden, 2 * size.seed_width)
                )
                for width in (size.token_width, size.seed_width, size.seed_width)
            )
        )
        per_token = self.grid[0] * self.grid[1] // size.seed_tokens
        self.offset = mlp(size.seed_width, 64, 3 * per_token)

    def forward(self, code: Tensor) -> Tensor:
        tokens = self.unfold(code).unflatten(-1, (self.tokens, -1))
        return self.offset(self.augment(tokens)).view(-1, *self.grid, 3) / 4


class _PointGenerator(nn.Module):
    """Splits each seed into four points. SCPAN has one such stage: its output stays sparse."""

    def __init__(self, size: ScpanSize) -> None:
        super().__init__()
        width, wide = size.child_width, _CHILDREN * size.child_width
        self.embed_seed = mlp(3, width, width)
        self.embed_code = mlp(size.code_width, 2 * width, width)
        self.gate = PositionalGatedMlp(2 * width)
        self.augment = nn.Sequential(
            *(SelfFeatureAugmentation(w, wide, 2 * wide) for w in (2 * width, wide, wide))
        )
        self.offset = mlp(2 * width, width, 3)

    def forward(self, seeds: Tensor, code: Tensor) -> Tensor:
        _, rings, sectors, _ = seeds.shape
        positions = seeds.flatten(1, 2)
        parents = self.embed_seed(positions)
        features = torch.cat([parents, self.embed_code(code)[:, None].expand_as(parents)], dim=-1)
        children = self.augment(self.gate(features, positions)).unflatten(-1, (_CHILDREN, -1))
        offsets = self.offset(torch.cat([children, parents[:, :, None].expand_as(children)], -1))
        blocks = offsets.view(-1, rings, sectors, 2, 2, 3).transpose(2, 3)
        return blocks.reshape(-1, 2 * rings, 2 * sectors, 3) / 4
