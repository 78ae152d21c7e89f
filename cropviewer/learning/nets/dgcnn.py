"""The backbone of "Dynamic Graph CNN for Learning on Point Clouds", narrowed for a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.learning.nets.sampling import nearest, take

_NEIGHBOURS = 10
_LEAK = 0.2


class Dgcnn(nn.Module):
    """Four edge convolutions, each over the neighbours in the features of the one before."""

    def __init__(self, width_in: int, width: int) -> None:
        super().__init__()
        widths = 3 + width_in, width // 2, width // 2, width, width
        self.layers = nn.ModuleList(map(EdgeConvolution, widths, widths[1:]))
        self.lift = nn.Sequential(nn.Linear(sum(widths[1:]), 2 * width), nn.LeakyReLU(_LEAK))

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Features (batch, points, 2 * width) of each point, and their maxima."""
        space, own, found = points, torch.cat([points, features], dim=-1), []
        for layer in self.layers:
            space = own = layer(own, nearest(space, space, _NEIGHBOURS))
            found.append(own)
        each = self.lift(torch.cat(found, dim=-1))
        return each, each.amax(dim=1)


class EdgeConvolution(nn.Module):
    def __init__(self, width_in: int, width: int) -> None:
        super().__init__()
        self.of_offset = nn.Linear(width_in, width, bias=False)
        self.of_own = nn.Linear(width_in, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        # The layer is linear and its activation only rises, so the maximum over the edges may be
        # taken first, which spares computing each edge.
        placed = self.of_offset(features)
        farthest = take(placed, neighbours).max(dim=2).values - placed
        return functional.leaky_relu(self.norm(farthest + self.of_own(features)), _LEAK)
