"""The Chamfer distance between two clouds."""

import torch
from torch import Tensor


def chamfer(a: Tensor, b: Tensor) -> Tensor:
    """For clouds (batch, points, 3), the mean distance to the nearest point, summed both ways."""
    # Searching outside the graph leaves gradients only for the nearest pairs.
    with torch.no_grad():
        gaps = torch.baddbmm(b.square().sum(-1)[:, None], a, b.mT, alpha=-2)
        gaps += a.square().sum(-1, keepdim=True)
        in_b, in_a = gaps.min(dim=2).indices, gaps.min(dim=1).indices
    from_a = a - b.take_along_dim(in_b[..., None], dim=1)
    from_b = b - a.take_along_dim(in_a[..., None], dim=1)
    return from_a.norm(dim=-1).mean(dim=1) + from_b.norm(dim=-1).mean(dim=1)
