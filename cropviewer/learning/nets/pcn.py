"""PCN, from "PCN: Point Completion Network": two PointNets, dense layers, and folded patches."""

import torch
from torch import Tensor, nn

from cropviewer.learning.nets.attention import mlp
from cropviewer.learning.nets.pose import Clouds

_PATCH = [[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]]


class Pcn(nn.Module):
    def __init__(self, features: int, code_width: int, coarse: int) -> None:
        super().__init__()
        self.first = mlp(features, 64, 128)
        self.second = mlp(256, 256, code_width)
        self.norm = nn.LayerNorm(code_width)
        self.coarse = mlp(code_width, 768, 768, 3 * coarse)
        self.fold_code = nn.Linear(code_width, 128)
        self.fold_place = nn.Linear(2 + 3, 128)
        self.fold = nn.Sequential(nn.GELU(), mlp(128, 128, 3))

    def forward(self, points: Tensor) -> Clouds:
        each = self.first(points)
        both = torch.cat([each, each.amax(dim=1, keepdim=True).expand_as(each)], dim=-1)
        code = self.norm(self.second(both).amax(dim=1))
        coarse = self.coarse(code).float().unflatten(-1, (-1, 3))
        centers = coarse.repeat_interleave(len(_PATCH), dim=1)
        grid = coarse.new_tensor(_PATCH).repeat(*coarse.shape[:2], 1)
        place = self.fold_place(torch.cat([grid, centers], dim=-1))
        return Clouds(code, coarse, centers + self.fold(place + self.fold_code(code)[:, None]) / 4)
