"""The move that lines one survey up with another, when the evidence settles it.

A plot that has widened covers its younger self under a whole range of moves, and the best of them
is a matter of chance. So the answer is the middle of the plausible moves, if they form one spot.
"""

import math

import numpy as np
from scipy.ndimage import binary_dilation, grey_closing, label

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.plots import Bounds
from cropviewer.core.shift import Shift
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.looks import Looks
from cropviewer.plots.overlay import CLEARLY, LONGEST_STEP_M, Agreement, Overlay

IN_REGISTER_M = 0.05
_CELL_M = 0.1
_MOST_CELLS = 2_000_000
_STEPS_M, _STEP_M = np.linspace(-LONGEST_STEP_M, LONGEST_STEP_M, 101, retstep=True)
_FAR_STEPS_M = np.linspace(-4, 4, 121)
_WIDEST_TURN_DEG = 1.25
_TRIED_TURN_DEG = 1.6
_TURN_STEP_M = 0.08  # at the far corner
_LOOSEST_M = 0.35  # from the middle of the plausible steps to their end
_UNSEEN_TURN_M = 0.15  # at the far corner
_FAR_DOUBT = 2.0  # times chance
_GOOD_OUTLINES = 0.6  # of their best agreement
_CLEARED_SHARE = 0.01


def find_shift(reference: Raster, other: Raster) -> Shift | None:
    """The move that takes `other` onto `reference`, or None if the surveys do not settle it.

    Both hold heights above the ground. Surveys that already agree give exactly `Shift()`.
    """
    grid = _shared_grid(reference.grid, other.grid)
    if grid is None:
        return None
    fixed, moving = Looks.of(reference, grid), Looks.of(other, grid)
    if not (fixed.known * moving.known).any():
        return None
    # The thinner crop slides, as it fits inside the fuller one in every patch at once.
    if (moving.cover * fixed.known).sum() <= (fixed.cover * moving.known).sum():
        return _match(moving, fixed)
    shift = _match(fixed, moving)
    return shift.inverse() if shift else shift


def _shared_grid(first: Grid, second: Grid) -> Grid | None:
    a, b = first.bounds, second.bounds
    shared = Bounds(
        max(a.west, b.west), max(a.south, b.south), min(a.east, b.east), min(a.north, b.north)
    )
    if min(shared.width_m, shared.height_m) < 2 * LONGEST_STEP_M:
        return None
    cell_m = max(_CELL_M, first.cell_m, second.cell_m)
    return Grid.at_most(_MOST_CELLS, shared.grown(_FAR_STEPS_M[-1]), cell_m)


def _match(moving: Looks, fixed: Looks) -> Shift | None:
    overlay = Overlay(moving, fixed)
    cover, edges = (
        overlay.agreement(*maps, LONGEST_STEP_M, _TRIED_TURN_DEG)
        for maps in ((moving.cover, fixed.cover), (moving.edges, fixed.edges))
    )
    turn_deg = _turn_deg(cover + edges, overlay.radius_m)
    if turn_deg is None:
        return None
    steps, _ = _vote(cover, turn_deg)
    by_edges, outlines = _vote(edges, turn_deg)
    if not _is_one_spot(steps):
        tops = overlay.agreement(moving.tops, fixed.tops, LONGEST_STEP_M, _TRIED_TURN_DEG)
        by_tops, loose = _vote(tops, turn_deg)[0], binary_dilation(steps, iterations=2)
        by_all = _vote(cover + tops + edges, turn_deg)[0]
        narrowed = (loose & votes for votes in (by_tops, by_edges, by_all, by_tops & by_edges))
        spots = [spot for spot in narrowed if _is_one_spot(spot)]
        if not spots:
            return None
        steps = spots[0]
    north_m, east_m = _STEPS_M[np.argwhere(steps)].mean(axis=0).round(3).tolist()
    shift = Shift(east_m, north_m, turn_deg, overlay.pivot) if turn_deg else Shift(east_m, north_m)
    if _is_beaten_from_afar(overlay, moving, fixed, shift):
        return None
    if not turn_deg:
        # Outlines that meet without a move count for more than middles that have drifted.
        meeting = by_edges & (outlines > _GOOD_OUTLINES * outlines.max())
        may_stay = (steps | meeting)[_around(Shift(), 0)].any() or _meet(outlines, Shift(), 0.125)
        if shift.distance_m <= (2 if may_stay else 1) * IN_REGISTER_M:
            return Shift()
        if may_stay:
            return None
    # Cutting one end off every plot moves the plots' middles, so then the outlines must confirm it.
    if not _meet(outlines, shift, 0.3) and _was_cleared(moving, fixed, shift):
        return None
    return shift


