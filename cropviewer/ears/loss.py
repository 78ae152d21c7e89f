"""What the completion networks are trained to get right."""

import torch
from torch import Tensor
from torch.nn import functional

from cropviewer.learning.chamfer import chamfer
from cropviewer.learning.devices import fast_products
from cropviewer.learning.loop import Batch
from cropviewer.learning.nets.pose import Pose
from cropviewer.learning.nets.scpan import Scpan

_CHAMFER_WEIGHT, _RINGS_WEIGHT = 0.5, 8.0
_POSE_WEIGHTS = {
    "size": 10.0,
    "center": 5.0,
    "axis": 3.0,
    "doubt": 0.1,
    "end_hidden": 0.3,
    "tip": 0.2,
}


def completion_loss(network: Scpan, truth: Batch) -> Tensor:
    """The paper's multi-scale Chamfer distance, plus the errors of what users read."""
    with fast_products(truth["axis"].device):
        guess = network(truth["points"].float(), truth["context"])
    rings = _rings_along(guess.pose, truth)
    size_m = true_size_m(truth)
    proportions = (size_m / size_m[:, :2].prod(dim=-1, keepdim=True).sqrt())[:, None]
    total = pose_loss(guess.pose, truth) + patch_loss(network, truth)
    for a, b in (guess.seeds, rings[:, ::2, ::2]), (guess.rings, rings):
        distance = chamfer(a.flatten(1, 2) * proportions, b.flatten(1, 2) * proportions)
        total = total + _CHAMFER_WEIGHT * distance.mean() + _RINGS_WEIGHT * (a - b).abs().mean()
    return total


def patch_loss(network: Scpan, truth: Batch) -> Tensor:
    """The PatchNet answers for itself, so that its errors stay unlike SCPAN's and cancel them."""
    if network.patch is None:
        return truth["axis"].new_zeros(())
    with fast_products(truth["axis"].device):
        moved, pose = network.patch(truth["patch"], truth["layout"], truth["context"])
    wanted = (_rings_along(pose, truth) - network.prior_shape)[:, ::2, ::2].flatten(1, 2)
    return pose_loss(pose, truth) + 2 * _RINGS_WEIGHT * (moved - wanted).abs().mean()


def pose_loss(pose: Pose, truth: Batch) -> Tensor:
    size_error = (pose.log_size - truth["log_size"]).abs()
    center_error_m = ((pose.center - truth["center"]) * truth["scale_m"]).norm(dim=-1)
    # An error counts for more where little doubt is expected, or the hopeless views, whose errors
    # are ten times larger, would decide everything.
    attention = (0.04 / pose.log_doubt.detach().exp()).sqrt().clamp(0.4, 2.5)
    surprise = functional.binary_cross_entropy_with_logits
    terms = {
        "size": attention * size_error,
        "center": center_error_m / true_size_m(truth)[:, 0],
        "axis": torch.linalg.cross(pose.axis, truth["axis"]).norm(dim=-1),
        "doubt": size_error.detach() / pose.log_doubt.exp() + pose.log_doubt + 4,
        "end_hidden": surprise(pose.end_hidden, truth["end_hidden"]),
        "tip": surprise(pose.tip_last, _tip_last(pose, truth).float()),
    }
    return torch.stack([_POSE_WEIGHTS[name] * term.mean() for name, term in terms.items()]).sum()


def true_size_m(truth: Batch) -> Tensor:
    """The sides (batch, 3) of the true boxes."""
    return truth["scale_m"] * truth["log_size"][:, [0, 1, 1]].exp()


def _tip_last(pose: Pose, truth: Batch) -> Tensor:
    return (pose.axis * truth["axis"]).sum(dim=-1) > 0


def _rings_along(pose: Pose, truth: Batch) -> Tensor:
    """Rings may run either way along an ear; which end is the tip is a question of its own."""
    turned = truth["rings"].flip(1, 2) * truth["rings"].new_tensor([-1, -1, 1])
    return torch.where(_tip_last(pose, truth)[:, None, None, None], truth["rings"], turned)
