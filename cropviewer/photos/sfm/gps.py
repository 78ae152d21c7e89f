"""The photos' GPS in metres, and a block moved onto it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame
from cropviewer.formats.photo_tags import Tags
from cropviewer.photos.sfm.adjusting import NO_PULL, Pull
from cropviewer.photos.sfm.block import Block
from cropviewer.photos.sfm.ground import UP

_RTK_M = 0.1
_FEWEST = 3
_BEST_M = 0.02
_UNSTATED_M = 0.5  # between photos of one flight. Their own scatter is used where it is more
_UNSTATED_AMONG_RTK_M = 3.0
_STUCK_M = 0.3  # a receiver that moves less than this in a flight is repeating one fix
_BAD_DEVIATIONS, _BAD_M = 6, 1.5
_STRETCH = 0.15  # what a wrong focal length may do to a climb
_TRIALS = 300


@dataclass(frozen=True, eq=False)
class Fixes:
    """Places are relative to `origin`."""

    frame: Frame
    origin: Floats
    places: dict[str, Floats]
    sigmas: dict[str, Floats]
    notes: tuple[str, ...] = ()

    @property
    def rtk(self) -> int:
        return sum(bool(sigma[0] <= _RTK_M) for sigma in self.sigmas.values())

    def pull(self, block: Block, ignored: frozenset[str] = frozenset()) -> Pull:
        """With deviations no smaller than the better fixes' scatter about the block."""
        names = [name for name in block.photos if name in self.places and name not in ignored]
        if not names:
            return NO_PULL
        which = np.flatnonzero(np.isin(block.photos, names))
        to, stated = (np.array([one[n] for n in names]) for one in (self.places, self.sigmas))
        gaps = (block.centers[which] - to)[stated[:, 0] <= 2 * np.median(stated[:, 0])]
        gaps = np.abs(gaps - np.median(gaps, axis=0))
        level, upright = 1.48 * np.median(gaps[:, :2]), 1.48 * np.median(gaps[:, 2])
        return Pull(which, to, np.maximum(stated, (level, level, upright)))


@dataclass(frozen=True)
class Fit:
    block: Block
    bad: frozenset[str]  # photos whose fixes disagree with the rest
    scale_sigma: float  # as a share


def read_fixes(tags: Mapping[str, Tags]) -> Fixes:
    fixes = {name: one.fix for name, one in tags.items() if one.fix}
    with_altitude = {name: fix for name, fix in fixes.items() if fix.altitude_m is not None}
    levelless = len(with_altitude) < max(_FEWEST, len(fixes) / 2)
    fixes = fixes if levelless else with_altitude
    if len(fixes) < _FEWEST:
        return Fixes(Frame(), np.zeros(3), {}, {})
    degrees = np.array([(fix.longitude, fix.latitude) for fix in fixes.values()])
    longitude, latitude = np.quantile(degrees, 0.5, axis=0, method="lower").tolist()
    frame = LONGITUDE_LATITUDE.metric((longitude, latitude))
    heights = [0 if levelless else fix.altitude_m for fix in fixes.values()]
    places = np.column_stack([LONGITUDE_LATITUDE.convert(degrees, frame), np.array(heights)])
    origin = np.round(np.median(places, axis=0))
    places = np.clip(places - origin, -1e6, 1e6)  # one on another continent may be infinite
    if np.ptp(places[:, :2], axis=0).max() < _STUCK_M:
        return Fixes(Frame(), np.zeros(3), {}, {}, ("Every photo has the same GPS position.",))
    stated = any(fix.accuracy_m and fix.accuracy_m[0] <= _RTK_M for fix in fixes.values())
    usual = (_UNSTATED_AMONG_RTK_M if stated else _UNSTATED_M,) * 2
    sigmas = np.maximum([fix.accuracy_m or usual for fix in fixes.values()], _BEST_M)[:, [0, 0, 1]]
    notes: tuple[str, ...] = ()
    if levelless:
        sigmas[:, 2] = _UNSTATED_AMONG_RTK_M
        notes = ("The GPS has no altitude, so the flight was taken to be level, at a z of 0.",)
    by_name = (dict(zip(fixes, values, strict=True)) for values in (places, sigmas))
    return Fixes(frame, origin, next(by_name), next(by_name), notes)


