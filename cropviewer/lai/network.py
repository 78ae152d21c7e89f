"""A tile's LAI and its uncertainty, from its points and its gap fractions."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.lai.pictures import BOTTOM_M, INSIDE, TOP_M
from cropviewer.lai.tiles import LEAF_POINTS
from cropviewer.learning.loop import Batch
from cropviewer.learning.nets.attention import mlp, start_at_zero
from cropviewer.learning.nets.map_net import SHRINK, MapNet
from cropviewer.learning.nets.pointnet import PointNet
from cropviewer.learning.nets.pointnet2 import PointNet2

BACKBONES = {"PointNet++": PointNet2, "PointNet": PointNet}
_WIDTH, _WIDE = 48, 96
_HINTS, _MAPS, _STEPS = 2, 2, 5
_LARGEST_LOG = 3.0
_FLOOR = 0.01
_STEP_M = 0.12


@dataclass(frozen=True)
class Features:
    embedding: Tensor  # what the dense layers are given, and last the logarithm of a first factor
    points: Tensor  # each one's features
    maps: Tensor | None  # each cell's leaf area, and that area's shadow, per unit of ground


class LaiNetwork(nn.Module):
    """It corrects Beer-Lambert's figure by a factor, so physics sets the scale and it reads the
    architecture: the leaves' angles, their clumping, and the stems' share.

    With no `channels`, it does without the tile's picture.
    """

    def __init__(self, backbone: str, features: int, summary: int, channels: int) -> None:
        super().__init__()
        self.of_summary = mlp(summary, _WIDE, _WIDE)
        self.summary_to_points = nn.Linear(_WIDE, features)
        self.backbone = BACKBONES[backbone](features, _WIDTH)
        self.hints = nn.Linear(_WIDTH, _HINTS)
        width = 3 * _WIDTH + 2 * _WIDE
        self.mapper = _Mapper(channels, width) if channels else None
        width += _WIDE * bool(channels)
        self.norm = nn.LayerNorm(width)
        self.head = mlp(width + 1, 256, 128, 2)  # the paper's fc1 to fc3
        start_at_zero(self.head)

    def read(self, tiles: Batch) -> Features:
        summary = self.of_summary(tiles["summary"])
        features = tiles["features"].float() + self.summary_to_points(summary)[:, None]
        points, whole = self.backbone(tiles["points"].float(), features)
        leaves, soil = points[:, :LEAF_POINTS], points[:, LEAF_POINTS:]
        parts = [leaves.mean(dim=1), leaves.amax(dim=1), soil.mean(dim=1), whole, summary]
        pooled = torch.cat(parts, dim=-1).float()
        factor, maps = torch.ones_like(pooled[:, :1]), None
        if self.mapper:
            seen, factor, maps = self.mapper(tiles["picture"].float(), pooled)
            pooled = torch.cat([pooled, seen], dim=-1)
            maps = maps * (tiles["beer_lambert"] + _FLOOR)[:, None, None, None]
        return Features(torch.cat([self.norm(pooled), factor.log()], dim=-1), points, maps)

    def regress(self, embedding: Tensor, beer_lambert: Tensor) -> tuple[Tensor, Tensor]:
        """LAI, and the standard deviation of its error."""
        with torch.autocast(embedding.device.type, enabled=False):
            logarithms = self.head(embedding).clamp(-_LARGEST_LOG, _LARGEST_LOG)
        lai = (beer_lambert + _FLOOR) * (embedding[:, -1] + logarithms[:, 0]).exp()
        return lai, (0.1 * lai.detach() + 0.02) * logarithms[:, 1].exp()

    def forward(self, tiles: Batch) -> tuple[Tensor, Tensor]:
        return self.regress(self.read(tiles).embedding, tiles["beer_lambert"])

    def loss(self, tiles: Batch) -> Tensor:
        """Its gradient also teaches the spread, the points' `hints` and the `maps`. Its value is
        just the squared error in LAI, which people can read and which chooses the best weights."""
        found = self.read(tiles)
        lai, spread = self.regress(found.embedding, tiles["beer_lambert"])
        # Plain likelihood would give up on dense canopies, and squared error on young ones.
        misfit = functional.gaussian_nll_loss(lai, tiles["lai"], spread**2, reduction="none")
        slips = self.hints(found.points) - tiles["hints"].float()
        objective = (misfit * spread.detach()).mean() + 2 * slips[:, :LEAF_POINTS].square().mean()
        if found.maps is not None:
            misses = (found.maps - tiles["maps"].float()) ** 2 / (found.maps.detach() + 0.5)
            objective = objective + 2 * misses.mean()
        return objective - objective.detach() + functional.mse_loss(lai, tiles["lai"]).detach()


class _Mapper(nn.Module):
    def __init__(self, channels: int, context: int) -> None:
        super().__init__()
        self.context = nn.LayerNorm(context)
        self.net = MapNet(channels + _STEPS, context, _WIDE)
        self.draw = nn.Sequential(nn.SiLU(), nn.Conv2d(_WIDE, _MAPS, 1))
        start_at_zero(self.draw)

    def forward(self, picture: Tensor, context: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features of the whole picture, and factors on Beer-Lambert: the tile's, and its maps'."""
        inside = functional.avg_pool2d(picture[:, INSIDE, None], SHRINK)
        weights = inside / inside.sum(dim=(2, 3), keepdim=True)
        cells = self.net(_with_steps(picture), weights, self.context(context))
        maps = self.draw(cells).float().clamp(max=_LARGEST_LOG + 1).exp()
        seen, factors = ((each * weights).sum(dim=(2, 3)) for each in (cells, maps))
        return seen, factors[:, :1], maps * inside


def _with_steps(picture: Tensor) -> Tensor:
    """Steps in height tell one leaf from the next, and bfloat16 is too coarse to find them."""
    top = picture[:, TOP_M]
    steps = [top - picture[:, BOTTOM_M]]
    for axis in (1, 2):
        beside = top.roll(1, axis)
        step = (top - beside) * (top * beside > 0)
        steps += [step, step.abs() / 4]
    return torch.cat([picture, (torch.stack(steps, dim=1) / _STEP_M).tanh()], dim=1)


def turned(tiles: Batch) -> Batch:
    """The points turned about the vertical, and all mirrored, at random."""
    x, y, height = tiles["points"].float().unbind(-1)
    turn, mirror = torch.rand(2, len(x), 1, device=x.device)
    level = torch.complex(x, y * (mirror - 0.5).sign()) * torch.exp(2j * torch.pi * turn)
    *flips, swap = (torch.rand(3) < 0.5).tolist()
    axes = [axis for axis, flip in zip((2, 3), flips, strict=True) if flip]
    flat = {name: tiles[name].flip(axes) for name in ("picture", "maps") if name in tiles}
    flat = {name: each.mT if swap else each for name, each in flat.items()}
    return tiles | flat | {"points": torch.stack([level.real, level.imag, height], dim=-1)}
