"""Whether anything but the camera's word tells the focal length.

Photos that all look one way fit equally well with any focal length, if heights are stretched to
match. The fit then follows the camera's small systematic errors, and looks certain. So these tests
ask about the flight's shape, and never about how well the photos fit.
"""

from collections.abc import Sequence

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.photos.sfm.block import Block

_TILT, _TILTED_SHARE = np.radians(10), 0.2
_LEAST_RANGE = 0.1  # of known heights, as a share of the flying height
_SURE = 0.005

Heights = tuple[Floats, Floats, Floats]  # places in the block (n, 3), known heights, deviations


def looks_several_ways(block: Block) -> bool:
    ahead = block.rotations[:, 2]
    usual = np.median(ahead, axis=0)
    aside = ahead @ usual < np.cos(_TILT) * np.linalg.norm(usual)
    return bool(aside.mean() >= _TILTED_SHARE)


def stretch_to(groups: Sequence[Heights], flying_height: float) -> float | None:
    """By how much the block's heights must be stretched, if known heights settle that.

    Each group has a datum of its own. What a tilt or a dome could explain is not counted.
    """
    places, known, sigmas = (np.concatenate(column) for column in zip(*groups, strict=True))
    x, y, z = (places - places.mean(axis=0)).T
    datums = np.repeat(np.eye(len(groups)), [len(group[1]) for group in groups], axis=0)
    others = np.column_stack([datums, x, y, x * x + y * y]) / sigmas[:, None]
    both = np.column_stack([z, known]) / sigmas[:, None]
    ours, theirs = (both - others @ np.linalg.lstsq(others, both)[0]).T
    spare = len(z) - others.shape[1] - 1
    if spare < 1 or np.ptp(ours * sigmas) < _LEAST_RANGE * flying_height:
        return None
    gain = float(ours @ theirs / (ours @ ours))
    excess = max(1, ((theirs - gain * ours) ** 2).sum() / spare)
    return gain if np.sqrt(excess / (ours @ ours)) < _SURE else None