def onto_fixes(block: Block, fixes: Fixes, up_sigma: float) -> Fit | None:
    """`block` is roughly level. None if too few of its photos have fixes that agree."""
    every = fixes.pull(block)
    if len(every.which) < _FEWEST or not np.ptp(every.to[:, :2], axis=0).any():
        return None
    names = np.array(block.photos)[every.which]
    stated = np.array([fixes.sigmas[name] for name in names])
    block = _roughly(block, every)
    for _ in range(4):
        places = block.centers[every.which]
        gaps = np.abs(places - every.to)
        gaps[:, 2] -= _STRETCH * np.abs(places[:, 2] - np.median(places[:, 2]))
        bad = (gaps > np.maximum(_BAD_DEVIATIONS * fixes.pull(block).sigma, _BAD_M)).any(axis=1)
        ignored = frozenset(names[bad].tolist())
        if (~bad).sum() < _FEWEST:
            return None
        pull = fixes.pull(block, ignored)
        block = onto(block, block.centers[pull.which], pull, up_sigma)
    # A fit to few photos hides their scatter.
    gaps = (block.centers[pull.which] - pull.to)[:, :2] / stated[~bad, :2]
    excess = max(1, np.sqrt((gaps**2).sum() / (gaps.size - 4)))
    places, weights = block.centers[pull.which, :2], 1 / stated[~bad, 0] ** 2
    spread = weights @ ((places - np.average(places, 0, weights)) ** 2).sum(axis=1)
    return Fit(block, ignored, float(excess / np.sqrt(spread)))


def onto(block: Block, spots: Floats, pull: Pull, up_sigma: float) -> Block:
    """The similarity that takes `spots` of the block nearest to where they are said to be. Its
    present level counts as one more observation, and settles the roll about a straight line."""
    weights = 1 / (pull.sigma**2).mean(axis=1)
    start, end = (np.average(xyz, axis=0, weights=weights) for xyz in (spots, pull.to))
    ours, theirs = spots - start, pull.to - end
    size = weights @ (ours**2).sum(axis=1)
    scale = np.sqrt(weights @ (theirs**2).sum(axis=1) / size)
    moment = scale * (weights * theirs.T) @ ours + np.outer(UP, UP) / up_sigma**2
    left, _, right = np.linalg.svd(moment)
    turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    scale = weights @ (theirs * (ours @ turn.T)).sum(axis=1) / size
    return block.moved(scale, turn, end - scale * turn @ start)


def _roughly(block: Block, pull: Pull) -> Block:
    """By the pair of fixes that leaves the least median miss. Level places are complex numbers."""
    ours, theirs = (xyz[:, :2] @ (1, 1j) for xyz in (block.centers[pull.which], pull.to))
    first, second = np.random.default_rng(0).integers(len(ours), size=(2, _TRIALS))
    usable = (ours[first] != ours[second]) & (theirs[first] != theirs[second])
    first, second = first[usable], second[usable]
    gains = (theirs[first] - theirs[second]) / (ours[first] - ours[second])
    shifts = theirs[first] - gains * ours[first]
    # In the block's own units, or fixes that stuck at one place would win by shrinking it.
    misses = np.abs((theirs - shifts[:, None]) / gains[:, None] - ours)
    best = np.argmin(np.sort(misses, axis=1)[:, max(len(ours) // 2, 2)])
    scale, heading = abs(gains[best]), gains[best] / abs(gains[best])
    turn = np.array([[heading.real, -heading.imag, 0], [heading.imag, heading.real, 0], UP])
    block = block.moved(scale, turn)
    return block.moved(shift=np.median(pull.to - block.centers[pull.which], axis=0))
