"""Two ways to size an ear with no learning."""

import numpy as np
from scipy.optimize import least_squares

from cropviewer.core.arrays import Floats
from cropviewer.core.geometry import frame_along, sphere_rings, unit
from cropviewer.ears.comparing.estimate import Estimate
from cropviewer.ears.fragment import Fragment

_FITTED_POINTS = 256
_NOISE_M = 0.002
_SHORTNESS = 0.1  # pulls a hidden end in, to just beyond the last that is seen of the ear


def fragment_box(fragment: Fragment) -> Estimate:
    """The box along the principal axes of what is visible, which is left as it is."""
    points = np.vstack([fragment.points, fragment.outline.points])
    axes = np.linalg.eigh(np.cov(points.T))[1][:, ::-1]
    local = points @ axes
    length, width, _ = np.ptp(local, axis=0)
    center = axes @ (local.min(axis=0) + local.max(axis=0)) / 2
    return Estimate(length, width, center, axes[:, 0], points)


def fitted_capsule(fragment: Fragment) -> Estimate:
    """A cone with round ends, fitted to the depth and to the outline where no leaf makes it."""
    outline, points = fragment.outline, fragment.points[:_FITTED_POINTS]
    rays = unit(outline.points)
    own_edge = (outline.step[:, 1:].min(axis=1) > -0.3) & ~outline.at_frame

    def misses(capsule: Floats) -> Floats:
        ends, radii = capsule[:6].reshape(2, 1, 3), capsule[6:]
        # Seen along its own ray, an outline point lies at the origin.
        seen = ends - rays * (ends * rays).sum(axis=-1, keepdims=True)
        beside = _outside(np.zeros_like(rays), seen, radii)
        span = np.linalg.norm(ends[1] - ends[0], axis=-1)
        edge = np.where(own_edge, beside, np.maximum(beside, 0))
        return np.concatenate([_outside(points, ends, radii), edge, _SHORTNESS * span])

    along = outline.points @ fragment.axis
    radius = min(fragment_box(fragment).width_m, np.ptp(along) * 0.9) / 2
    middle = outline.points.mean(axis=0)
    middle += unit(middle) * radius / 2
    reach = np.array([along.min() + radius, along.max() - radius]) - along.mean()
    start = [*(middle + np.outer(reach, fragment.axis)).ravel(), radius, radius]
    capsule = least_squares(misses, start, loss="cauchy", f_scale=_NOISE_M, max_nfev=30).x
    return _estimate(capsule[:6].reshape(2, 3), np.abs(capsule[6:]))


def _outside(points: Floats, ends: Floats, radii: Floats) -> Floats:
    """How far each point lies outside the capsule."""
    offsets, spine = points - ends[0], ends[1] - ends[0]
    share = ((offsets * spine).sum(axis=-1) / ((spine**2).sum(axis=-1) + 1e-12)).clip(0, 1)
    distance = np.linalg.norm(offsets - share[:, None] * spine, axis=-1)
    return distance - np.interp(share, (0, 1), radii)


def _estimate(ends: Floats, radii: Floats) -> Estimate:
    axis, span = unit(ends[1] - ends[0]), float(np.linalg.norm(ends[1] - ends[0]))
    length = span + radii.sum()
    sphere = sphere_rings(24, 12)
    x = (sphere[..., :1] + 1) / 2 * length - radii[0]
    beyond = x - x.clip(0, span)
    radius = np.sqrt(np.maximum(np.interp(x, (0, span), radii) ** 2 - beyond**2, 0))
    local = np.concatenate([x, radius * unit(sphere[..., 1:])], axis=-1).reshape(-1, 3)
    surface = local @ frame_along(axis, ends[0]).T + ends[0]
    return Estimate(
        length, 2 * radii.max(), ends[0] + axis * (length / 2 - radii[0]), axis, surface
    )


UNLEARNED = {"capsule": fitted_capsule, "box": fragment_box}
