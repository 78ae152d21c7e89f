"""Other programs' lens models, as the nearest that a `Lens` can hold."""

from collections.abc import Callable
from dataclasses import astuple

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.shots import Lens

_ADVICE = "Calibrate again with f, cx, cy, k1 to k3, p1 and p2, or use undistorted photos."


def unsupported(model: str) -> InputError:
    return InputError(f"The cameras have a {model[:40]} lens, which is not supported. {_ADVICE}")


def nearest_lens(guess: Lens, pixels: Callable[[Floats], Floats], terms: str) -> tuple[Lens, str]:
    """The lens nearest to one with more `terms`, and a note of the loss, which is under a pixel.

    `pixels` projects points (..., 2) of the plane 1 m ahead, as the fuller model does.
    """
    from scipy.optimize import least_squares

    flat = _field_of_view(guess, pixels)
    rays, wanted = np.insert(flat, 2, 1, axis=-1), pixels(flat)

    def misses(values: Floats) -> Floats:
        found = Lens(guess.width, guess.height, *values.tolist()).pixels(rays)
        return np.nan_to_num(found - wanted, nan=guess.width).ravel()

    # Without its last terms, the guess's distortion may fold where the lens's does not.
    start = [guess.fx, guess.fy, guess.cx, guess.cy, 0, 0, 0, guess.p1, guess.p2]
    starts = np.array([start, astuple(guess)[2:]])
    fit = min((least_squares(misses, s, x_scale="jac") for s in starts), key=lambda f: f.cost)
    loss = np.linalg.norm(fit.fun.reshape(-1, 2), axis=1).max()
    if loss >= 1:
        raise InputError(
            f"The lens has {terms}, and would be {loss:.1f} pixels off without it. {_ADVICE}"
        )
    note = f"The lens was refitted without its {terms}, at a loss of at most {loss:.2f} pixels."
    return Lens(guess.width, guess.height, *fit.x.tolist()), note


def _field_of_view(lens: Lens, pixels: Callable[[Floats], Floats]) -> Floats:
    """Points (n, 2) along spokes, out to the picture's edge or to where the distortion folds."""
    width, height = lens.width / lens.fx, lens.height / lens.fy
    edge = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if 2 in (abs(x), abs(y))]
    spokes = np.multiply(edge, (width / 4, height / 4))[:, None] * np.linspace(0, 2, 100)[:, None]
    seen = pixels(spokes)
    reach = np.linalg.norm(seen - (lens.cx, lens.cy), axis=-1)
    usable = lens.shows(seen) & (np.diff(reach, prepend=-1) > 0)
    inside: Floats = spokes[np.logical_and.accumulate(usable, axis=1)]
    return inside
