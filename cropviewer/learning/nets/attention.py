"""The blocks of "PointAttN: You Only Need Attention for Point Cloud Completion", and the
3D positional gated MLP that SCPAN adds to them. Features are (batch, points, width)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEADS = 4
_OCTAVES = 4


def mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in zip(widths, widths[1:], strict=False):
        layers += [nn.Linear(before, after), nn.GELU()]
    return nn.Sequential(*layers[:-1])


def start_at_zero(*heads: nn.Sequential) -> None:
    for head in heads:
        for parameter in head[-1].parameters():
            nn.init.zeros_(parameter)


class Attention(nn.Module):
    """Queries attend to a context, and then pass through a feed-forward layer."""

    def __init__(self, width_in: int, width: int, hidden: int) -> None:
        super().__init__()
        self.enter = nn.Sequential(nn.Linear(width_in, width), nn.LayerNorm(width))
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.mix = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)
        self.feed = mlp(width, hidden, width)

    def attend(self, queries: Tensor, context: Tensor) -> Tensor:
        query, key, value = (
            part.unflatten(-1, (_HEADS, -1)).transpose(1, 2)
            for part in (self.query(queries), *self.key_value(context).chunk(2, dim=-1))
        )
        # Spelt out: torch's fused kernel is slow to train in bfloat16 on a CPU.
        weights = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(dim=-1)
        found = (weights @ value).transpose(1, 2).flatten(2)
        features = self.norm(queries + self.mix(found))
        return features + self.feed(features)


class SelfFeatureAugmentation(Attention):
    """SFA: every point attends to every other."""

    def forward(self, features: Tensor) -> Tensor:
        entered = self.enter(features)
        return self.attend(entered, entered)


class GeometricDetailsPerception(Attention):
    """GDP: a farthest-point subset attends to the whole set. The width doubles.

    Points arrive in farthest-point order, so the subset is the first `kept` of them.
    """

    def __init__(self, width: int, hidden: int, kept: int) -> None:
        super().__init__(width, width, hidden)
        self.kept = kept

    def forward(self, features: Tensor) -> Tensor:
        entered = self.enter(features)
        found = self.attend(entered[:, : self.kept], entered)
        return torch.cat([features[:, : self.kept], found], dim=-1)


class Ungated(nn.Module):
    """Stands where SCPAN has its gated MLP."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, features: Tensor, positions: Tensor) -> Tensor:
        return features


class PositionalGatedMlp(nn.Module):
    """An MLP whose gate knows where each point is, through sines of its three coordinates."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.value_gate = nn.Linear(width, 2 * width)
        self.place = nn.Linear(3 * 2 * _OCTAVES, width, bias=False)
        self.leave = nn.Linear(width, width)

    def forward(self, features: Tensor, positions: Tensor) -> Tensor:
        frequencies = 2.0 ** torch.arange(_OCTAVES, device=positions.device)
        angles = (positions[..., None] * frequencies).flatten(-2)
        value, gate = self.value_gate(features).chunk(2, dim=-1)
        gate = gate + self.place(torch.cat([angles.sin(), angles.cos()], dim=-1))
        return features + self.leave(value * functional.silu(gate))
