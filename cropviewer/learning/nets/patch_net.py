"""A second opinion on an ear's size and pose, from a small picture of it among its leaves.

Convolutions find edges; then each slice across the ear is a token, and the tokens mix along it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.learning.nets.attention import mlp, start_at_zero
from cropviewer.learning.nets.pose import POSE_OUTPUTS, Pose

# A patch is (4, *CELLS) bytes, where LEVELS stands for 1. Its channels are the mask, where depth
# is known, fine relief, and steps to things before or behind. Its layout is the logarithms of its
# inner length, its inner breadth and its reach beyond, then whether the picture's frame cuts it.
CELLS = 96, 40  # along and across
BORDER_CELLS = 16, 6  # on each side; they hold the surroundings, and the rest the fragment
LEVELS = 127

_SLICES = CELLS[0] // 4
_EDGES, _TOKEN, _CODE = 40, 96, 192


class PatchNet(nn.Module):
    def __init__(self, context_features: int, seeds: int) -> None:
        super().__init__()
        self.edges = nn.Sequential(
            nn.Conv2d(4, 16, 4, 2, 1), nn.SiLU(), nn.Conv2d(16, _EDGES, 2, 2)
        )
        self.refine = nn.Conv2d(_EDGES, _EDGES, 3, padding=1)
        self.slice = nn.Linear(_EDGES * CELLS[1] // 4 + 16, _TOKEN)
        self.place = nn.Parameter(torch.randn(_SLICES * _TOKEN) / 5)
        self.context = mlp(context_features + 4, _TOKEN, 2 * _TOKEN + _CODE)
        self.near = _Gated(_TOKEN, _TOKEN, span=3)
        self.halve = nn.Linear(2 * _TOKEN, _TOKEN)
        self.far = nn.Sequential(
            _Gated(_TOKEN, _TOKEN, span=3), _Gated(_TOKEN, _TOKEN, span=3), nn.LayerNorm(_TOKEN)
        )
        self.narrow = nn.Linear(_TOKEN, 32)
        self.join = nn.Linear(32 * _SLICES // 2 + 2 * _TOKEN, _CODE)
        self.think = nn.Sequential(_Gated(_CODE, 128), _Gated(_CODE, 128), nn.LayerNorm(_CODE))
        self.pose, self.seeds = mlp(_CODE, POSE_OUTPUTS), mlp(_CODE, 3 * seeds)
        start_at_zero(self.pose, self.seeds)

    def forward(self, patch: Tensor, layout: Tensor, context: Tensor) -> tuple[Tensor, Pose]:
        """How far the usual shape's seeds move, which only serves training, and the pose."""
        cells = patch.contiguous(memory_format=torch.channels_last) / LEVELS
        given = torch.cat([context, layout * layout.new_tensor([5, 3, 1, 1])], dim=-1)
        gain, shift, hint = self.context(given)[:, None].split([_TOKEN, _TOKEN, _CODE], dim=-1)
        edges = self.edges(2 * cells)
        edges = functional.silu(edges + self.refine(functional.silu(edges)))
        profile = _profile(cells, layout[:, 1:2].exp()).view(len(cells), _SLICES, -1)
        tokens = self.slice(torch.cat([edges.permute(0, 2, 3, 1).flatten(2), profile], dim=-1))
        tokens = self.near(tokens * (1 + gain) + shift + self.place.view(_SLICES, -1))
        tokens = self.far(self.halve(tokens.view(len(cells), -1, 2 * _TOKEN)))
        pooled = self.narrow(tokens).flatten(1), tokens.amax(dim=1), tokens.mean(dim=1)
        code = self.think(self.join(torch.cat(pooled, dim=-1))[:, None] + hint)[:, 0]
        return self.seeds(code).unflatten(-1, (-1, 3)) / 4, Pose.read(self.pose(code))


def _profile(cells: Tensor, breadth: Tensor) -> Tensor:
    """The mask's breadth, middle, relief and presence in each row of cells. Convolutions are slow
    to learn these to a fraction of a cell."""
    mask, known, relief, _ = cells.unbind(dim=1)
    inner = CELLS[1] - 2 * BORDER_CELLS[1]
    across = (torch.arange(CELLS[1], device=cells.device) - (CELLS[1] - 1) / 2) / inner
    count, usable = mask.sum(dim=-1), mask * known
    features = [
        (6 * breadth * count / inner - 5).clamp(min=-2),
        4 * breadth * (mask * across).sum(dim=-1) / (count + 0.1),
        4 * (usable * relief).sum(dim=-1) / (usable.sum(dim=-1) + 0.1),
        (count > 0.5).float(),
    ]
    return torch.stack(features, dim=-1)


class _Gated(nn.Module):
    """A residual gated layer on tokens (batch, tokens, width), each reading `span` of them."""

    def __init__(self, width: int, hidden: int, span: int = 1) -> None:
        super().__init__()
        self.span = span
        self.norm = nn.LayerNorm(width)
        self.value_gate = nn.Linear(span * width, 2 * hidden)
        self.leave = nn.Linear(hidden, width)

    def forward(self, tokens: Tensor) -> Tensor:
        padded = functional.pad(self.norm(tokens), (0, 0, self.span // 2, self.span // 2))
        read = torch.cat([padded[:, k : k + tokens.shape[1]] for k in range(self.span)], dim=-1)
        value, gate = self.value_gate(read).chunk(2, dim=-1)
        return tokens + self.leave(value * functional.silu(gate))
