"""What every completion network answers."""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

POSE_OUTPUTS = 12


class Pose(NamedTuple):
    """Where an ear's box goes, in the fragment's frame and in multiples of its sizes."""

    center: Tensor  # (batch, 3)
    axis: Tensor  # (batch, 3), unit length, from the first ring to the last
    log_size: Tensor  # (batch, 2): length and width
    log_doubt: Tensor  # (batch, 2): the expected error of log_size
    end_hidden: Tensor  # (batch,), a logit
    tip_last: Tensor  # (batch,), a logit: the last ring is the tip

    @classmethod
    def read(cls, outputs: Tensor) -> "Pose":
        """From (batch, POSE_OUTPUTS). Zeros mean the fragment's own box."""
        center, axis, log_size, log_doubt, logits = outputs.float().split([3, 3, 2, 2, 2], dim=-1)
        axis = functional.normalize(axis / 4 + axis.new_tensor([1, 0, 0]), dim=-1)
        return cls(center / 4, axis, log_size / 4, log_doubt - 3, *logits.unbind(-1))


class Completed(NamedTuple):
    """A closed surface in a unit box, and the pose that places the box."""

    seeds: Tensor  # (batch, rings / 2, sectors / 2, 3)
    rings: Tensor  # (batch, rings, sectors, 3)
    pose: Pose


class Clouds(NamedTuple):
    """A completion as unordered points, in the frame of the points that went in."""

    code: Tensor  # (batch, width), which describes the shape
    coarse: Tensor  # (batch, points, 3)
    fine: Tensor
