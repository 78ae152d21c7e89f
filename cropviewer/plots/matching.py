"""The move that lines one survey up with another, when the evidence settles it."""

import math

import numpy as np
from scipy.ndimage import binary_dilation, label

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.shift import Shift
from cropviewer.plots.grid import Raster
from cropviewer.plots.overlay import LONGEST_STEP_M, WIDEST_TURN_DEG, Looks, Overlay, common_grid

IN_REGISTER_M = 0.05
_STEPS_M = np.linspace(-LONGEST_STEP_M, LONGEST_STEP_M, 101)
_CLEARLY = 4.0
_LOOSEST_M = 0.35
DEBUG = {}


def find_shift(reference: Raster, other: Raster) -> Shift | None:
    grid = common_grid(reference.grid, other.grid)
    if grid is None:
        return None
    fixed, moving = Looks.of(reference, grid), Looks.of(other, grid)
    if not (fixed.known * moving.known).any():
        return None
    if (moving.layers[0] * fixed.known).sum() <= (fixed.layers[0] * moving.known).sum():
        return _settle(Overlay(moving, fixed, grid))
    shift = _settle(Overlay(fixed, moving, grid))
    return shift.inverse() if shift else shift


def _settle(overlay: Overlay) -> Shift | None:
    turn_deg = _turn_deg(overlay)
    scores = overlay.agreement(turn_deg, _STEPS_M)
    layers = [_plausible(*layer) for layer in zip(scores, overlay.masses_m2, strict=True)]
    DEBUG.update(layers=layers, totals=scores.sum(1), turn=turn_deg)
    cover, texture = layers
    both = binary_dilation(cover, iterations=2) & texture
    for steps in (both, cover):
        if _is_one_spot(steps):
            break
    else:
        return None
    north_m, east_m = _STEPS_M[np.argwhere(steps)].mean(axis=0).tolist()
    if turn_deg:
        return Shift(east_m, north_m, turn_deg, overlay.pivot)
    if math.hypot(east_m, north_m) <= IN_REGISTER_M:
        return Shift()
    if steps[50, 50]:
        return Shift() if math.hypot(east_m, north_m) <= 2 * IN_REGISTER_M else None
    return Shift(east_m, north_m)


def _is_one_spot(steps: Mask) -> bool:
    if label(binary_dilation(steps, iterations=2))[1] != 1:
        return False
    places = _STEPS_M[np.argwhere(steps)]
    spread_m = math.sqrt(3 * np.linalg.eigvalsh(np.cov(places.T, bias=True))[-1].clip(0))
    return bool(abs(places).max() < LONGEST_STEP_M and spread_m <= _LOOSEST_M)


def _turn_deg(overlay: Overlay) -> float:
    count = math.ceil(math.radians(WIDEST_TURN_DEG) * overlay.radius_m / 0.08) + 4
    turns = np.arange(-count, count + 1) * WIDEST_TURN_DEG / count
    bests = []
    for turn in turns:
        scores = overlay.agreement(turn, _STEPS_M[::2]).sum(0)
        scores = scores.reshape(len(scores), -1)
        bests.append(scores[:, scores.sum(0).argmax()])
    ok = _plausible(np.array(bests).T, overlay.masses_m2.sum(0))
    DEBUG.update(turns=turns[ok])
    turn = float(turns[ok].mean())
    return 0.0 if ok[count] or abs(math.radians(turn)) * overlay.radius_m < IN_REGISTER_M else turn


def _plausible(scores: Floats, masses_m2: Floats) -> Mask:
    flat = scores.reshape(len(scores), -1)
    losses = flat[:, flat.sum(axis=0).argmax(), None] - flat
    slack = 0.005 * masses_m2[:, None]
    losses -= losses.clip(-slack, slack)
    noise = np.sqrt(2 * (np.minimum(losses, 0) ** 2).sum(axis=0) + 0.03**2)
    return (losses.sum(axis=0) < _CLEARLY * noise).reshape(scores.shape[1:])
