"""A drone's flight over a simulated trial, with a LiDAR or a camera or both."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.core.clouds import Cloud
from cropviewer.core.progress import Progress
from cropviewer.core.scans import Scan
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.clouds.scan_out import write_scan
from cropviewer.simulate.cut_trials import CutTrial, Harvest, Stream
from cropviewer.simulate.lidar.scanners import Airborne, Beam
from cropviewer.simulate.lidar.tracing import Scene
from cropviewer.simulate.surface import surface_cloud

# Two flight lines see each range. A beam with no divergence costs one ray in place of seven.
_DRONE = Airborne(Beam(noise_m=0.015), height_m=30, angles_deg=(-10, 10), heading_deg=90)
_SOIL_COLOR, _CROP_COLOR = np.array([[125, 100, 75], [65, 120, 55]])
_CROP_FROM_M = 0.07


def fly(
    trial: CutTrial,
    date: datetime.date,
    paths: Mapping[str, Path],
    points_per_m2: float,
    progress: Progress,
) -> dict[str, Harvest]:
    """Writes the survey of each sensor in `paths`, and gives what each plot then weighed."""
    laser, camera = (trial.rng(Stream.SURVEY, date.toordinal(), sensor) for sensor in range(2))
    drone, scans, skins = replace(_DRONE, pulses_per_m2=points_per_m2), [], []
    harvests: dict[str, Harvest] = {}
    for number, grown in enumerate(trial.ranges(date)):
        progress(0.9 * number / trial.range_count, f"Simulating {date}")
        harvests |= grown.harvests
        scene = Scene(grown.mesh)
        if "lidar" in paths:
            scans.append(scene.scan(drone, grown.area, laser))
        if "photos" in paths:
            skins.append(surface_cloud(scene, grown.area, points_per_m2, camera))
    progress(0.9, f"Writing {date}")
    if scans:
        write_scan(paths["lidar"], _in_turn(scans), trial.origin, trial.crs)
    if skins:
        write_cloud(paths["photos"], _colored(np.vstack(skins), trial, camera), trial.crs)
    return harvests


def _in_turn(scans: Sequence[Scan]) -> Scan:
    firsts = np.cumsum([0, *(scan.pulse.max(initial=0) + 1 for scan in scans[:-1])])
    timed = [replace(s, pulse=s.pulse + first) for s, first in zip(scans, firsts, strict=True)]
    return Scan(*map(np.concatenate, zip(*(vars(scan).values() for scan in timed), strict=True)))


def _colored(points: Floats, trial: CutTrial, rng: Generator) -> Cloud:
    x, y, z = points.astype(np.float32).T
    on_crop = z - trial.soil.level(x, y) > _CROP_FROM_M
    colors = np.where(on_crop[:, None], _CROP_COLOR, _SOIL_COLOR) + rng.integers(0, 16, (len(z), 1))
    east, north, up = (points + trial.origin).T
    return Cloud(east, north, up, 256 * colors)
