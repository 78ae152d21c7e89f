"""Choosing points from clouds (batch, points, 3)."""

import torch
from torch import Tensor


def take(values: Tensor, indices: Tensor) -> Tensor:
    """The rows (batch, ..., width) of `values` (batch, points, width) at indices (batch, ...)."""
    offsets = torch.arange(len(values), device=values.device)[:, None] * values.shape[1]
    rows = values.flatten(0, 1).index_select(0, (indices.flatten(1) + offsets).flatten())
    return rows.view(*indices.shape, -1)


@torch.no_grad()
def nearest(queries: Tensor, points: Tensor, count: int) -> Tensor:
    """Indices (batch, queries, count) of each query's nearest points."""
    with torch.autocast(points.device.type, enabled=False):
        return torch.cdist(queries.float(), points.float()).topk(count, largest=False).indices


def farthest(points: Tensor, count: int) -> Tensor:
    """A farthest-point sample."""
    coordinates = points.detach().float().mT.contiguous()
    gaps = torch.full_like(coordinates[:, 0], torch.inf)
    chosen = [gaps.argmax(dim=1)]
    for _ in range(count - 1):
        last = coordinates.take_along_dim(chosen[-1][:, None, None], dim=2)
        gaps = torch.minimum(gaps, (coordinates - last).square().sum(dim=1))
        chosen.append(gaps.argmax(dim=1))
    return take(points, torch.stack(chosen, dim=1))
