"""A fragment's mirror images, along x and along y. All four are equally real, so they multiply the
training examples, and averaging the answers to all four evens out a network's errors."""

import torch
from torch import Tensor

from cropviewer.ears.encoding import MIRRORED_CONTEXT_FEATURES, MIRRORED_POINT_FEATURES, Encoded
from cropviewer.learning.loop import Batch
from cropviewer.learning.nets.pose import Pose

_SIGNS = torch.tensor([[1.0, 1, 1], [-1, 1, 1], [1, -1, 1], [-1, -1, 1]])


def mirrored_at_random(examples: Batch) -> Batch:
    signs = _SIGNS[torch.randint(len(_SIGNS), (len(examples["axis"]),))].to(examples["axis"])
    # In the box's own frame, which follows the axis, either mirror reverses y.
    rings, odd = examples["rings"], signs.prod(dim=-1) < 0
    flipped = rings.flip(2) * rings.new_tensor([1, -1, 1])
    return _mirrored(examples, signs) | {
        "center": examples["center"] * signs,
        "axis": examples["axis"] * signs,
        "rings": torch.where(odd[:, None, None, None], flipped, rings),
    }


def mirror_images(encoded: Encoded, device: torch.device) -> Batch:
    """The four images of one fragment, the first of them unchanged."""
    question = {
        name: torch.tensor(array, device=device) for name, array in encoded.question.items()
    }
    copies = {name: values.expand(len(_SIGNS), *values.shape) for name, values in question.items()}
    return _mirrored(copies, _SIGNS.to(device))


def pooled(answers: list[Pose]) -> Pose:
    """One pose from the networks' answers to `mirror_images`."""
    pose = Pose(*map(torch.cat, zip(*answers, strict=True)))
    signs = _SIGNS.repeat(len(answers), 1).to(pose.axis)
    way = (pose.axis * signs @ pose.axis[0]).sign()
    pose = pose._replace(
        center=pose.center * signs,
        axis=pose.axis * signs * way[:, None],
        tip_last=pose.tip_last * way,
    )
    return Pose(*(values.mean(dim=0) for values in pose))


def _mirrored(batch: Batch, signs: Tensor) -> Batch:
    points, context, patch = (batch[name].clone() for name in ("points", "context", "patch"))
    for way, sign in enumerate(signs.T[:2]):
        points[..., MIRRORED_POINT_FEATURES[way]] *= sign[:, None, None]
        context[:, MIRRORED_CONTEXT_FEATURES[way]] *= sign[:, None]
        patch[sign < 0] = patch[sign < 0].flip(2 + way)
    return batch | {"points": points, "context": context, "patch": patch}
