"""A user's own ears, as a project and as scans. They come from the unrelated generator."""

from contextlib import closing

import numpy as np
from scipy.spatial.transform import Rotation

from cropviewer.core.capture import Capture
from cropviewer.core.ears import Box, Prompt, Tie
from cropviewer.core.marking import Marking
from cropviewer.core.progress import silent
from cropviewer.core.region import Region
from cropviewer.formats.captures import write_capture
from cropviewer.project.edits import accept_ear
from cropviewer.project.store import Project
from cropviewer.workflows.imports import Inventory, scan_captures
from tests.foreign import ForeignEar, see

LENGTHS_M = 0.06, 0.14, 0.15, 0.16, 0.17  # the first is far smaller than any that a model knows


def make_project(folder):
    """Five plants with an unhidden ear. Plant 0 is seen twice, and "leafy" has a leaf across."""
    rng, masks = np.random.default_rng(0), {}
    scenes = {f"p{plant}": (plant, ()) for plant in range(5)}
    scenes |= {"again": (0, ()), "leafy": (1, [(0.3, 0.6)])}
    for name, (plant, leaves) in scenes.items():
        frame, mask = see(
            ForeignEar(length := LENGTHS_M[plant], length / 4, (0, 0, 5 * length)), rng, leaves
        )
        color = np.where(mask[..., None], (240, 190, 50), (40, 90, 40)).astype(np.uint8)
        write_capture(folder / "data", Capture(name, color, frame))
        masks[name] = Region.of(mask)
    box = Box(0, 0, 639, 479)
    with closing(Project.open(folder, create=True)) as project:
        project.apply(
            scan_captures(Inventory.of(project), folder / "data", silent).changes(project)
        )
        for name, mask in masks.items():
            marking = Marking(480, 640, (box,)).with_answer(Prompt(box=box), [mask])
            project.apply(
                accept_ear(project, name, marking, Tie("7", str(scenes[name][0]))).changes
            )
    return folder


def scan(ear, arc_deg=360, bend_deg=0, points=2500):
    """Points on the ear, turned at random. Its spine is an arc of a circle through `bend_deg`."""
    rng = np.random.default_rng(1)
    share = rng.random(points)
    share[::8] = (1 - np.cos(np.pi * share[::8])) / 2  # the ends have more surface
    turn, radius = np.radians(rng.uniform(0, arc_deg, points)), ear.radius(share)
    x, y, z = (share - 0.5) * ear.length_m, radius * np.cos(turn), radius * np.sin(turn)
    if bend_deg:
        reach = ear.length_m / np.radians(bend_deg)
        x, y = (reach + y) * np.sin(x / reach), (reach + y) * np.cos(x / reach)
    cloud = np.column_stack([x, y, z]) + rng.normal(0, 2e-4, (points, 3))
    return Rotation.random(rng=rng).apply(cloud) + (0.3, -2, 1)
