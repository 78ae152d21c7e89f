"""Colour and depth pictures of ears on their plants in a maize field."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Mask, Picture
from cropviewer.core.capture import Capture, DepthFrame, Intrinsics
from cropviewer.core.geometry import frame_along, unit
from cropviewer.simulate.captures.bodies import Body, random_ear
from cropviewer.simulate.captures.foliage import blade, plane, stem
from cropviewer.simulate.captures.render import NOTHING, Surface, render
from cropviewer.simulate.captures.stereo import StereoCamera, sense_depth

_CAMERA = Intrinsics(900, 900, 639.5, 359.5, 1280, 720)
_FINE_CAMERA = Intrinsics(1800, 1800, 1279.5, 719.5, 2560, 1440)
_UP = np.array([0.0, -1.0, 0.0])
_SUN = unit(np.array([-0.45, -0.65, -0.6]))
_SOIL_Y = 1.0
_GREEN, _DRY = np.array([0.24, 0.45, 0.14]), np.array([0.62, 0.58, 0.27])


@dataclass(frozen=True)
class FieldCapture:
    capture: Capture
    ears: list[tuple[Body, Mask]]  # each with its visible pixels


def field_capture(name: str, ears: int, rng: Generator) -> FieldCapture:
    """A level camera before a row of plants. A leaf crosses each ear."""
    places = np.linspace(-0.2, 0.2, ears) if ears > 1 else rng.uniform(-0.08, 0.08, 1)
    bodies, surfaces, plants = [], [], []
    for x in places:
        in_husk = rng.random() < 0.4
        ear = _ear_at(
            np.array([x, rng.uniform(-0.03, 0.03), rng.uniform(0.58, 0.72)]), in_husk, rng
        )
        bodies.append(ear)
        surfaces.append(_lit(ear.rings, _husk(ear, rng) if in_husk else _kernels(ear, rng), True))
        plants += _plant_of(ear, rng)
    for depth in (1.15, 1.7, 2.4, 3.1, 3.9, 4.7):
        for x in np.arange(-0.8 * depth, 0.8 * depth, 0.22):
            plants += _plant(x + rng.normal(0, 0.04), depth + rng.normal(0, 0.05), rng)
    soil = plane(np.array([0, _SOIL_Y, 6.1]), _UP, 12, cells=150)
    clods = np.array([0.42, 0.31, 0.21]) * rng.normal(1, 0.12, (151, 151, 1))
    surfaces += [*plants, Surface(soil, colors=clods)]

    exact = render([replace(surface, colors=None) for surface in surfaces], _CAMERA)
    depth_m = sense_depth(exact.depth_m, _CAMERA.fx, StereoCamera(baseline_m=0.06), rng)
    frame = DepthFrame(depth_m, _CAMERA, gravity=(0, 1, 0))
    seen = [(body, exact.labels == index) for index, body in enumerate(bodies)]
    return FieldCapture(Capture(name, _photograph(surfaces, rng), frame), seen)


def _ear_at(center: Floats, in_husk: bool, rng: Generator) -> Body:
    ear = random_ear(rng, in_husk, rings=360, sectors=128)
    bow = np.ptp(ear.rings.mean(axis=1)[:, 1:], axis=0).max()
    if not (0.16 < ear.length_m < 0.26 and 0.042 < ear.width_m < 0.062 and bow < 0.012):
        return _ear_at(center, in_husk, rng)
    side = np.sign(center[0] or 1)
    axis = _UP + np.array([side * rng.uniform(0.2, 0.5), 0, rng.normal(0, 0.15)])
    return ear.placed(frame_along(axis, rng.normal(size=3)), center)


def _kernels(ear: Body, rng: Generator) -> Floats:
    along = (ear.rings - ear.center) @ ear.axis / 0.0048
    around = np.arange(ear.rings.shape[1]) / 8
    along = along + 0.5 * np.floor(around)
    dome = (np.abs(np.sin(np.pi * along)) * np.abs(np.sin(np.pi * around))) ** 0.3
    tint = rng.normal(1, 0.06, (128, 16))[along.astype(int) % 128, around.astype(int)]
    return np.array([1.0, 0.76, 0.2]) * ((0.55 + 0.5 * dome) * tint)[..., None]


def _husk(ear: Body, rng: Generator) -> Floats:
    veins = rng.normal(1, 0.05, (1, ear.rings.shape[1], 1))
    along = np.linspace(0, 1, len(ear.rings))[:, None, None]
    return (np.array([0.66, 0.80, 0.40]) + along * np.array([0.16, 0.02, 0.1])) * veins


def _plant_of(ear: Body, rng: Generator) -> list[Surface]:
    """The ear's shank and stalk, and the leaf that hides part of it."""
    base = ear.rings[0, 0]
    node = base - ear.axis * 0.03 + (-0.025 * np.sign(ear.axis[0]), 0, 0.045)
    shank = _lit(stem(base + ear.axis * 0.004, node, 0.008), (_GREEN + _DRY) / 2, True)
    crossing = ear.center + ear.axis * ear.length_m * rng.choice([-0.15, 0.05, 0.2, 0.42])
    heading = np.array([1, rng.uniform(-0.5, 0.5), rng.normal(0, 0.05)])
    leaf = blade(rng, crossing * 0.87, heading, 0.42, rng.uniform(0.035, 0.05), (80, 31))
    return [shank, _leaf(leaf, rng), *_plant(node[0], node[2], rng, behind=True)]


