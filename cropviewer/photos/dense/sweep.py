"""The plane sweep: which level plane makes other photos look most like one tile of a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cropviewer.core.arrays import Floats, Ints

APRON = 4  # pixels around a tile that its windows reach
NODES = 5  # along each side of a tile, where its warp is exact
_WINDOW = 25
_NOISE = (0.35 / 255) ** 2 * _WINDOW  # texture fainter than this matches nothing
_UNSEEN = 0.35  # the score of a photo that is no help, however unlike it is
_LEAST_SCORE = 0.5
_LEAST_LEAD = 0.03
_PIXELS_AT_ONCE = {"cpu": 80_000}  # what stays in a core's cache
_PIXELS_ON_A_GPU = 20_000_000


@dataclass(frozen=True)
class Partner:
    grey: Floats
    nodes: Floats  # (planes, NODES, NODES, 2): where each plane puts the tile's nodes in `grey`


def sweep(tile: Floats, partners: Sequence[Partner], planes: Ints, device: torch.device) -> Floats:
    """Each pixel's plane, between the numbers in `planes`, or NaN where none is clearly best.

    `tile` has an apron, and the answer has none.
    """
    ours = torch.from_numpy(tile).to(device)
    warps = [_cropped(partner, device) for partner in partners]
    total = _box(ours) / _WINDOW
    spread = (_box(ours * ours) - total * total * _WINDOW + _NOISE).rsqrt()
    at_once = max(_PIXELS_AT_ONCE.get(device.type, _PIXELS_ON_A_GPU) // tile.size, 1)
    scores = []
    for first in range(0, len(planes), at_once):
        warped = (_warp(grey, nodes[first : first + at_once], tile.shape) for grey, nodes in warps)
        likeness = _best_two([_correlation(ours, total, spread, theirs) for theirs in warped])
        # A pixel's own window counts as much as all those around it, which keeps edges in place.
        scores.append(torch.add(likeness[:, 2:-2, 2:-2], _box(likeness), alpha=1 / _WINDOW) / 2)
    return _peaks(torch.cat(scores), torch.from_numpy(planes).to(device)).cpu().numpy()


def _cropped(partner: Partner, device: torch.device) -> tuple[Tensor, Tensor]:
    """The part of its photo that is needed, in a rim of NaN, and its nodes from -1 to 1 in that."""
    size = partner.grey.shape[::-1]
    nodes = np.nan_to_num(partner.nodes, nan=-1e6)
    whole = nodes[np.isfinite(partner.nodes).all(axis=(1, 2, 3))].reshape(-1, 2)
    low = np.clip(whole.min(axis=0, initial=1e6) - 3, 0, size).astype(int)
    high = np.clip(whole.max(axis=0, initial=0) + 3, low, size).astype(int)
    grey = np.full(high[::-1] - low[::-1] + 2, np.nan, np.float32)
    grey[1:-1, 1:-1] = partner.grey[low[1] : high[1], low[0] : high[0]]
    nodes = ((nodes - low + 1) / (high - low + 2) * 2 - 1).astype(np.float32)
    return torch.from_numpy(grey).to(device), torch.from_numpy(nodes).to(device)


def _warp(grey: Tensor, nodes: Tensor, shape: tuple[int, ...]) -> Tensor:
    """A level plane's warp is smooth, lens distortion and all, so a polynomial carries it."""
    rows, columns = _bases(shape, grey.device)
    grid = (rows @ (nodes.flatten(2) @ columns)).view(1, -1, shape[1], 2)
    warped = functional.grid_sample(grey[None, None], grid, "bilinear", "border", False)
    return warped.view(-1, *shape)


@lru_cache(64)
def _bases(shape: tuple[int, ...], device: torch.device) -> tuple[Tensor, Tensor]:
    """Lagrange's weights down a tile, and across it with x and y side by side."""
    powers = np.linalg.inv(np.vander(np.linspace(-1, 1, NODES)))
    rows, columns = (np.vander(np.linspace(-1, 1, count), NODES) @ powers for count in shape)
    return (
        torch.tensor(rows, dtype=torch.float32, device=device),
        torch.tensor(np.kron(columns.T, np.eye(2)), dtype=torch.float32, device=device),
    )


def _box(values: Tensor) -> Tensor:
    """Sums of 5 by 5, in three additions each way."""
    for axis in (-2, -1):
        count = values.shape[axis]
        pairs = values.narrow(axis, 0, count - 2) + values.narrow(axis, 1, count - 2)
        fours = pairs.narrow(axis, 0, count - 4) + pairs.narrow(axis, 2, count - 4)
        values = fours.add_(values.narrow(axis, 4, count - 4))
    return values


def _correlation(ours: Tensor, mean: Tensor, spread: Tensor, theirs: Tensor) -> Tensor:
    total = _box(theirs)
    shared = _box(theirs * ours).addcmul_(total, mean, value=-1)
    own = _box(theirs.square_()).addcmul_(total, total, value=-1 / _WINDOW).add_(_NOISE).rsqrt_()
    return shared.mul_(own).mul_(spread).nan_to_num_(0).clamp_(min=_UNSEEN)


def _best_two(scores: list[Tensor]) -> Tensor:
    """Their mean. The other photos may have the place hidden."""
    best, second = scores[0], torch.full_like(scores[0], _UNSEEN)
    for score in scores[1:]:
        torch.maximum(second, torch.minimum(best, score), out=second)
        torch.maximum(best, score, out=best)
    return best.add_(second).div_(2)


def _peaks(scores: Tensor, planes: Tensor) -> Tensor:
    top, best = scores.max(dim=0, keepdim=True)
    inner = best.clamp(1, len(planes) - 2)
    before, after = scores.gather(0, inner - 1), scores.gather(0, inner + 1)
    # A best plane at the end of a run of planes is no peak: a better one may lie beyond.
    sure = (inner == best) & (planes[inner + 1] - planes[inner - 1] == 2) & (top > _LEAST_SCORE)
    for aside in range(-2, 3):
        scores.scatter_(0, (best + aside).clamp(0, len(planes) - 1), _UNSEEN)
    sure &= top - scores.amax(dim=0) > _LEAST_LEAD
    between = (after - before) / (2 * (2 * top - before - after)).clamp(min=1e-6)
    return torch.where(sure, planes[best] + between, torch.nan)[0]
