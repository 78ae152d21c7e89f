"""Which way is up in a block, and how high it was flown."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from cropviewer.core.arrays import Floats
from cropviewer.formats.photo_tags import Tags
from cropviewer.photos.sfm.block import Block

UP = np.array([0.0, 0, 1])
_GIMBAL_SIGMA, _GROUND_SIGMA = np.radians(1), np.radians(3)
_STEEPEST = np.radians(25)  # a gimbal that makes the land steeper than this is not believed
_STRAIGHT_DOWN_DEG = -88
_SOIL_SHARE = 0.1  # of a photo's points, the lowest


def levelled(block: Block, tags: Mapping[str, Tags]) -> tuple[Block, float]:
    """The block with z up, by its gimbal or else its ground, and how far off that may be."""
    up, sigma = ground_normal(block), _GROUND_SIGMA
    told = [
        np.array([0, -np.cos(np.radians(pitch)), np.sin(np.radians(pitch))]) @ rotation
        for one, rotation in zip(map(tags.__getitem__, block.photos), block.rotations, strict=True)
        # Nothing tells which way an upright photo was turned.
        if (pitch := one.pitch_deg) is not None
        and (one.size[0] >= one.size[1] or pitch < _STRAIGHT_DOWN_DEG)
    ]
    if len(told) > len(block.photos) / 2:
        gimbal = np.mean(told, axis=0)
        if gimbal @ up > np.cos(_STEEPEST):
            up, sigma = gimbal, _GIMBAL_SIGMA
    turn, _ = Rotation.align_vectors(UP, up / np.linalg.norm(up))
    return block.moved(turn=turn.as_matrix()), float(sigma)


def ground_normal(block: Block) -> Floats:
    """Of the plane that half of the points are nearest to, on the cameras' side."""
    points, near = block.points, np.ones(len(block.points), bool)
    for _ in range(8):
        middle = points[near].mean(axis=0)
        normal: Floats = np.linalg.eigh(np.cov(points[near].T))[1][:, 0]
        away = np.abs((points - middle) @ normal - np.median((points - middle) @ normal))
        near = away <= np.median(away)
    return normal * np.sign((block.centers.mean(axis=0) - middle) @ normal)


def flying_height(block: Block) -> float:
    """The median over the photos, above the lowest that each of them shows."""
    normal = ground_normal(block)
    below = (block.centers[block.photo] - block.points[block.point]) @ normal / abs(normal[2])
    order = np.lexsort((-below, block.photo))
    _, firsts, counts = np.unique(block.photo[order], return_index=True, return_counts=True)
    return float(np.median(below[order][firsts + (_SOIL_SHARE * counts).astype(int)]))
