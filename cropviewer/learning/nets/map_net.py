"""A small convolutional network that turns a picture into features at a quarter of its size."""

import torch
from torch import Tensor, nn
from torch.nn import functional

SHRINK = 4


class MapNet(nn.Module):
    """Its `context` is what is known of the whole picture."""

    def __init__(self, channels: int, context: int, width: int) -> None:
        super().__init__()
        half = width // 2
        self.fine = nn.Sequential(nn.Conv2d(channels, half, 4, 2, 1), nn.SiLU(), _Block(half, 1))
        self.halve = nn.Conv2d(half, width, 2, 2)
        self.of_context = nn.Linear(context, 2 * width)
        self.near, self.far = _Block(width, 1), _Block(width, 2)
        self.of_whole = nn.Linear(width, width)
        self.last = nn.Sequential(
            nn.SiLU(), nn.Conv2d(width, width, 1), nn.SiLU(), nn.Conv2d(width, width, 1)
        )

    def forward(self, picture: Tensor, weights: Tensor, context: Tensor) -> Tensor:
        """`weights` (batch, 1, rows, columns) of the small cells add up to one."""
        gain, shift = self.of_context(context)[..., None, None].chunk(2, dim=1)
        cells = self.halve(self.fine(picture.contiguous(memory_format=torch.channels_last)))
        cells = self.far(self.near(cells * (1 + gain) + shift))
        whole = (functional.silu(cells) * weights).sum(dim=(2, 3))
        return cells + self.last(cells + self.of_whole(whole)[..., None, None])


class _Block(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.spread = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.mix = nn.Conv2d(width, width, 1)

    def forward(self, cells: Tensor) -> Tensor:
        return cells + self.mix(functional.silu(self.spread(cells)))
