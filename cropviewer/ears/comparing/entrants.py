"""The compared networks, each with its loss and its way to an estimate.

All read the same points and features, and have the same head for size and pose, so that what is
compared is their encoders and their decoders.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.ears.comparing.estimate import Estimate
from cropviewer.ears.encoding import AWAY, CONTEXT_FEATURES, POINT_FEATURES, Encoded
from cropviewer.ears.loss import completion_loss, pose_loss, true_size_m
from cropviewer.ears.mirrors import mirror_images, pooled
from cropviewer.ears.model import PlacedBox, as_array, ask, place_box
from cropviewer.learning.chamfer import chamfer
from cropviewer.learning.devices import best_device, fast_products
from cropviewer.learning.loop import Batch, Loss
from cropviewer.learning.nets.attention import mlp, start_at_zero
from cropviewer.learning.nets.pcn import Pcn
from cropviewer.learning.nets.pointattn import PointAttN
from cropviewer.learning.nets.pose import POSE_OUTPUTS, Clouds, Pose
from cropviewer.learning.nets.scpan import PRESETS, Scpan, with_context
from cropviewer.learning.nets.snowflake import SnowflakeNet

SIZE = PRESETS["compact"]

_FEATURES = POINT_FEATURES + CONTEXT_FEATURES
_CHAMFER_WEIGHT = 4.0  # about what SCPAN's two terms for the surface come to


@dataclass(frozen=True)
class Entrant:
    network: nn.Module
    loss: Loss
    estimate: Callable[[Encoded], Estimate]


class Posed(nn.Module):
    """A network that gives unordered points, with SCPAN's head for size and pose."""

    def __init__(self, completer: nn.Module) -> None:
        super().__init__()
        self.completer = completer
        self.context = mlp(CONTEXT_FEATURES, SIZE.prior_width, SIZE.code_width)
        self.pose = mlp(SIZE.code_width, SIZE.code_width, POSE_OUTPUTS)
        start_at_zero(self.pose)

    def forward(self, batch: Batch) -> tuple[Clouds, Pose]:
        clouds = self.completer(with_context(batch["points"].float(), batch["context"]))
        return clouds, Pose.read(self.pose(clouds.code + self.context(batch["context"])))

    def loss(self, truth: Batch) -> Tensor:
        with fast_products(truth["axis"].device):
            clouds, pose = self(truth)
        unit_m = true_size_m(truth)[:, :2].prod(dim=-1).sqrt()[:, None, None]
        surface = _true_surface_m(truth) / unit_m[..., None]
        stretch = truth["scale_m"][:, None] / 2 / unit_m
        scales = (clouds.coarse, surface[:, ::2, ::2]), (clouds.fine, surface)
        distances = [chamfer(points * stretch, true.flatten(1, 2)) for points, true in scales]
        return pose_loss(pose, truth) + _CHAMFER_WEIGHT * torch.stack(distances).sum(dim=0).mean()

    @torch.inference_mode()
    def estimate(self, encoded: Encoded) -> Estimate:
        clouds, pose = self(mirror_images(encoded, best_device()))
        frame = encoded.frame
        placed = PlacedBox(frame.scale_m / 2, frame.rotation, frame.origin)
        return _estimate(place_box(pooled([pose]), frame), placed, clouds.fine[0], clouds.coarse[0])


def _rival(kind: Callable[..., nn.Module], *sizes: object) -> Entrant:
    network = Posed(kind(*sizes, SIZE.seeds))
    return Entrant(network, network.loss, network.estimate)


def _scpan(gated: bool = True, prior: bool = True, patch: bool = False) -> Entrant:
    size = replace(SIZE, gated=gated, prior=prior, patch=patch)
    network = Scpan(size, POINT_FEATURES, CONTEXT_FEATURES)

    def estimate(encoded: Encoded) -> Estimate:
        guess = ask(network, encoded)
        box = place_box(guess.pose, encoded.frame)
        return _estimate(box, box, guess.rings, guess.seeds)

    return Entrant(network, partial(completion_loss, network), estimate)


def _estimate(box: PlacedBox, around: PlacedBox, fine: Tensor, coarse: Tensor) -> Estimate:
    """`around` is the box in whose sides the points are given."""
    clouds = (
        as_array(points).reshape(-1, 3) * around.sides_m @ around.rotation.T + around.center
        for points in (fine, coarse)
    )
    return Estimate(box.sides_m[0], box.sides_m[1], box.center, box.rotation[:, 0], *clouds)


def _true_surface_m(truth: Batch) -> Tensor:
    """The true rings in the fragment's frame."""
    x = truth["axis"]
    y = functional.normalize(torch.linalg.cross(x.new_tensor(AWAY).expand_as(x), x), dim=-1)
    axes = torch.stack([x, y, torch.linalg.cross(x, y)], dim=1) * true_size_m(truth)[..., None]
    return truth["rings"] @ axes[:, None] + (truth["center"] * truth["scale_m"])[:, None, None]


ENTRANTS: dict[str, Callable[[], Entrant]] = {
    "scpan": _scpan,
    "scpan_patch": partial(_scpan, patch=True),
    "scpan_no_gate": partial(_scpan, gated=False),
    "scpan_no_prior": partial(_scpan, prior=False),
    "scpan_neither": partial(_scpan, gated=False, prior=False),
    "pointattn": partial(_rival, PointAttN, SIZE, _FEATURES),
    "snowflakenet": partial(_rival, SnowflakeNet, _FEATURES, SIZE.code_width),
    "pcn": partial(_rival, Pcn, _FEATURES, SIZE.code_width),
}