def _plant(x: float, z: float, rng: Generator, behind: bool = False) -> list[Surface]:
    stalk = stem(np.array([x, _SOIL_Y, z]), np.array([x, -1.2, z]), 0.012, (120, 12))
    nodes = 1 - 0.3 * (np.arange(120) % 9 == 0)[:, None, None]
    surfaces = [_lit(stalk, (0.7 * _GREEN + 0.4 * _DRY) * nodes, True)]
    for rank, y in enumerate(np.arange(0.7, -1.2, -0.17)):
        reach = rng.uniform(0.3, 0.5)
        depth = abs(rng.normal(0.7, 0.2)) if behind else rng.normal(0, 0.4)
        outward = unit(np.array([(-1) ** rank, 0, depth]))
        along = np.linspace(0, 1, 30)[:, None, None]
        rise = rng.uniform(0.7, 1.5) * along - rng.uniform(0.7, 1.3) * along**2
        midrib = np.array([x, y + rng.normal(0, 0.03), z]) + reach * (along * outward + rise * _UP)
        width = rng.uniform(0.03, 0.045) * np.sin(np.pi * (0.1 + 0.9 * along) ** 0.7)
        across = unit(np.cross(outward, _UP) + _UP * rng.choice([-1, 1]) * rng.uniform(0.4, 1.5))
        wave = 0.15 * np.sin(along * rng.uniform(12, 22)) * _UP
        steps = np.linspace(-1, 1, 13)[:, None]
        surfaces.append(_leaf(midrib + width * (steps * across + steps**2 * wave), rng))
    return surfaces


def _leaf(points: Floats, rng: Generator) -> Surface:
    columns = points.shape[1]
    color = (_GREEN + (_DRY - _GREEN) * rng.random() ** 5) * rng.uniform(0.8, 1.2)
    colors = color * rng.normal(1, 0.05, (columns, 1))
    colors[columns // 2] = 0.62, 0.74, 0.45  # the midrib
    return _lit(points, colors, False)


def _lit(points: Floats, colors: Floats, tube: bool) -> Surface:
    normals = unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))
    facing = -np.sign((normals * points).sum(axis=-1)) * (normals @ _SUN)
    shade = np.exp(-0.12 * points[..., 2] - 0.25 * points[..., 1].clip(0))
    return Surface(points, tube, colors * ((0.62 + 0.6 * facing.clip(-0.3)) * shade)[..., None])


def _photograph(surfaces: list[Surface], rng: Generator) -> Picture:
    scene = render(surfaces, _FINE_CAMERA)
    down = np.linspace(0, 1, _FINE_CAMERA.height)[:, None]
    shades = (0.62, 0.78, 0.95), (0.86, 0.92, 0.96), (0.2, 0.3, 0.14), (0.16, 0.22, 0.1)
    sky = np.stack([np.interp(down, (0, 0.22, 0.34, 1), c) for c in np.transpose(shades)], axis=-1)
    colors = np.where((scene.labels == NOTHING)[..., None], sky.astype(np.float32), scene.colors)
    photo = cv2.resize(colors, (_CAMERA.width, _CAMERA.height), interpolation=cv2.INTER_AREA)
    return (255 * (photo + rng.normal(0, 0.006, photo.shape)).clip(0, 1) ** 0.9).astype(np.uint8)
