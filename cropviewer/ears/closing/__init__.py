"""Closes an unhidden ear into a whole shape, from its own outline and depth. No network helps."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.capture import DepthFrame
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import frame_along, unit
from cropviewer.ears.closing import balls, tubes
from cropviewer.ears.fragment import lift_fragment
from cropviewer.ears.shapes import Shape, closed, volume_m3
from cropviewer.simulate.captures.bodies import Body

_FEWEST_POINTS, _MOST_POINTS = 200, 6000
_OUTLINE_POINTS = 800
_FLAT = 0.01  # its thickness, as a share of its length
_LEAST_STEP, _MOST_COVERED = 0.05, 0.01
_MAIN_PIECE = 0.97  # of the mask


def stands_clear(frame: DepthFrame, mask: Mask) -> bool:
    """Whether all that lies just past the outline is farther away, so that nothing hides it."""
    outline = lift_fragment(frame, mask).outline
    # The nearest band is passed over, because the ear's own depth is smeared across it.
    covered = ((outline.step < _LEAST_STEP) & (outline.blind < 1))[:, 1:].any(axis=1)
    return bool(covered.mean() <= _MOST_COVERED and not outline.at_frame.any())


def close_view(frame: DepthFrame, mask: Mask, shape: Shape) -> Body:
    """The side that faces away is taken to be like the side that is seen."""
    front, rays = lift_fragment(frame, mask).points, _outline_rays(frame, mask)
    longest = np.linalg.eigh(np.cov((rays / rays[:, 2:]).T))[1][:, 2]
    # In this frame z runs from the camera through the ear, and x along the ear in the picture.
    turn = frame_along(unit(rays.mean(axis=0)), longest)[:, ::-1] * (1, -1, 1)
    closer = tubes if shape.has_ends else balls
    return body_of(closer.from_view(rays @ turn, front @ turn), shape)


def close_scan(points: Floats, shape: Shape) -> Body:
    """`points`, in metres, may cover the whole surface or one side of it."""
    if len(points) < _FEWEST_POINTS:
        raise UnmeasurableError("few_points", f"It has fewer than {_FEWEST_POINTS} points.")
    points = points[np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]]
    room = KDTree(points).query(points, [12])[0][:, 0]
    points = points[room <= 4 * np.median(room)]
    points = points - points.mean(axis=0)
    spreads, turn = np.linalg.eigh(np.cov(points.T))
    if spreads[0] <= _FLAT**2 * spreads[2]:
        raise UnmeasurableError("poor_fit", "Its points lie flat.")
    closer = tubes if shape.has_ends else balls
    return body_of(closer.from_scan(points @ frame_along(turn[:, 2], turn[:, 0])), shape)


def body_of(rings: Floats, shape: Shape) -> Body:
    """The rings laid along +x around the origin, and measured as a completion would be."""
    chord = unit(rings[-1].mean(axis=0) - rings[0].mean(axis=0))
    size = shape.size(rings, chord)
    rings = rings @ frame_along(size.axis, np.eye(3)[2])
    rings -= (rings.min(axis=(0, 1)) + rings.max(axis=(0, 1))) / 2
    volume = volume_m3(closed(rings))
    return Body(rings, size.length_m, size.width_m, volume, np.zeros(3), np.eye(3)[0])


def _outline_rays(frame: DepthFrame, mask: Mask) -> Floats:
    """Unit rays (n, 3) that graze the ear."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea)
    if cv2.contourArea(contour) < _MAIN_PIECE * sum(map(cv2.contourArea, contours)):
        raise UnmeasurableError("poor_fit", "Its mask is in several pieces.")
    edge = contour[:, 0].astype(float)
    # The contour runs anticlockwise through the middles of the outermost pixels.
    heading = unit(np.roll(edge, -2, axis=0) - np.roll(edge, 2, axis=0))
    edge += 0.5 * heading[:, ::-1] * (-1, 1)
    places = np.linspace(0, len(edge), _OUTLINE_POINTS, endpoint=False)
    pixels = [np.interp(places, np.arange(len(edge)), way, period=len(edge)) for way in edge.T]
    return unit(frame.intrinsics.lift(np.column_stack(pixels), np.ones(_OUTLINE_POINTS)))
