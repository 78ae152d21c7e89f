"""One block from the parts that a flight fell into, each placed by its GPS."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cropviewer.photos.sfm.block import Block
from cropviewer.photos.sfm.gps import Fit, Fixes, onto_fixes
from cropviewer.photos.sfm.ground import flying_height, ground_normal, levelled
from cropviewer.photos.sfm.roll import FEWEST_PHOTOS, Roll

_FEWEST_SIGHTINGS = 15
_DOUBTFUL_SCALE = 0.15  # beyond which GPS does not place a block
_DOUBTFUL_PART = 0.05
_STEEPEST = np.radians(35)
_SAME_LAND = 0.05  # of the flying height


@dataclass(frozen=True)
class Joined:
    block: Block
    up_sigma: float
    scale_sigma: float | None  # None if GPS did not place it: it is then level, at no scale
    bad_fixes: frozenset[str]
    parts: int
    left_out: dict[str, str]  # by photo, why


def join(parts: list[Block], roll: Roll, fixes: Fixes) -> Joined | None:
    """`parts` come largest first. None if not one of them holds together."""
    sound = [part for part in map(_sound, parts) if part]
    if not sound:
        return None
    block, up_sigma = levelled(sound[0], roll.tags)
    fit = _placed(block, fixes, up_sigma, _DOUBTFUL_SCALE)
    if not fit:
        why = "it is in a separate part of the flight, and there is no GPS to place that part"
        apart = {name: why for part in sound for name in part.photos if name not in block.photos}
        return Joined(block, up_sigma, None, frozenset(), 1, apart)
    count, left_out = 1, dict[str, str]()
    for whole in sound[1:]:
        part = _sound(whole.only(~np.isin(whole.photos, fit.block.photos)))
        if not part:
            continue
        part, sigma = levelled(part.refocused(block.lens.fx / part.lens.fx), roll.tags)
        other = _placed(part, fixes, sigma, _DOUBTFUL_PART)
        if other and not _covered(other.block, fit.block):
            doubt = max(fit.scale_sigma, other.scale_sigma)
            fit, count = Fit(fit.block.beside(other.block), fit.bad | other.bad, doubt), count + 1
        else:
            cause = "whose land the rest shows" if other else "whose GPS is too poor to place it"
            why = f"it is in a separate part of the flight, {cause}"
            left_out |= dict.fromkeys(part.photos, why)
    return Joined(fit.block, up_sigma, fit.scale_sigma, fit.bad, count, left_out)


def _sound(block: Block) -> Block | None:
    block = block.sighted(np.isfinite(block.errors_px()))
    block = block.only(np.bincount(block.photo, minlength=len(block.photos)) >= _FEWEST_SIGHTINGS)
    return block if len(block.photos) >= FEWEST_PHOTOS else None


def _placed(block: Block, fixes: Fixes, up_sigma: float, doubtful: float) -> Fit | None:
    fit = onto_fixes(block, fixes, up_sigma)
    upright = fit and ground_normal(fit.block)[2] > np.cos(_STEEPEST)
    return fit if fit and upright and fit.scale_sigma < doubtful else None


def _covered(part: Block, block: Block) -> bool:
    """Placed by GPS alone, such a part would only lay a second surface over the first."""
    away, _ = KDTree(block.points[:, :2]).query(part.points[:, :2])
    return bool(np.median(away) < _SAME_LAND * flying_height(part))
