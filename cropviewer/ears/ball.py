"""A ball's diameter by geometry alone: its outline gives a cone, and its depth the distance."""

import math

import numpy as np

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.capture import DepthFrame
from cropviewer.core.checks import BallResult
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import frame_along, unit
from cropviewer.ears.fragment import lift_fragment

_SECTORS, _FEWEST_SECTORS = 36, 24
_SMALLEST_RADIUS_PX = 8
_INNER = 0.7  # of the radius; beyond it the surface is steep, and depth is smeared
# Standard deviations that one view cannot show: of where a mask puts the whole edge, and of
# how a camera's scale varies over its view.
_EDGE_PX, _PLACE = 0.5, 0.004
_PATCHES = 4  # errors are smooth, so an outline or a face holds only a few independent ones
_NINE_IN_TEN = 1.645
_NOT_ROUND = "The mask is not round. Mark only the ball, with most of its edge in view."


def measure_ball(frame: DepthFrame, mask: Mask) -> BallResult:
    try:
        diameter_m, deviation = _diameter(frame, mask)
    except UnmeasurableError as error:
        return BallResult(None, 0, frame.intrinsics, (error.flag,), str(error))
    return BallResult(diameter_m, _NINE_IN_TEN * deviation, frame.intrinsics)


def _diameter(frame: DepthFrame, mask: Mask) -> tuple[float, float]:
    """And its standard deviation, as a share."""
    fragment, pixel = lift_fragment(frame, mask), 1 / frame.intrinsics.fx
    rays = unit(fragment.outline.points)
    axis, radius, on_cone = _cone(rays, pixel)
    if radius < _SMALLEST_RADIUS_PX * pixel:
        raise UnmeasurableError("far", "The ball is too small in the photo. Bring it closer.")
    _, across, down = (rays[on_cone] @ frame_along(axis, np.eye(3)[0])).T
    sectors = np.unique(np.floor(np.arctan2(down, across) / (2 * np.pi) * _SECTORS))
    beyond = _angles(rays, axis) > 1.15 * radius + pixel
    if len(sectors) < _FEWEST_SECTORS or beyond.mean() > 0.15:
        raise UnmeasurableError("poor_fit", _NOT_ROUND)

    off_axis = _angles(unit(fragment.points), axis)
    inner = off_axis < _INNER * radius
    if inner.sum() < 8:
        raise UnmeasurableError("no_depth", "The middle of the ball has no depth. Use a matt ball.")
    # How far a ray travels to the surface, if the centre is at a distance of one.
    reach = np.cos(off_axis[inner]) - np.sqrt(np.sin(radius) ** 2 - np.sin(off_axis[inner]) ** 2)
    distances = np.linalg.norm(fragment.points[inner], axis=1) / reach
    distance = float(np.median(distances))

    wander = _angles(rays[on_cone], axis).std() / radius
    noise = 1.4826 * np.median(np.abs(distances / distance - 1))
    seen = math.hypot(wander, noise) / math.sqrt(_PATCHES) * _SECTORS / len(sectors)
    return 2 * distance * math.sin(radius), math.hypot(_EDGE_PX * pixel / radius, _PLACE, seen)


def _cone(rays: Floats, pixel: float) -> tuple[Floats, float, Mask]:
    """The axis and half-angle of the cone that most of the outline lies on, and which rays do.

    The tips of a cone's unit rays lie in one plane. What hides the ball leaves rays inside the
    cone, and nothing leaves any outside, so those count against it.
    """
    a, b, c = rays[np.random.default_rng(0).integers(len(rays), size=(3, 300))]
    axes = unit(np.cross(b - a, c - a))
    axes *= np.sign(axes @ rays.mean(axis=0))[:, None]
    beyond = _angles(rays, axes.T) - np.arccos(np.clip((axes * a).sum(axis=1), -1, 1))
    tolerance = pixel + 0.02 * _angles(rays, unit(rays.mean(axis=0))).mean()
    near = np.abs(beyond) < tolerance
    scores = (near.sum(axis=0) - (beyond > tolerance).sum(axis=0)) * axes.any(axis=1)
    on_cone = near[:, scores.argmax()]
    for _ in range(3):
        if on_cone.sum() < _FEWEST_SECTORS:
            raise UnmeasurableError("poor_fit", _NOT_ROUND)
        middle = rays[on_cone].mean(axis=0)
        axis = np.linalg.eigh(np.cov(rays[on_cone].T))[1][:, 0]
        axis *= np.sign(axis @ middle)
        radius = float(_angles(rays[on_cone], axis).mean())
        on_cone = np.abs(_angles(rays, axis) - radius) < 1.5 * tolerance
    return axis, radius, on_cone


def _angles(rays: Floats, axis: Floats) -> Floats:
    return np.asarray(np.arccos(np.clip(rays @ axis, -1, 1)))
