"""A tile's LAI and its uncertainty, from its points and its gap fractions."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.lai.tiles import LEAF_POINTS
from cropviewer.learning.loop import Batch
from cropviewer.learning.nets.attention import mlp, start_at_zero
from cropviewer.learning.nets.pointnet import PointNet
from cropviewer.learning.nets.pointnet2 import PointNet2

BACKBONES = {"PointNet++": PointNet2, "PointNet": PointNet}
_WIDTH = 64
_HINTS = 3
_LARGEST_LOG = 3.0


class LaiNetwork(nn.Module):
    """It corrects Beer-Lambert's figure by a factor, so physics sets the scale and it reads the
    architecture: the leaves' angles, their clumping, and the stems' share."""

    def __init__(self, backbone: str, features: int, summary: int) -> None:
        super().__init__()
        self.backbone = BACKBONES[backbone](features, _WIDTH)
        self.of_summary = mlp(summary, 2 * _WIDTH, 2 * _WIDTH)
        self.summary_to_points = nn.Linear(2 * _WIDTH, features)
        self.norm = nn.LayerNorm(7 * _WIDTH)
        self.head = mlp(7 * _WIDTH, 4 * _WIDTH, 2 * _WIDTH, 2)  # the paper's fc1 to fc3
        self.hints = nn.Linear(_WIDTH, _HINTS)
        start_at_zero(self.head)

    def embed(self, tiles: Batch) -> tuple[Tensor, Tensor]:
        """What the dense layers are given (tiles, width), and each point's features."""
        summary = self.of_summary(tiles["summary"])
        features = tiles["features"].float() + self.summary_to_points(summary)[:, None]
        points, whole = self.backbone(tiles["points"].float(), features)
        leaves, soil = points[:, :LEAF_POINTS], points[:, LEAF_POINTS:]
        pooled = [leaves.mean(dim=1), leaves.amax(dim=1), soil.mean(dim=1), whole, summary]
        return self.norm(torch.cat(pooled, dim=-1).float()), points

    def regress(self, embedding: Tensor, beer_lambert: Tensor) -> tuple[Tensor, Tensor]:
        """LAI, and the standard deviation of its error."""
        with torch.autocast(embedding.device.type, enabled=False):
            logarithms = self.head(embedding).clamp(-_LARGEST_LOG, _LARGEST_LOG)
        factor, spread = logarithms.exp().unbind(-1)
        lai = (beer_lambert + 0.01) * factor
        return lai, (0.1 * lai.detach() + 0.02) * spread

    def forward(self, tiles: Batch) -> tuple[Tensor, Tensor]:
        return self.regress(self.embed(tiles)[0], tiles["beer_lambert"])

    def loss(self, tiles: Batch) -> Tensor:
        """Its gradient also teaches the spread, and each point's `hints`. Its value is just the
        squared error in LAI, which people can read and by which the best weights are chosen."""
        embedding, points = self.embed(tiles)
        lai, spread = self.regress(embedding, tiles["beer_lambert"])
        # Plain likelihood would give up on dense canopies, and squared error on young ones.
        misfit = functional.gaussian_nll_loss(lai, tiles["lai"], spread**2, reduction="none")
        misfit = misfit * spread.detach()
        slips = self.hints(points[:, :LEAF_POINTS]) - tiles["hints"][:, :LEAF_POINTS].float()
        objective = misfit.mean() + 3 * slips.square().mean()
        return objective - objective.detach() + functional.mse_loss(lai, tiles["lai"]).detach()


def turned(tiles: Batch) -> Batch:
    """Each tile turned about the vertical at random, and half of them mirrored."""
    x, y, height = tiles["points"].float().unbind(-1)
    turn, mirror = torch.rand(2, len(x), 1, device=x.device)
    level = torch.complex(x, y * (mirror - 0.5).sign()) * torch.exp(2j * torch.pi * turn)
    return tiles | {"points": torch.stack([level.real, level.imag, height], dim=-1)}
