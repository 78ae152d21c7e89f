"""A small picture of a fragment and what surrounds it, turned and stretched to a standard place.

A few hundred points leave out most of the depth, and all of the leaves. The patch keeps both.
"""

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.geometry import frame_along, unit
from cropviewer.ears.fragment import Fragment
from cropviewer.learning.nets.patch_net import BORDER_CELLS, CELLS, LEVELS

_SIDE_REACH = 0.35  # of the reach along the axis
_SAMPLES = 2  # each way in a cell
_STEP_M = 0.12


def cut_patch(
    fragment: Fragment, origin: Floats, rotation: Floats, scale_m: Floats
) -> tuple[Ints, Floats]:
    """The patch and its layout, as `PatchNet` reads them, in the frame of the fragment's points."""
    camera, distance = fragment.frame.intrinsics, float(np.linalg.norm(origin))
    facing = frame_along(rotation[:, 1], unit(origin))[:, [1, 0, 2]] * (-1, 1, 1)
    seen = fragment.outline.points @ facing
    flat = seen[:, :2] * distance / seen[:, 2:]
    low, high = flat.min(axis=0), flat.max(axis=0)
    reach_m = fragment.reach_px * origin[2] / camera.fx
    x, y = map(_stations, low, high, (reach_m, _SIDE_REACH * reach_m), CELLS, BORDER_CELLS)
    rays = x[:, None, None] * facing[:, 0] + y[:, None] * facing[:, 1] + origin
    pixels = camera.project(rays).astype(np.float32)

    # Relief is depth beyond the leaning plane in which the fragment lies.
    slope = (rotation[:, 0] @ facing[:, 2]) / (rotation[:, 0] @ facing[:, 0])
    plane = distance / np.maximum(1 - slope * x / distance, 0.4)
    depth = _sample(fragment.frame.depth_m, pixels, cv2.INTER_NEAREST, np.nan)
    relief = depth * distance / rays[..., 2] - plane[:, None]
    known = np.isfinite(relief)
    relief[~known] = 0
    mask = _sample(fragment.mask, pixels - fragment.corner, cv2.INTER_LINEAR, 0)
    layers = np.dstack([mask, known, np.tanh(relief / scale_m[1]), np.tanh(relief / _STEP_M)])
    patch = cv2.resize(layers, CELLS[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)
    patch[..., 2:] /= np.maximum(patch[..., 1:2], 1e-3)
    patch[_out_of_reach(fragment, pixels[::_SAMPLES, ::_SAMPLES])] = 0

    sides = np.maximum([*(high - low), reach_m], fragment.pixel_m) / scale_m[[0, 1, 0]]
    layout = np.append(np.log(sides), fragment.outline.at_frame.any())
    return np.rint(patch * LEVELS).astype(np.int8).transpose(2, 0, 1), layout.astype(np.float32)


def _stations(low: float, high: float, reach: float, cells: int, border: int) -> Floats:
    places = (np.arange(cells * _SAMPLES) + 0.5) / _SAMPLES
    knots = 0, border, cells - border, cells
    return np.interp(places, knots, (low - reach, low, high, high + reach))


def _sample(picture: Floats, pixels: Floats, interpolation: int, outside: float) -> Floats:
    x, y = np.moveaxis(pixels.astype(np.float32), -1, 0)
    values = np.asarray(picture, np.float32)
    return np.asarray(cv2.remap(values, x, y, interpolation, borderValue=(outside,)), np.float32)


def _out_of_reach(fragment: Fragment, pixels: Floats) -> Mask:
    """Simulated pictures end a little farther out, and their border would give an end away."""
    outline = fragment.frame.intrinsics.project(fragment.outline.points[::8]).astype(np.float32)
    across, down = (pixels[..., way, None] - outline[:, way] for way in (0, 1))
    far = (across**2 + down**2).min(axis=-1) > fragment.reach_px**2
    along, side = BORDER_CELLS
    far[along:-along, side:-side] = False
    return far
