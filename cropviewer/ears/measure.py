"""Size, pose and doubts of one ear."""

import math

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.capture import DepthFrame, Intrinsics, Vector
from cropviewer.core.ears import EarMeasurement, EarResult, EarScene
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.flags import raised
from cropviewer.core.geometry import frame_along, unit
from cropviewer.ears.fragment import Fragment, lift_fragment
from cropviewer.ears.model import Completion, CompletionModel
from cropviewer.ears.shapes import Shape, volume_m3

_SUBPIXEL_BITS = 4


def measure_ear(frame: DepthFrame, mask: Mask, model: CompletionModel) -> EarScene:
    try:
        fragment = lift_fragment(frame, mask)
    except UnmeasurableError as error:
        return EarScene(EarResult(None, (error.flag,), model.id, str(error)))
    completion = model.complete(fragment)
    outline, hidden, outside = _silhouette(completion.rings, frame.intrinsics, mask)
    measurement = _measure(completion, model.shape, frame, outline, hidden)
    flags = _flags(measurement, completion, fragment, model.shape, outside)
    return EarScene(EarResult(measurement, flags, model.id), fragment.points, completion.rings)


def angles_deg(axis: Floats, gravity: Vector | None) -> tuple[float, float, float | None]:
    """Pitch out of the image plane, orientation clockwise from up, and angle from vertical."""
    pitch = math.degrees(math.asin(np.clip(axis[2], -1, 1)))
    orientation = math.degrees(math.atan2(axis[0], -axis[1]))
    if gravity is None:
        return pitch, orientation, None
    upright = np.clip(-axis @ unit(np.array(gravity)), -1, 1)
    return pitch, orientation, math.degrees(math.acos(upright))


def _measure(
    completion: Completion, shape: Shape, frame: DepthFrame, outline: Floats, hidden: float
) -> EarMeasurement:
    size = shape.size(completion.rings, completion.axis)
    rotation, center, sides = _box_along(completion.rings.reshape(-1, 3), size.axis)
    length_margin, width_margin = np.exp(completion.margins).tolist()
    pitch, orientation, from_vertical = angles_deg(size.axis, frame.gravity)
    return EarMeasurement(
        length_m=size.length_m,
        width_m=size.width_m,
        volume_m3=volume_m3(completion.rings),
        length_range_m=(size.length_m / length_margin, size.length_m * length_margin),
        width_range_m=(size.width_m / width_margin, size.width_m * width_margin),
        center_m=_vector(center),
        rotation=(_vector(rotation[0]), _vector(rotation[1]), _vector(rotation[2])),
        box_m=_vector(sides),
        pitch_deg=pitch,
        orientation_deg=orientation,
        angle_from_vertical_deg=from_vertical,
        hidden_fraction=hidden,
        outline=tuple((x, y) for x, y in outline.tolist()),
    )


def _box_along(points: Floats, axis: Floats) -> tuple[Floats, Floats, Floats]:
    """The box around the points with one side along `axis` and the next across their widest."""
    across = frame_along(axis, points.mean(axis=0))[:, 1:]
    narrowest = across @ np.linalg.eigh(np.cov((points @ across).T))[1][:, 0]
    rotation = frame_along(axis, narrowest * np.copysign(1, narrowest[2]))
    local = points @ rotation
    return rotation, rotation @ (local.min(axis=0) + local.max(axis=0)) / 2, np.ptp(local, axis=0)


def _silhouette(rings: Floats, camera: Intrinsics, mask: Mask) -> tuple[Floats, float, float]:
    """The completion's outline, the share of it that is hidden, and the mask's share outside."""
    limit = max(mask.shape)
    pixels = np.clip(camera.project(rings), -limit, 2 * limit)
    corner = np.floor(pixels.min(axis=(0, 1))).astype(int) - 1
    width, height = np.ceil(pixels.max(axis=(0, 1))).astype(int) - corner + 2
    drawn = np.zeros((height, width), np.uint8)
    fine = np.rint((pixels - corner) * 2**_SUBPIXEL_BITS).astype(np.int32)
    for band in zip(fine, fine[1:], strict=False):
        cv2.fillConvexPoly(drawn, cv2.convexHull(np.concatenate(band)), 1, shift=_SUBPIXEL_BITS)
    contours, _ = cv2.findContours(drawn, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=len)
    seen = np.argwhere(mask)[:, ::-1] - corner
    x, y = seen[((seen >= 0) & (seen < (width, height))).all(axis=1)].T
    shared = int(drawn[y, x].sum())
    # Filling takes in every pixel that the outline touches; the contour runs through their middles.
    hidden = max(0.0, 1 - shared / max(cv2.contourArea(contour), 1))
    outline = cv2.approxPolyDP(contour, 0.7, closed=True)[:, 0] + corner
    return outline.astype(float), hidden, 1 - shared / len(seen)


def _flags(
    ear: EarMeasurement, completion: Completion, fragment: Fragment, shape: Shape, outside: float
) -> tuple[str, ...]:
    center = np.array(ear.center_m)
    shortest, longest = shape.length_m
    return raised(
        # A missed hidden end is worse than a false alarm, so the bar is below even odds.
        end_hidden=shape.has_ends and completion.end_hidden > 0.25,
        mostly_hidden=ear.hidden_fraction > 0.7,
        cut_by_frame=fragment.outline.at_frame.any(),
        end_on=shape.has_ends and abs(completion.axis @ unit(center)) > math.sin(math.pi / 3),
        tip_unsure=shape.has_ends and completion.tip_right < 0.75,
        far=center[2] > 1.1 * shape.farthest_m or ear.width_m < 15 * fragment.pixel_m,
        little_depth=fragment.depth_share < 1 / 3,
        unusual_size=not 0.85 * shortest < ear.length_m < 1.15 * longest,
        poor_fit=outside > 0.12 or completion.margins.max() > math.log(2),
    )


def _vector(values: Floats) -> Vector:
    x, y, z = values.tolist()
    return x, y, z
