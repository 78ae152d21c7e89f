"""A network that says how much heavier or lighter a tile is than its bulk suggests."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.biomass.tiles import LAYERS, SUMMARY
from cropviewer.learning.chamfer import chamfer
from cropviewer.learning.loop import Batch
from cropviewer.learning.nets.attention import mlp, start_at_zero
from cropviewer.learning.nets.bionet import BioNet, Fused
from cropviewer.learning.nets.dgcnn import Dgcnn
from cropviewer.learning.nets.pointnet import PointNet
from cropviewer.learning.nets.pointnet2 import PointNet2

_WIDTH = 48
# Each with the width of its embedding.
_BACKBONES: dict[str, tuple[Callable[[int, int], nn.Module], int]] = {
    "pointnet": (PointNet, 3 * _WIDTH),
    "pointnet2": (PointNet2, 3 * _WIDTH),
    "dgcnn": (Dgcnn, 4 * _WIDTH),
    "bionet": (partial(BioNet, layers=LAYERS), 4 * _WIDTH),
}
_USUAL_G_M3 = 1000
HUBER = 0.15  # in logarithms: a miss past this is a slip as likely as noise
_COMPLETION_WEIGHT, _PROFILE_WEIGHT = 0.1, 0.05


class BiomassNetwork(nn.Module):
    def __init__(self, method: str) -> None:
        super().__init__()
        backbone, width = _BACKBONES[method]
        self.backbone = backbone(2 + SUMMARY, _WIDTH)
        self.norm = nn.LayerNorm(width)
        self.head = mlp(width + SUMMARY, 2 * _WIDTH, _WIDTH, 1)
        start_at_zero(self.head)

    def embed(self, points: Tensor, summary: Tensor) -> Tensor:
        """Of tiles (..., points, 3)."""
        embedding, _ = self._read(points.flatten(0, -3).float(), summary.flatten(0, -2))
        return embedding.unflatten(0, points.shape[:-2])

    def of_plots(self, embeddings: Tensor, bulks_m: Tensor) -> Tensor:
        """The log of each plot's g/m², from its tiles' embeddings (plots, tiles, width)."""
        factors = self.head(embeddings)[..., 0].float()
        return (_USUAL_G_M3 * bulks_m).log() + factors.logsumexp(dim=1) - math.log(factors.shape[1])

    def pretraining_loss(self, tiles: Batch) -> Tensor:
        embedding, fused = self._read(tiles["points"].float(), tiles["summary"])
        logs = self.of_plots(embedding[:, None], tiles["summary"][:, 0].exp())
        loss = functional.smooth_l1_loss(logs, tiles["grams"].log(), beta=HUBER)
        if fused and self.training:
            loss = (
                loss + _COMPLETION_WEIGHT * chamfer(fused.completed, tiles["mass"].float()).mean()
            )
            profile = functional.cross_entropy(fused.profile.float(), tiles["profile"])
            loss = loss + _PROFILE_WEIGHT * profile
        return loss

    def _read(self, points: Tensor, summary: Tensor) -> tuple[Tensor, Fused | None]:
        heights, top_m = points[..., 2:], summary[:, None, 2:3].exp()
        summary = summary / 2
        whole = summary[:, None].expand(-1, points.shape[1], -1)
        found = self.backbone(points, torch.cat([heights / top_m, heights.log(), whole], dim=-1))
        fused = found if isinstance(found, Fused) else None
        pooled = fused.embedding if fused else torch.cat([found[0].mean(dim=1), found[1]], dim=-1)
        return torch.cat([self.norm(pooled.float()), summary], dim=-1), fused


def mirrored(batch: Batch) -> Batch:
    """Each example's tiles, mirrored along the plot or across it at random."""
    points = batch["points"]
    signs = points.new_ones(len(points), 3)
    signs[:, :2] -= 2 * torch.randint(2, (len(points), 2)).to(signs)
    places = {name: batch[name] for name in ("points", "mass") if name in batch}
    return batch | {n: p * signs.view(-1, *[1] * (p.ndim - 2), 3) for n, p in places.items()}
