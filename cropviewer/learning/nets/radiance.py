"""A radiance field on grids, for land that is seen from above. Lengths are in voxels.

Light is gathered only from a shell around a known surface, so a ray needs few samples.
"""

import torch
from numpy import euler_gamma
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.learning.nets.sheen import Sheen

SURFACE = 2 / 3  # how far up the shell the known surface lies
DEEPEST = 8  # and the most that the floor lies under it
_PROBES = 48  # along a ray, to find the shell
_SAMPLES = 16  # within it
_LIT = 6  # the weightiest of those, whose colours are looked up
_DARKEST = 12  # an optical depth; past it, light would only make slow, denormal numbers
# How fast each grid learns, against the others.
_SHAPE_PACE, _TINT_PACE, _MAP_PACE = 0.5, 0.02, 0.01
_PLAINNESS = 0.02  # the weight of the penalty on tints


class RadianceField(nn.Module):
    """A colour is that of a fine map, plus a coarser tint that also varies with height."""

    shell: Tensor  # its floor and its ceiling: (2, x, y)
    size: Tensor

    def __init__(self, shape: tuple[int, int, int], map_shape: tuple[int, int]) -> None:
        super().__init__()
        self.register_buffer("shell", torch.zeros(2, *shape[:2]))
        self.register_buffer("size", torch.tensor(shape) - 1.0, persistent=False)
        self.form = nn.Parameter(torch.zeros(1, 1, *shape))
        self.tints = nn.Parameter(torch.zeros(1, 3, *shape))
        self.map = nn.Parameter(torch.zeros(1, 3, *map_shape))
        self.sheen = Sheen(map_shape)  # fitted last, and added to what `forward` gives

    @torch.no_grad()
    def start_from(self, distances: Tensor, doubt: Tensor, shell: Tensor, colors: Tensor) -> None:
        """A signed distance (x, y, z) to the known surface, how far from it (x, y) the light may
        stop, and its colours from above."""
        self._start_form(distances, doubt)
        self.shell.copy_(shell)
        self.map.copy_(colors.permute(2, 0, 1) / _MAP_PACE)

    def forward(self, starts: Tensor, ways: Tensor, inset: float = 0) -> tuple[Tensor, ...]:
        """Of rays (n, 3): their colours, opacities and ends, and a penalty for a fanciful field.

        `inset` leaves out that much of the grid's sides.
        """
        places, steps, landed = self._samples(starts, ways, inset)
        depths = self._optical_depths(self._read(self.form, places)[..., 0], steps)
        depths = torch.cat([depths[:, :-1], depths[:, -1:] + _DARKEST * landed], dim=1)
        clear = torch.exp(-functional.pad(depths.cumsum(dim=1), (1, 0)).clamp(max=_DARKEST))
        weights, lit = (clear[:, :-1] - clear[:, 1:]).topk(_LIT, dim=1, sorted=False)
        shares = ((weights + 1e-6) / (weights + 1e-6).sum(dim=1, keepdim=True))[..., None]
        shining = places.take_along_dim(lit[..., None], dim=1)
        colors, tints = self.colors(shining)
        light, ends = (shares * colors).sum(dim=1), (shares.detach() * shining).sum(dim=1)
        penalty = _PLAINNESS * tints.square().mean() + self._penalty(places)
        return light, 1 - clear[:, -1], ends, penalty

    def colors(self, places: Tensor) -> tuple[Tensor, Tensor]:
        """At places (n, m, 3), and how much of each is its tint."""
        tints = _TINT_PACE * self._read(self.tints, places)
        return _MAP_PACE * self._read(self.map, places) + tints, tints

    def _start_form(self, distances: Tensor, doubt: Tensor) -> None:
        # Under this density, light stops on average at the surface, and not beneath it.
        logs = -distances.clamp(-1.5, 2.5) / doubt[..., None] - doubt.log()[..., None] - euler_gamma
        self.form.copy_(logs / _SHAPE_PACE)

    def _optical_depths(self, form: Tensor, steps: Tensor) -> Tensor:
        return (_SHAPE_PACE * form).clamp(max=_DARKEST).exp() * steps

    def _penalty(self, places: Tensor) -> Tensor:
        return places.new_zeros(())

    def _read(self, grid: Tensor, places: Tensor) -> Tensor:
        """A map or a volume (1, channels, ...) at places (n, m, 3), as (n, m, channels)."""
        axes = grid.ndim - 2
        at = (places * (2 / self.size) - 1)[..., :axes].flip(-1)
        at = at.reshape(*[1] * (axes - 1), *at.shape)
        values = functional.grid_sample(grid, at, padding_mode="border", align_corners=True)
        return values.reshape(-1, *places.shape[:2]).permute(1, 2, 0)

    @torch.no_grad()
    def _samples(self, starts: Tensor, ways: Tensor, inset: float) -> tuple[Tensor, ...]:
        """Places (n, samples, 3), spread evenly over each ray's way through the shell; the length
        that each stands for; and whether the ray ends on the shell's floor."""
        low = self.size.new_tensor([inset, inset, 0])
        sides = (torch.stack([low, self.size - low])[:, None] - starts) / (ways + 1e-9)
        near = sides.amin(dim=0).amax(dim=1, keepdim=True).clamp(min=0)
        stride = (sides.amax(dim=0).amin(dim=1, keepdim=True) - near).clamp(min=0) / _PROBES
        entries, strides = starts + near * ways, stride * ways
        probes = torch.arange(_PROBES).to(ways) + 0.5
        x, y, z = entries.T[..., None] + strides.T[..., None] * probes
        cells = (x.round_() * self.shell.shape[2] + y.round_()).long()
        floor, ceiling = (level.take(cells.clamp_(0, level.numel() - 1)) for level in self.shell)
        if inset:  # a ray that comes in under the surface would show a cut face, which nobody saw
            kept = (z - floor > (SURFACE * (ceiling - floor)).clamp(max=DEEPEST))[:, :1]
            stride, strides = stride * kept, strides * kept
        sunk = ((z < floor) & (stride > 0)).float()
        buried = sunk.cumsum(dim=1)
        passed = ((z < ceiling) * (buried == sunk).float()).cumsum(dim=1)
        total = passed[:, -1:]
        offset = torch.rand_like(total) if self.training else 0.5
        wanted = (torch.arange(_SAMPLES).to(ways) + offset) * (total / _SAMPLES)
        along = torch.searchsorted(passed, wanted, right=True) + wanted.frac()
        places = entries[:, None] + along[..., None] * strides[:, None]
        return places, total * stride / _SAMPLES, buried[:, -1:] > 0
