"""A fragment as the network reads it: in a frame and at a scale set by the fragment alone."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.geometry import frame_along, unit
from cropviewer.ears.fragment import Fragment
from cropviewer.ears.patch import cut_patch
from cropviewer.learning.nets.scpan import ScpanSize

AWAY = np.array([0.0, 0.0, 1.0])  # from the camera, in a fragment's frame
POINT_FEATURES = 16
CONTEXT_FEATURES = 8
# The features whose sign changes when a fragment is mirrored along x, and along y.
MIRRORED_POINT_FEATURES = ([0, 6], [1, 4, 7])
MIRRORED_CONTEXT_FEATURES: tuple[list[int], list[int]] = ([0], [])

_SLICES = 16
_STEEPEST_PITCH = np.radians(65)


@dataclass(frozen=True)
class FragmentFrame:
    """The first guess at an ear: x runs along the fragment, and y across it in the picture."""

    origin: Floats
    rotation: Floats  # (3, 3), from this frame to the camera's
    length_m: float
    width_m: float

    @property
    def scale_m(self) -> Floats:
        return np.array([self.length_m, self.width_m, self.width_m])


@dataclass(frozen=True)
class Encoded:
    points: Floats  # (points, POINT_FEATURES); every prefix is a farthest-point sample
    context: Floats  # (CONTEXT_FEATURES,)
    patch: Ints
    layout: Floats  # of the patch
    frame: FragmentFrame

    @property
    def question(self) -> dict[str, Floats | Ints]:
        """What the networks read. Half precision is ample for points, and examples are many."""
        half = self.points.astype(np.float16)
        return {"points": half, "context": self.context, "patch": self.patch, "layout": self.layout}


def encode(fragment: Fragment, size: ScpanSize) -> Encoded:
    outline = fragment.outline
    ray = unit(outline.points.mean(axis=0))
    pitch = np.clip(
        np.arcsin(np.clip(fragment.axis @ ray, -1, 1)), -_STEEPEST_PITCH, _STEEPEST_PITCH
    )
    sideways = frame_along(ray, fragment.axis)[:, 2]
    rotation = frame_along(sideways * np.cos(pitch) + ray * np.sin(pitch), ray)

    edge, inside = outline.points @ rotation, fragment.points @ rotation
    stations, spans, middles = _slices(edge)
    origin = (edge.min(axis=0) + edge.max(axis=0)) / 2
    origin[2] = np.median(inside[:, 2])
    # The largest circle that fits is the best guess at the width: a bend does not widen it.
    circle = 2 * KDTree(edge[:, :2], leafsize=32).query(inside[:, :2])[0].max()
    guess = [np.ptp(edge[:, 0]), max(circle, 0.75 * spans.max()), spans.max(), circle]
    length, width, span, circle = np.maximum(guess, 3 * fragment.pixel_m)
    frame = FragmentFrame(rotation @ origin, rotation, float(length), float(width))

    def describe(points: Floats) -> Floats:
        breadth = np.interp(points[:, 0], stations, spans) / width
        offset = (points[:, 1] - np.interp(points[:, 0], stations, middles)) / width
        position = np.clip(2 * (points - origin) / frame.scale_m, -5, 5)
        return np.column_stack([position, 4 * breadth - 3, 2 * offset])

    outward = unit(outline.outward @ np.column_stack([sideways, rotation[:, 1]])[:2])
    beyond = outward, outline.step, outline.blind, outline.at_frame, 2 * outline.cover
    on_edge = np.column_stack([describe(edge), np.ones(len(edge)), *beyond])
    on_edge = on_edge[np.linspace(0, len(edge), size.points * 2 // 3, endpoint=False).astype(int)]
    within = describe(inside[np.arange(size.points - len(on_edge)) % len(inside)])
    points = np.vstack([on_edge, np.pad(within, [(0, 0), (0, POINT_FEATURES - within.shape[1])])])
    context = [
        2 * np.sin(pitch),
        2 * np.log(length / 0.15),
        3 * np.log(width / 0.05),
        np.log(40 * fragment.pixel_m / width),
        np.log(np.linalg.norm(origin)),
        2 * fragment.depth_share - 1,
        5 * np.log(span / width),
        3 * np.log(circle / width),
    ]
    order = farthest_first(points[:, :2] * (np.sqrt(length / width), 1), size.tokens[0])
    patch, layout = cut_patch(fragment, frame.origin, rotation, frame.scale_m)
    return Encoded(points[order], np.array(context, np.float32), patch, layout, frame)


def farthest_first(points: Floats, count: int) -> Ints:
    """An order of all the points that starts with a farthest-point sample of `count`."""
    squares = (points**2).sum(axis=1)
    gaps = np.full(len(points), np.inf)
    chosen = [int(np.argmax(points[:, 0]))]
    for _ in range(count - 1):
        last = chosen[-1]
        np.minimum(gaps, squares + squares[last] - 2 * (points @ points[last]), out=gaps)
        gaps[last] = -np.inf
        chosen.append(int(gaps.argmax()))
    return np.concatenate([chosen, np.setdiff1d(np.arange(len(points)), chosen)])


def _slices(edge: Floats) -> tuple[Floats, Floats, Floats]:
    """Where each slice across the outline lies, how wide it is, and where its middle is."""
    x, y = edge[:, 0], edge[:, 1]
    bounds = np.linspace(x.min(), x.max(), _SLICES + 1)
    index = np.digitize(x, bounds[1:-1])
    low, high = np.full(_SLICES, np.inf), np.full(_SLICES, -np.inf)
    np.minimum.at(low, index, y)
    np.maximum.at(high, index, y)
    used = np.isfinite(low)
    low, high = low[used], high[used]
    return ((bounds[1:] + bounds[:-1]) / 2)[used], high - low, (high + low) / 2
