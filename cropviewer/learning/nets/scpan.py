"""SCPAN, from "Point Cloud Completion of Occluded Corn with a 3D Positional Gated Multilayer
Perceptron and Prior Shape Encoder".

Unlike the paper's, the points come out as ordered rings in a unit box, with a pose that places
the box. A completion is then a closed surface, which has a volume and an outline.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.learning.nets.attention import PositionalGatedMlp, Ungated, mlp, start_at_zero
from cropviewer.learning.nets.patch_net import PatchNet
from cropviewer.learning.nets.pointattn import (
    FeatureExtractor,
    Layers,
    PointGenerator,
    SeedGenerator,
)
from cropviewer.learning.nets.pose import POSE_OUTPUTS, Completed, Pose
from cropviewer.learning.nets.shape_prior import ShapePrior

PRIOR_SHAPES = 16
_CHILDREN = 4  # each seed becomes two rings of two sectors


@dataclass(frozen=True)
class ScpanSize(Layers):
    rings: int  # coming out
    sectors: int
    gated: bool = True
    prior: bool = True
    patch: bool = False  # a PatchNet goes with it

    @property
    def prior_width(self) -> int:
        return 2 * self.width

    @property
    def seeds(self) -> int:
        return self.rings * self.sectors // _CHILDREN


_COMPACT = ScpanSize(192, 32, (80, 40, 16), 192, 12, 16, 48, 8, 24, 12)
PRESETS = {
    "standard": replace(_COMPACT, patch=True),
    "compact": _COMPACT,
    "paper": ScpanSize(2048, 64, (512, 256, 128), 1024, 128, 64, 512, 128, 64, 32),
}


class Scpan(nn.Module):
    prior_codes: Tensor
    prior_shape: Tensor

    def __init__(self, size: ScpanSize, point_features: int, context_features: int) -> None:
        super().__init__()
        self.size = size
        code, gate = size.code_width, PositionalGatedMlp if size.gated else Ungated
        self.extract = FeatureExtractor(size, point_features + context_features, gate)
        self.context = mlp(context_features, size.prior_width, code)
        if size.prior:
            self.ask_prior = nn.Linear(code, size.prior_width)
            self.fuse = mlp(code + size.prior_width, code, code)
        self.pose = mlp(code, code, POSE_OUTPUTS)
        self.seed = SeedGenerator(size, size.seeds)
        self.generate = PointGenerator(size, _CHILDREN, gate)  # only one: the output stays sparse
        self.patch = PatchNet(context_features, size.seeds) if size.patch else None
        self.register_buffer("prior_codes", torch.zeros(PRIOR_SHAPES, size.prior_width))
        self.register_buffer("prior_shape", torch.zeros(size.rings, size.sectors, 3))
        # Untrained, it answers with the first guess: the usual shape in the fragment's own box.
        start_at_zero(self.pose, self.seed.offset, self.generate.offset)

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
        code = self.extract(with_context(points, context), points[..., :3]) + self.context(context)
        if self.size.prior:
            recalled = functional.scaled_dot_product_attention(
                self.ask_prior(code), self.prior_codes, self.prior_codes
            )
            code = code + self.fuse(torch.cat([code, recalled], dim=-1))

        usual = self.prior_shape[::2, ::2]
        moved = self.seed(code).view(-1, *usual.shape)
        seeds = usual + moved
        blocks = self.generate(seeds.flatten(1, 2), code).view(*seeds.shape[:3], 2, 2, 3)
        offsets = (blocks + moved[:, :, :, None, None]).transpose(2, 3)
        rings = self.prior_shape + offsets.reshape(-1, *self.prior_shape.shape)
        return Completed(seeds, rings, Pose.read(self.pose(code)))


def with_context(points: Tensor, context: Tensor) -> Tensor:
    """Each point's features, followed by those that all the points share."""
    return torch.cat([points, context[:, None].expand(-1, points.shape[1], -1)], dim=-1)
