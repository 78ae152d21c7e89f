"""One ear or fruit among leaves, seen by a depth camera, with the truth about it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.capture import DepthFrame, Intrinsics
from cropviewer.core.geometry import frame_along, unit
from cropviewer.simulate.captures.bodies import Body, random_ear, random_fruit
from cropviewer.simulate.captures.foliage import blade, plane, stem
from cropviewer.simulate.captures.render import Surface, render
from cropviewer.simulate.captures.stereo import imperfect_mask, random_camera, sense_depth

_MOST_HIDDEN = 0.7
_END_SHARE = 0.05
_LONGEST_PX = 420
_SMALLEST_PX = 16
# Only the body's surroundings are rendered. The margin is wider than any measurement looks, or
# the picture's border would give away where a hidden end lies.
_MARGIN_M, _MARGIN_PX = 0.125, (30, 130)


@dataclass(frozen=True)
class View:
    frame: DepthFrame
    mask: Mask
    body: Body  # in the camera's frame
    hidden_fraction: float
    end_hidden: bool  # more than half of the first or last 5% of its length


@dataclass(frozen=True)
class Crop:
    make: Callable[[Generator], Body]
    company: Callable[[Generator, Body], list[Surface]]
    distance_m: tuple[float, float]
    leaf_length_m: tuple[float, float]
    leaf_width_m: tuple[float, float]
    most_leaves: int


def random_view(rng: Generator, crop: Crop, body: Body) -> View:
    while True:
        placed = _place(rng, body, crop)
        camera = _camera_on(rng, placed)
        alone = Surface(placed.rings, tube=True)
        leaves = [_leaf(rng, placed, crop, 1) for _ in range(rng.integers(crop.most_leaves + 1))]
        scene = render(
            [alone, *leaves, *crop.company(rng, placed), *_backdrop(rng, placed, crop)], camera
        )
        visible = scene.labels == 0
        hidden = 1 - visible.sum() / _silhouette_area(alone, camera)
        if hidden <= _MOST_HIDDEN and (mask := imperfect_mask(visible, rng)).sum() >= 60:
            depth = sense_depth(scene.depth_m, camera.fx, random_camera(rng), rng)
            end_hidden = _is_end_hidden(placed, visible, camera)
            return View(DepthFrame(depth, camera), mask, placed, float(hidden), end_hidden)


def _is_end_hidden(body: Body, visible: Mask, camera: Intrinsics) -> bool:
    spine = body.rings.mean(axis=1, keepdims=True)
    along = (spine[:, 0] - body.center) @ body.axis / body.length_m
    areas = np.linalg.norm(body.rings - spine, axis=-1).mean(axis=1) * np.abs(np.gradient(along))
    x, y = np.rint(camera.project(0.7 * body.rings + 0.3 * spine)).astype(int).transpose(2, 0, 1)
    inside = (x >= 0) & (x < camera.width) & (y >= 0) & (y < camera.height)
    seen = (inside & visible[y % camera.height, x % camera.width]).mean(axis=1)
    ends = along < along.min() + _END_SHARE, along > along.max() - _END_SHARE
    return any(seen[end] @ areas[end] < areas[end].sum() / 2 for end in ends)


def _place(rng: Generator, body: Body, crop: Crop) -> Body:
    """Mostly side-on, as people photograph an ear, but at any lean and either way up."""
    ray = unit(np.array([rng.uniform(-0.5, 0.5), rng.uniform(-0.35, 0.35), 1]))
    pitch = np.arcsin(rng.uniform(-1, 1)) if rng.random() < 0.2 else rng.normal(0, 0.38)
    turn = rng.uniform(0, 2 * np.pi)
    lean = np.array([np.sin(pitch), np.cos(pitch) * np.cos(turn), np.cos(pitch) * np.sin(turn)])
    axis = frame_along(ray, rng.normal(size=3)) @ lean
    return body.placed(frame_along(axis, rng.normal(size=3)), ray * rng.uniform(*crop.distance_m))


def _camera_on(rng: Generator, body: Body) -> Intrinsics:
    depth = body.center[2]
    focal = np.exp(rng.uniform(np.log(500), np.log(1500)))
    focal = np.clip(focal, _SMALLEST_PX * depth / body.width_m, _LONGEST_PX * depth / body.length_m)
    pixels = Intrinsics(focal, focal, 0, 0, 0, 0).project(body.rings).reshape(-1, 2)
    margin = np.clip(_MARGIN_M * focal / depth, *_MARGIN_PX)
    box = np.array([pixels.min(axis=0) - margin, pixels.max(axis=0) + margin])
    if rng.random() < 0.04:  # the frame cuts it
        side, way = rng.integers(2), rng.integers(2)
        cut = margin + rng.uniform(0, 0.4) * np.ptp(pixels[:, way])
        box[side, way] += -cut if side else cut
    width, height = (box[1] - box[0]).astype(int)
    return Intrinsics(focal, focal, -box[0, 0], -box[0, 1], int(width), int(height))


def _silhouette_area(surface: Surface, camera: Intrinsics) -> int:
    pixels = camera.project(surface.points).reshape(-1, 2)
    left, top = np.floor(pixels.min(axis=0))
    width, height = (np.ptp(pixels, axis=0) + 3).astype(int)
    whole = replace(camera, cx=camera.cx - left, cy=camera.cy - top, width=width, height=height)
    return int((render([surface], whole).labels == 0).sum())


def _leaf(rng: Generator, body: Body, crop: Crop, side: int) -> Surface:
    """A leaf in front of the body (side 1) or behind it (side -1)."""
    width = rng.uniform(*crop.leaf_width_m)
    anchor = body.center + body.axis * body.length_m * rng.uniform(-0.55, 0.55)
    anchor = anchor + rng.normal(size=3) * (1, 1, 0) * (0.4 if side > 0 else 1.5) * body.width_m
    gap = body.width_m / 2 + np.exp(rng.uniform(np.log(0.006), np.log(0.25)))
    nearer = max(1 - side * gap / np.linalg.norm(anchor), 0.55)
    turn, length = rng.uniform(0, np.pi), rng.uniform(*crop.leaf_length_m)
    heading = np.array([np.cos(turn), np.sin(turn), rng.normal(0, 0.25)])
    middle = anchor * nearer + heading * length * rng.uniform(-0.3, 0.3)
    return Surface(blade(rng, middle, heading, length, width * min(nearer, 1)))


def _backdrop(rng: Generator, body: Body, crop: Crop) -> list[Surface]:
    ray, choice = unit(body.center), rng.random()
    if choice < 0.15:  # it lies on a table
        normal = frame_along(body.axis, ray + rng.normal(0, 0.6, 3))[:, 2]
        touching = ((body.rings - body.center) @ normal).max()
        return [Surface(plane(body.center + normal * touching, normal, 1.2))]
    leaves = [_leaf(rng, body, crop, -1) for _ in range(rng.choice([0, 0, 1, 3, 7]))]
    if choice < 0.3:  # sky, or nothing within the camera's range
        return leaves
    behind = body.length_m / 2 + np.exp(rng.uniform(np.log(0.05), np.log(2.5)))
    return [*leaves, Surface(plane(body.center + ray * behind, ray + rng.normal(0, 0.15, 3), 4))]


def _stalk_and_silk(rng: Generator, ear: Body) -> list[Surface]:
    base, tip = ear.rings[0, 0], ear.rings[-1, 0]
    node = base - unit(ear.axis + rng.normal(0, 0.3, 3)) * rng.uniform(0.02, 0.08)
    stems = []
    if rng.random() < 0.45:
        stems.append(stem(base + ear.axis * 0.005, node, rng.uniform(0.005, 0.012)))
    if rng.random() < 0.45:
        up = unit(ear.axis + rng.normal(0, 0.45, 3)) * 0.4
        stems.append(stem(node - up, node + up, rng.uniform(0.008, 0.015)))
    if rng.random() < 0.2:
        end = tip + unit(ear.axis + rng.normal(0, 0.5, 3)) * rng.uniform(0.02, 0.06)
        stems.append(stem(tip, end, rng.uniform(0.002, 0.006)))
    return [Surface(points, tube=True) for points in stems]


def _cluster_and_twigs(rng: Generator, fruit: Body) -> list[Surface]:
    others: list[Floats] = []
    for _ in range(rng.choice([0, 0, 1, 2])):
        size = rng.uniform(0.8, 1.2)
        offset = unit(rng.normal(size=3)) * fruit.length_m * (1 + size) / 2 * rng.uniform(0.95, 1.3)
        others.append((fruit.rings[::2, ::2] - fruit.center) * size + fruit.center + offset)
    for _ in range(rng.choice([0, 0, 1, 2])):
        middle = fruit.center + unit(rng.normal(size=3)) * fruit.length_m * rng.uniform(0.6, 1.5)
        reach = rng.normal(size=3) * (0.15, 0.15, 0.04)
        others.append(stem(middle - reach, middle + reach, rng.uniform(0.002, 0.008)))
    return [Surface(points, tube=True) for points in others]


CROPS = {
    "maize": Crop(
        make=lambda rng: random_ear(rng, in_husk=rng.random() < 0.5),
        company=_stalk_and_silk,
        distance_m=(0.3, 1.5),
        leaf_length_m=(0.35, 0.9),
        leaf_width_m=(0.02, 0.11),
        most_leaves=3,
    ),
    "round": Crop(
        make=random_fruit,
        company=_cluster_and_twigs,
        distance_m=(0.3, 2.0),
        leaf_length_m=(0.05, 0.16),
        leaf_width_m=(0.02, 0.07),
        most_leaves=4,
    ),
}