def _vote(agreement: Agreement, turn_deg: float) -> tuple[Mask, Floats]:
    """For each step (north, east), whether it is plausible, and its score."""
    scores = agreement.scores(turn_deg, _STEPS_M, _STEPS_M)
    return agreement.plausible_steps(scores, _STEPS_M), scores.sum(axis=0)


def _turn_deg(agreement: Agreement, radius_m: float) -> float | None:
    """The middle of the plausible turns, each with its own best step; 0 if that is among them."""
    metres_per_deg = math.radians(1) * radius_m
    count = math.ceil(_TRIED_TURN_DEG * metres_per_deg / _TURN_STEP_M) + 4
    turns, bests = np.arange(-count, count + 1) * _TRIED_TURN_DEG / count, []
    for turn in turns:
        scores = agreement.scores(turn, _STEPS_M[::2], _STEPS_M[::2])
        moves = scores.reshape(len(scores), -1)
        bests.append(moves[:, moves.sum(axis=0).argmax()])
    plausible = agreement.doubts(np.column_stack(bests)) < CLEARLY
    middle = float(turns[plausible].mean())
    swing_m = abs(middle) * metres_per_deg
    if plausible[count] or swing_m <= IN_REGISTER_M:
        return 0.0 if swing_m <= _UNSEEN_TURN_M else None
    return middle if abs(middle) <= _WIDEST_TURN_DEG else None


def _is_one_spot(steps: Mask) -> bool:
    if label(binary_dilation(steps, iterations=2))[1] != 1:
        return False
    places = _STEPS_M[np.argwhere(steps)]
    widest_variance = np.linalg.eigvalsh(np.cov(places.T, bias=True))[-1]
    return bool(abs(places).max() < LONGEST_STEP_M and 3 * widest_variance <= _LOOSEST_M**2)


def _is_beaten_from_afar(overlay: Overlay, moving: Looks, fixed: Looks, shift: Shift) -> bool:
    """Surveys that are metres apart have a best fit within reach too, some whole rows off."""
    cover = overlay.agreement(moving.cover, fixed.cover, _FAR_STEPS_M[-1], shift.turn_deg)
    scores = cover.scores(shift.turn_deg, _FAR_STEPS_M, _FAR_STEPS_M)
    far = np.maximum.outer(abs(_FAR_STEPS_M), abs(_FAR_STEPS_M)) > LONGEST_STEP_M
    best = np.where(far, scores.sum(axis=0), -np.inf).argmax()
    ours = cover.scores(shift.turn_deg, np.array([shift.east_m]), np.array([shift.north_m]))
    rivals = np.column_stack([ours.ravel(), scores.reshape(len(scores), -1)[:, best]])
    return bool(cover.doubts(rivals)[0] > _FAR_DOUBT)


def _around(shift: Shift, within_m: float) -> tuple[Mask, ...]:
    near = (
        abs(_STEPS_M - step) <= within_m + _STEP_M / 2 for step in (shift.north_m, shift.east_m)
    )
    return np.ix_(*near)


def _meet(outlines: Floats, shift: Shift, rivals_within_m: float) -> bool:
    """Whether the outlines agree well under this step, and better than under any nearby."""
    here = outlines[_around(shift, IN_REGISTER_M)].max()
    nearby = outlines[_around(shift, rivals_within_m)].max()
    return bool(here >= nearby and here > _GOOD_OUTLINES * outlines.max())


def _was_cleared(moving: Looks, fixed: Looks, shift: Shift) -> bool:
    """Whether the taller survey shows soil where the lower has crop, which growth cannot do."""
    lower, taller = sorted((moving, fixed), key=lambda looks: looks.level_m)
    grid = lower.grid
    places = (np.argwhere(lower.cover > 0.7)[:, ::-1] + 0.5) * grid.cell_m + (grid.west, grid.south)
    moved = (shift if lower is moving else shift.inverse()).of_points(places)
    soil = grey_closing(taller.cover + 1 - taller.known, 3) < 0.3
    cleared = np.append(soil, False)[grid.cells_of(*moved.T)]
    return bool(cleared.sum() > _CLEARED_SHARE * len(places))
