"""A round fruit as a radius in each direction from its middle."""

import numpy as np
from scipy.optimize import least_squares

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import sphere_rings, unit

_SPHERE = sphere_rings(48, 48)
_LEAST_COVER = 0.25  # of the sphere
_WORST_MISFIT = 0.12  # of the radius


def from_view(rays: Floats, front: Floats) -> Floats:
    """The outline's `rays` give the shape across the picture, and the `front` its thickness."""
    edge = rays[:, :2] / rays[:, 2:]
    middle = (edge.min(axis=0) + edge.max(axis=0)) / 2
    turns, reaches = np.arctan2(*(edge - middle).T), np.linalg.norm(edge - middle, axis=1)

    def reach(directions: Floats) -> Floats:
        """As the tangent of the angle from the middle."""
        wanted = np.arctan2(directions[..., 0], directions[..., 1])
        return _local_mean(np.cos(wanted[..., None] - turns), reaches, 0.1)

    spokes = front[:, :2] / front[:, 2:] - middle
    bulge = np.sqrt(np.clip(1 - (spokes**2).sum(axis=1) / reach(spokes) ** 2, 0, 1))
    # Depth is too smeared to make it thinner or thicker than its outline ever is.
    halves = (reach(edge - middle) + reach(middle - edge)) / 2
    slope, distance = np.polyfit(-bulge, front[:, 2], 1)
    thickness = np.clip(slope / distance, halves.min(), halves.max())
    distance = np.median(front[:, 2] / (1 - thickness * bulge))
    backward = _SPHERE[..., 2] ** 2
    tangents = ((1 - backward) / reach(_SPHERE) ** 2 + backward / thickness**2) ** -0.5
    return _SPHERE * (distance * np.sin(np.arctan(tangents)))[..., None]


def from_scan(points: Floats) -> Floats:
    """What the points leave open is like what lies opposite, or failing that, round."""
    offsets = points - _middle(points)
    ways, radii = unit(offsets), np.linalg.norm(offsets, axis=1)
    nearness = _SPHERE.astype(np.float32) @ ways.T.astype(np.float32)
    seen = nearness.max(axis=-1) > np.cos(0.15)
    if np.average(seen, weights=np.hypot(_SPHERE[..., 1], _SPHERE[..., 2])) < _LEAST_COVER:
        raise UnmeasurableError("poor_fit", "It covers less than a quarter of a round fruit.")
    misses = radii[:500] - _local_mean(ways[:500] @ ways.T, radii, 0.08)
    if np.quantile(np.abs(misses), 0.85) > _WORST_MISFIT * np.median(radii):
        raise UnmeasurableError("poor_fit", "It is not one smooth fruit. Cut away all else.")
    # Opposite points count as if they lay 25° away, so they take over only in a gap.
    either = np.maximum(nearness, -nearness - 0.1)
    return _SPHERE * _local_mean(either, radii, 0.08)[..., None]


def _middle(points: Floats) -> Floats:
    """Of the ellipsoid that fits best. One side leaves that loose, so it is drawn to a sphere."""
    scale = np.linalg.norm(points, axis=1).mean()
    some = points[:1000] / scale
    sphere = np.linalg.lstsq(np.column_stack([2 * some, np.ones(len(some))]), (some**2).sum(axis=1))

    def misses(terms: Floats) -> Floats:
        a, b, c, d, e = terms[3:]
        squeeze = np.eye(3) + [[a, c, d], [c, b, e], [d, e, -a - b]]
        squeezed = (some - terms[:3]) @ squeeze
        radii = np.linalg.norm(squeezed, axis=1)
        # As distances from the surface, or squeezing the points together would pass for a fit.
        slopes = np.linalg.norm(unit(squeezed) @ squeeze, axis=1)
        return np.append((radii - radii.mean()) / slopes, 2 * terms[3:])

    guess = np.append(sphere[0][:3], np.zeros(5))
    return scale * least_squares(misses, guess, loss="soft_l1", f_scale=0.1, max_nfev=25).x[:3]


def _local_mean(cosines: Floats, values: Floats, spread: float) -> Floats:
    """The mean of the nearest values, given the cosines (..., n) of the angles to them."""
    weights = np.exp((cosines - cosines.max(axis=-1, keepdims=True)) / spread**2)
    return weights @ values / weights.sum(axis=-1)
