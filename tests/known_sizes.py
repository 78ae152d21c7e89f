"""Balls by exact ray tracing, and ears, as a camera with a known scale error reports them."""

from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image

from cropviewer.core.capture import Capture, DepthFrame
from cropviewer.core.ears import Box, Prompt, Tie
from cropviewer.core.marking import Marking
from cropviewer.core.progress import silent
from cropviewer.core.region import Region
from cropviewer.ears.correction import Pair
from cropviewer.formats.captures import write_capture
from cropviewer.project.edits import accept_ear
from cropviewer.project.store import Project
from cropviewer.simulate.captures.stereo import imperfect_mask, random_camera, sense_depth
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.updating import bring_up_to_date
from tests.foreign import CAMERA, ForeignEar, exact_depth

EAR_SIZES_MM = [(140 + 9 * (5 * n % 12), 42 + n) for n in range(12)]
BALL_MM, BALL_PIXEL, BALL_RADIUS_PX = 100, (320, 240), 50.1


def traced(center, diameter_m):
    """The ball's depth, and NaN beside it."""
    rows, columns = np.indices((CAMERA.height, CAMERA.width))
    rays = CAMERA.lift(np.dstack([columns, rows]), np.ones(rows.shape))
    squared, along = (rays**2).sum(axis=2), rays @ center
    inside = along**2 - squared * (np.dot(center, center) - diameter_m**2 / 4)
    return ((along - np.sqrt(np.where(inside > 0, inside, np.nan))) / squared).astype(np.float32)


def see_ball(rng, diameter_m, center, by_depth=1.0, by_focal=1.0, hidden=0.0, exact=False):
    """Sizes read `by_depth * by_focal` times too large. A leaf hides that share of the width."""
    depth = traced(np.array(center, float), diameter_m)
    mask = np.isfinite(depth)
    depth[~mask] = center[2] + 0.5
    columns = np.flatnonzero(mask.any(axis=0))
    if hidden:
        edge = columns[round(hidden * len(columns))]
        depth[:, :edge], mask[:, :edge] = center[2] - diameter_m, False
    if not exact:
        depth = sense_depth(depth, CAMERA.fx, random_camera(rng), rng)
        mask = imperfect_mask(mask, rng)
    told = replace(CAMERA, fx=CAMERA.fx / by_focal, fy=CAMERA.fy / by_focal)
    return DepthFrame(depth * np.float32(by_depth), told), mask


def random_ball(rng):
    """A frame, a mask, the true diameter and the camera's true scale."""
    diameter_m, scale = rng.uniform(0.04, 0.12), rng.uniform(0.88, 1.12)
    center = np.array([rng.uniform(-0.25, 0.25), rng.uniform(-0.15, 0.15), 1]) * rng.uniform(
        0.45, 1.2
    )
    fault = {rng.choice(["by_depth", "by_focal"]).item(): scale}
    hidden = rng.choice([0, 0, 0.15])
    return *see_ball(rng, diameter_m, center, hidden=hidden, **fault), diameter_m, scale


@cache
def _scenes():
    """Each capture's true depth and its numbered masks: three of four ears, and one of a ball."""
    depths = {"ball": [traced(np.array([0.0005, 0.0005, 0.7]), BALL_MM / 1000)]}
    for n, (length_mm, width_mm) in enumerate(EAR_SIZES_MM):
        ear = ForeignEar(length_mm / 1000, width_mm / 1000, (0.14 * (n % 4 - 1.5), 0, 0.9))
        depths.setdefault(f"c{n // 4}", []).append(exact_depth(ear))
    return {
        name: (
            np.fmin(np.fmin.reduce(each), 1.6),
            sum(np.isfinite(d) * n for n, d in enumerate(each, 1)),
        )
        for name, each in depths.items()
    }


def misjudged_captures(folder):
    """Writes `captures` and `masks`. Every depth is 10% too far, and so every size too large."""
    (folder / "masks").mkdir()
    for name, (depth, labels) in _scenes().items():
        color = np.where(labels[..., None], (240, 190, 50), (40, 90, 40)).astype(np.uint8)
        write_capture(folder / "captures", Capture(name, color, DepthFrame(1.1 * depth, CAMERA)))
        Image.fromarray(labels.astype(np.uint8)).save(folder / "masks" / f"{name}.png")


def masked(name, number):
    box, mask = Box(0, 0, 639, 479), Region.of(_scenes()[name][1] == number)
    return Marking(480, 640, (box,)).with_answer(Prompt(box=box), [mask])


def misjudged_project(folder):
    """With every ear accepted and measured, and a plot for each capture."""
    misjudged_captures(folder)
    with closing(Project.open(folder / "project", create=True)) as project:
        found, _ = scan(Inventory.of(project), [folder / "captures"], silent)
        project.apply(found.changes(project))
        for n in range(len(EAR_SIZES_MM)):
            name = f"c{n // 4}"
            project.apply(accept_ear(project, name, masked(name, n % 4 + 1), Tie(name)).changes)
        bring_up_to_date(project, silent)
    return project.folder


def pairs(rng, count, distort=lambda size: size, noise=1):
    """With `noise` 1, the intervals hold 9 times in 10 but for the distortion."""
    true, margin = rng.uniform(0.12, 0.26, count), rng.choice([0.03, 0.03, 0.12], count)
    measured = distort(true) * np.exp(rng.normal(0, noise * margin / 1.645))
    ends = measured / np.exp(margin), measured * np.exp(margin)
    return tuple(map(Pair, range(count), measured, *ends, true))


def share_held(correction, unseen):
    true, measured, high = np.array([(p.true_m, p.measured_m, p.high_m) for p in unseen]).T
    misses = np.abs(np.log(measured * correction.factor(measured) / true))
    return np.mean(misses < correction.widening * np.log(high / measured))
