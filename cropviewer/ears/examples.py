"""Simulated ears as training examples: what the network reads, and what it should answer."""

from collections.abc import Iterable, Iterator

import numpy as np

from cropviewer.core.arrays import Arrays, Floats
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import frame_along, sphere_rings, unit
from cropviewer.ears.encoding import AWAY, FragmentFrame, encode
from cropviewer.ears.fragment import lift_fragment
from cropviewer.ears.shapes import SHAPES, size_along
from cropviewer.learning.nets.scpan import ScpanSize
from cropviewer.learning.splits import split_rng
from cropviewer.simulate.captures.bodies import Body
from cropviewer.simulate.captures.views import CROPS, View, random_view

# Raise it when examples would come out differently, so that cached ones are made again.
METHOD = 2


def simulated_views(shape: str, split: str, ears: range, seed: int = 0) -> Iterator[View]:
    """One view of each of the split's numbered ears."""
    for ear in ears:
        rng = split_rng(seed, split, ear)
        yield random_view(rng, CROPS[shape], CROPS[shape].make(rng))


def examples_of(views: Iterable[View], shape: str, size: ScpanSize) -> Arrays:
    """Arrays with a row per view. Views with no usable depth are left out."""
    rows = []
    for view in views:
        try:
            encoded = encode(lift_fragment(view.frame, view.mask), size)
        except UnmeasurableError:
            continue
        answer = _answer(view.body, encoded.frame, SHAPES[shape].has_ends, size)
        answer["end_hidden"] = np.array(float(view.end_hidden))
        rows.append(encoded.question | {k: v.astype(np.float32) for k, v in answer.items()})
    return {name: np.array([row[name] for row in rows], order="C") for name in rows[0]}


def _answer(body: Body, frame: FragmentFrame, has_ends: bool, size: ScpanSize) -> Arrays:
    """The body as rings in a unit box, and the pose of that box in the fragment's frame."""
    axis = body.axis @ frame.rotation if has_ends else np.eye(3)[0]
    box = frame_along(axis, AWAY)
    points = (body.rings - frame.origin) @ frame.rotation @ box
    middle = (points.min(axis=(0, 1)) + points.max(axis=(0, 1))) / 2
    if has_ends:
        rings = _rings_from_the_back(points - middle, size)
        length, width = body.length_m, body.width_m
    else:
        rings = _rings_by_direction(points - middle, size)
        along = size_along(rings, axis)
        length, width = along.length_m, along.width_m
    return {
        "rings": rings / (length, width, width),
        "center": box @ middle / frame.scale_m,
        "axis": axis,
        "log_size": np.log([length / frame.length_m, width / frame.width_m]),
        "scale_m": frame.scale_m,
    }


def _rings_from_the_back(points: Floats, size: ScpanSize) -> Floats:
    """The body's own rings, turned to start on the side away from the camera."""
    rings, sectors, _ = points.shape
    spokes = points[rings // 2] - points[rings // 2].mean(axis=0)
    first = np.arctan2(spokes[0, 1], spokes[0, 2]) / (2 * np.pi)
    columns = np.rint(((np.arange(size.sectors) + 0.5) / size.sectors - first) * sectors)
    rows = (np.arange(size.rings) + 0.5) * rings / size.rings
    return points[np.ix_(rows.astype(int), columns.astype(int) % sectors)]


def _rings_by_direction(points: Floats, size: ScpanSize) -> Floats:
    """A round body's radius in each of a sphere's directions."""
    sphere, cloud = sphere_rings(size.rings, size.sectors), points.reshape(-1, 3)
    nearest = (sphere @ unit(cloud).T).argmax(axis=-1)
    return sphere * np.linalg.norm(cloud, axis=1)[nearest][..., None]
