"""Colour and depth pictures of fruit in a hedge of leaves, with each fruit's visible pixels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cropviewer.core.capture import Capture, DepthFrame, Intrinsics
from cropviewer.core.geometry import frame_along, unit
from cropviewer.simulate.captures.bodies import random_fruit
from cropviewer.simulate.captures.foliage import plane, stem
from cropviewer.simulate.captures.render import NOTHING, Surface, render
from cropviewer.simulate.captures.stereo import StereoCamera, sense_depth, smooth_noise

# The ground colour of a skin, and its blush.
SKINS = {
    "red": ((0.72, 0.6, 0.25), (0.62, 0.12, 0.12)),
    "yellow": ((0.66, 0.7, 0.28), (0.8, 0.72, 0.3)),
    "green": ((0.36, 0.55, 0.2), (0.46, 0.6, 0.22)),
    "orange": ((0.9, 0.55, 0.1), (0.92, 0.42, 0.06)),
}
STEREO = StereoCamera(baseline_m=0.12, noise_px=0.12)
TIME_OF_FLIGHT = StereoCamera(0.1, 0.1, 3, 2.5, flying_px=2, blind_px=1, shift_px=(1, -2))
_SUN = unit(np.array([0.4, -0.7, -0.55]))
_GREEN, _UNDERSIDE, _DRY = np.array([(0.2, 0.36, 0.15), (0.42, 0.52, 0.36), (0.55, 0.5, 0.2)])


@dataclass(frozen=True)
class Orchard:
    skin: str = "red"
    diameter_m: float = 0.075
    distance_m: float = 1.3
    fruit: int = 20
    camera: Intrinsics = Intrinsics(920, 920, 799.5, 449.5, 1600, 900)
    sensor: StereoCamera = TIME_OF_FLIGHT


def orchard_capture(name, orchard, rng):
    """The capture, and the visible pixels of each fruit of which at least 30% shows."""
    camera, distance = orchard.camera, orchard.distance_m
    half = distance * np.array([camera.cx / camera.fx, camera.cy / camera.fy])

    def somewhere(spread, nearest, farthest):
        across = rng.uniform(-half, half) * spread
        return np.array([*across, distance + rng.uniform(nearest, farthest)])

    places = [somewhere(0.85, -0.15, 0.1)]
    while len(places) < orchard.fruit:
        beside = places[-1] + unit(rng.normal(size=3) * (1, 1, 0.5)) * 1.05 * orchard.diameter_m
        place = beside if rng.random() < 0.35 else somewhere(0.85, -0.15, 0.1)
        if np.linalg.norm(places - place, axis=1).min() > orchard.diameter_m:
            places.append(place)
    fruit = [_fruit(place, orchard, rng) for place in places]
    leaves = [_leaf(somewhere(1.2, -0.25, 0.5), rng) for _ in range(int(6000 * half.prod()))]
    branches = [_branch(somewhere(1, -0.1, 0.3), rng) for _ in range(int(40 * half.prod()))]
    grass = np.array([0.36, 0.4, 0.2]) * rng.normal(1, 0.2, (101, 101, 1))
    ground = Surface(plane(np.array([0, 1.3, 6.1]), np.array([0, -1, 0]), 12, 100), colors=grass)
    scene = render([*fruit, *leaves, *branches, ground], camera)

    depth_m = sense_depth(scene.depth_m, camera.fx, orchard.sensor, rng)
    capture = Capture(name, _photograph(scene, distance, rng), DepthFrame(depth_m, camera))
    masks = [scene.labels == index for index in range(len(fruit))]
    whole = [(render([replace(one, colors=None)], camera).labels == 0).sum() for one in fruit]
    return capture, [m for m, area in zip(masks, whole, strict=True) if m.sum() > 0.3 * area]


def _fruit(place, orchard, rng):
    while (body := random_fruit(rng)).length_m > 1.2 * body.width_m:
        pass
    axis = np.array([0, 1, 0]) + rng.normal(0, 0.5, 3)
    rings = body.placed(frame_along(axis, rng.normal(size=3)), np.zeros(3)).rings
    rings = rings * orchard.diameter_m * rng.uniform(0.85, 1.1) / body.length_m
    blush = 0.75 + 0.6 * unit(rings) @ unit(rng.normal(size=3)) + rng.normal(0, 0.15, (1, 48))
    ground, top = np.array(SKINS[orchard.skin])
    return _lit(rings + place, ground + (top - ground) * blush.clip(0, 1)[..., None], True, rng)


def _leaf(place, rng):
    """Oval, folded along its midrib and curled, so that many are as round as a fruit."""
    along, across = np.linspace(-1, 1, 13)[:, None], np.linspace(-1, 1, 7)
    length = rng.uniform(0.05, 0.1)
    y = across * length * rng.uniform(0.24, 0.36) * (1 - along**2) ** 0.65 * (1 - 0.2 * along)
    z = rng.normal(0, 0.5) * np.abs(y) + rng.normal(0, 0.15) * length * along**2
    points = np.stack(np.broadcast_arrays(along * length / 2, y, z), axis=-1)
    turn = frame_along(rng.normal(size=3) * (1, 1, 0.6), rng.normal((0, 0, 1), 0.7))
    color = _UNDERSIDE if rng.random() < 0.2 else _GREEN + (_DRY - _GREEN) * rng.random() ** 8
    colors = color * rng.normal(1, 0.06, (13, 7, 3)) * np.where(across == 0, 1.2, 1)[:, None]
    return _lit(points @ turn.T + place, colors, False, rng)


def _branch(place, rng):
    reach = rng.normal(size=3) * (0.3, 0.3, 0.05)
    points = stem(place - reach, place + reach, 0.003 + 0.03 * rng.random() ** 4, (40, 10))
    return _lit(points, np.array([0.36, 0.29, 0.23]) * rng.normal(1, 0.15, (40, 10, 1)), True, rng)


def _lit(points, colors, tube, rng):
    normals = unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))
    normals *= -np.sign((normals * points).sum(axis=-1, keepdims=True))
    light = (0.7 + 0.45 * (normals @ _SUN).clip(-0.4)) * rng.uniform(0.65, 1.2)
    gloss = rng.uniform(0, 0.4) * (normals @ unit(_SUN - (0, 0, 1))).clip(0) ** 24
    return Surface(points, tube, colors * light[..., None] + gloss[..., None])


def _photograph(scene, distance_m, rng):
    """Dappled by the sun, darker inside the hedge, and a little soft."""
    dapples = 1 + 0.22 * np.tanh(3 * smooth_noise(rng, scene.labels.shape, 35))
    inside = np.interp(scene.depth_m - distance_m, (-0.1, 0.5, 1), (1.1, 0.45, 1))
    colors = scene.colors * (dapples * inside)[..., None]
    colors[scene.labels == NOTHING] = 0.8, 0.87, 0.97
    photo = cv2.GaussianBlur(colors, (0, 0), 0.9) + rng.normal(0, 0.012, colors.shape)
    return (255 * photo.clip(0, 1)).astype(np.uint8)
