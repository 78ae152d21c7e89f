"""NeuS (Wang and others, 2021) on grids: opacity comes from a signed distance to one surface."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.learning.nets.radiance import RadianceField

_PACE, _SHARPNESS_PACE = 0.25, 0.02
_EIKONAL, _SMOOTHNESS = 3e-4, 3e-4


class SignedDistanceField(RadianceField):
    def __init__(self, shape: tuple[int, int, int], map_shape: tuple[int, int]) -> None:
        super().__init__(shape, map_shape)
        self.sharpness = nn.Parameter(torch.zeros(()))

    def distances(self) -> Tensor:
        """On the grid. Nothing is learned outside the shell, so the surface stays within it."""
        floor, ceiling = self.shell[..., None]
        z = torch.arange(self.form.shape[-1]).to(floor)
        return (_PACE * self.form[0, 0]).clamp(z - ceiling, z - floor)

    def _start_form(self, distances: Tensor, doubt: Tensor) -> None:
        self.form.copy_(distances / _PACE)
        self.sharpness.copy_(-doubt.median().log() / _SHARPNESS_PACE)

    def _optical_depths(self, form: Tensor, steps: Tensor) -> Tensor:
        # A sample stands for the stretch from halfway back to halfway on.
        distances = functional.pad(_PACE * form, (1, 1), "replicate")
        sharpness = torch.exp(_SHARPNESS_PACE * self.sharpness)
        ends = (sharpness * (distances[:, 1:] + distances[:, :-1]) / 2).clamp(max=12)
        return (-functional.logsigmoid(ends).diff(dim=1)).clamp(min=0)

    def _penalty(self, places: Tensor) -> Tensor:
        """On slopes other than a distance's, and on bends, at one sample of each ray."""
        if not self.training:
            return places.new_zeros(())
        rays, axes = torch.arange(len(places), device=places.device), torch.eye(3).to(places)
        some = places[rays, rays % places.shape[1], None]
        around = _PACE * self._read(self.form, torch.cat([some, some + axes, some - axes], dim=1))
        here, ahead, behind = around.split([1, 3, 3], dim=1)
        slopes: Tensor = torch.linalg.vector_norm(ahead - behind, dim=1) / 2
        bends = (ahead + behind - 2 * here).square().sum(dim=1)
        return _EIKONAL * (slopes - 1).square().mean() + _SMOOTHNESS * bends.mean()
