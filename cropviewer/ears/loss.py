"""What SCPAN is trained to get right."""

import torch
from torch import Tensor
from torch.nn import functional

from cropviewer.ears.encoding import MIRRORED_CONTEXT_FEATURES, MIRRORED_POINT_FEATURES
from cropviewer.learning.chamfer import chamfer
from cropviewer.learning.loop import Batch
from cropviewer.learning.nets.scpan import Scpan

_WEIGHTS = {
    "chamfer": 0.5,
    "rings": 8.0,
    "size": 10.0,
    "center": 5.0,
    "axis": 3.0,
    "doubt": 0.1,
    "end_hidden": 0.3,
    "tip": 0.2,
}


def completion_loss(network: Scpan, truth: Batch) -> Tensor:
    """The paper's multi-scale Chamfer distance, plus the errors of what users read."""
    guess = network(truth["points"], truth["context"])
    pose = guess.pose
    # Rings may run either way along an ear; which end is the tip is a question of its own.
    tip_last = (pose.axis * truth["axis"]).sum(dim=-1) > 0
    turned = truth["rings"].flip(1, 2) * truth["rings"].new_tensor([-1, -1, 1])
    rings = torch.where(tip_last[:, None, None, None], truth["rings"], turned)
    seeds = rings[:, ::2, ::2]

    size_m = truth["scale_m"][:, :2] * truth["log_size"].exp()
    proportions = (size_m[:, [0, 1, 1]] / size_m.prod(dim=-1, keepdim=True).sqrt())[:, None]
    scales = (guess.seeds, seeds), (guess.rings, rings)
    size_error = (pose.log_size - truth["log_size"]).abs()
    center_error_m = ((pose.center - truth["center"]) * truth["scale_m"]).norm(dim=-1)
    # An error counts for more where little doubt is expected, or the hopeless views, whose errors
    # are ten times larger, would decide everything.
    attention = (0.04 / pose.log_doubt.detach().exp()).sqrt().clamp(0.4, 2.5)
    terms = {
        "chamfer": sum(
            chamfer(a.flatten(1, 2) * proportions, b.flatten(1, 2) * proportions) for a, b in scales
        ),
        "rings": sum((a - b).abs().mean() for a, b in scales),
        "size": attention * size_error,
        "center": center_error_m / size_m[:, 0],
        "axis": torch.linalg.cross(pose.axis, truth["axis"]).norm(dim=-1),
        "doubt": size_error.detach() / pose.log_doubt.exp() + pose.log_doubt + 4,
        "end_hidden": functional.binary_cross_entropy_with_logits(
            pose.end_hidden, truth["end_hidden"]
        ),
        "tip": functional.binary_cross_entropy_with_logits(pose.tip_last, tip_last.float()),
    }
    return torch.stack([_WEIGHTS[k] * torch.as_tensor(v).mean() for k, v in terms.items()]).sum()


def mirrored_at_random(batch: Batch) -> Batch:
    """Each example mirrored along x, along y, both or neither, which are all equally real."""
    batch = {name: values.clone() for name, values in batch.items()}
    for way in (0, 1):
        rows = torch.rand(len(batch["axis"]), device=batch["axis"].device) < 0.5
        sign = 1 - 2 * rows.float()[:, None]
        batch["points"][..., MIRRORED_POINT_FEATURES[way]] *= sign[..., None]
        batch["context"][:, MIRRORED_CONTEXT_FEATURES[way]] *= sign
        batch["center"][:, [way]] *= sign
        batch["axis"][:, [way]] *= sign
        # In the box's own frame, which follows the axis, either mirror reverses y.
        rings = batch["rings"]
        rings[rows] = rings[rows].flip(2) * rings.new_tensor([1, -1, 1])
    return batch
