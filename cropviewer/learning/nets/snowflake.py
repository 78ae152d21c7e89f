"""SnowflakeNet, from "SnowflakeNet: Point Cloud Completion by Snowflake Point Deconvolution with
Skip-Transformer". Features are (batch, points, width), and positions (batch, points, 3)."""

import torch
from torch import Tensor, nn

from cropviewer.learning.nets.attention import mlp
from cropviewer.learning.nets.pose import Clouds
from cropviewer.learning.nets.sampling import farthest, nearest, take

_NEIGHBOURS = 8
_CENTERS = 48, 16
_SPLITS = 1, 2, 2
_WIDTH = 32  # of the vector attention, and of the features that pass from split to split


class SnowflakeNet(nn.Module):
    def __init__(self, features: int, code_width: int, coarse: int) -> None:
        super().__init__()
        self.abstract = nn.ModuleList(
            _SetAbstraction(before, after, kept)
            for before, after, kept in zip((features, 96), (96, 192), _CENTERS, strict=True)
        )
        self.pool = mlp(192 + 3, 512, code_width)
        self.norm = nn.LayerNorm(code_width)
        self.unfold = nn.Linear(code_width, coarse * _WIDTH)
        self.seed_code = nn.Linear(code_width, _WIDTH)
        self.seed = mlp(2 * _WIDTH, 128, 64, 3)
        self.split = nn.ModuleList(_Deconvolution(code_width, children) for children in _SPLITS)

    def forward(self, points: Tensor) -> Clouds:
        features, positions = points, points[..., :3]
        for abstract in self.abstract:
            features, positions = abstract(features, positions)
        code = self.norm(self.pool(torch.cat([features, positions], dim=-1)).amax(dim=1))
        tokens = self.unfold(code).unflatten(-1, (-1, _WIDTH))
        shape = self.seed_code(code)[:, None].expand_as(tokens)
        coarse = self.seed(torch.cat([tokens, shape], dim=-1)).float()
        count = coarse.shape[1]
        fine, earlier = farthest(torch.cat([coarse, points[:, :count, :3]], dim=1), count), None
        for split in self.split:
            fine, earlier = split(fine, code, earlier)
        return Clouds(code, coarse, fine)


class _VectorAttention(nn.Module):
    """Each point weighs its neighbours channel by channel. With keys from an earlier split, this
    is the skip-transformer; with the queries as keys, the point transformer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.value = mlp(2 * width, width, width)
        self.query, self.key, self.shrink = (nn.Linear(width, _WIDTH) for _ in range(3))
        self.place = mlp(3, _WIDTH, _WIDTH)
        self.weigh = mlp(_WIDTH, _WIDTH, _WIDTH)
        self.leave = nn.Linear(_WIDTH, width)

    def forward(self, queries: Tensor, keys: Tensor, positions: Tensor) -> Tensor:
        around = nearest(positions, positions, _NEIGHBOURS)
        values = queries + self.value(torch.cat([queries, keys], dim=-1))
        place = self.place(positions[:, :, None] - take(positions, around))
        contrast = self.query(queries)[:, :, None] - take(self.key(keys), around)
        weights = self.weigh(contrast + place).softmax(dim=2)
        return values + self.leave((weights * (take(self.shrink(values), around) + place)).sum(2))


class _SetAbstraction(nn.Module):
    """Points arrive in farthest-point order, so the centres are the first `kept` of them."""

    def __init__(self, before: int, after: int, kept: int) -> None:
        super().__init__()
        self.kept = kept
        self.describe = mlp(before + 3, after // 2, after)
        self.norm = nn.LayerNorm(after)
        self.attend = _VectorAttention(after)

    def forward(self, features: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        centers = positions[:, : self.kept]
        around = nearest(centers, positions, _NEIGHBOURS)
        local = take(features, around), take(positions, around) - centers[:, :, None]
        pooled = self.norm(self.describe(torch.cat(local, dim=-1)).amax(dim=2))
        return self.attend(pooled, pooled, centers), centers


class _Deconvolution(nn.Module):
    """Splits each point into children, which stay within a bounded distance of it."""

    def __init__(self, code_width: int, children: int) -> None:
        super().__init__()
        self.count = children
        self.embed = mlp(3, _WIDTH, _WIDTH)
        self.embed_code = nn.Linear(code_width, _WIDTH)
        self.ask = mlp(3 * _WIDTH, 2 * _WIDTH, _WIDTH)
        self.attend = _VectorAttention(_WIDTH)
        self.vary = mlp(_WIDTH, _WIDTH, children * _WIDTH)
        self.join = mlp(2 * _WIDTH, _WIDTH, _WIDTH)
        self.offset = mlp(_WIDTH, _WIDTH, 3)

    def forward(self, parents: Tensor, code: Tensor, keys: Tensor | None) -> tuple[Tensor, Tensor]:
        each = self.embed(parents)
        shared = each.amax(dim=1), self.embed_code(code)
        queries = self.ask(torch.cat([each, *(s[:, None].expand_as(each) for s in shared)], -1))
        features = self.attend(queries, queries if keys is None else keys, parents)
        varied = self.vary(features).view(len(parents), -1, _WIDTH)
        children = self.join(torch.cat([varied, features.repeat_interleave(self.count, 1)], -1))
        return parents.repeat_interleave(self.count, 1) + self.offset(children).tanh(), children
