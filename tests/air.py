"""Blocks of photos worked out by geometry, as matching would leave them, with no picture drawn."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pyproj import Transformer
from scipy.spatial.transform import Rotation

from cropviewer.core.builds import BuildOptions
from cropviewer.core.control import Control, ControlPoint, Mark
from cropviewer.core.frames import Frame
from cropviewer.core.shots import Lens, Shot
from cropviewer.formats.photo_tags import Fix, Tags
from cropviewer.photos.sfm.block import Block
from cropviewer.photos.sfm.optics import EQUIVALENT, YOURS, Start
from cropviewer.photos.sfm.placing import place
from cropviewer.photos.sfm.roll import Roll

LENS = Lens(1000, 750, 800, 800, 500, 375, k1=-0.04)
HEIGHT_M, CROP_M = 30, 2
ORIGIN, CRS = np.array([500_000, 4_500_000, 100.0]), "EPSG:32616"
RTK = 0.01, 0.02


@dataclass
class Air:
    shots: list[Shot]  # as they truly were
    points: np.ndarray
    tags: dict[str, Tags]

    def block(self, names=None, lens=LENS, dome=0.0):
        """At any size and turn. It fits its photos with `lens`'s focal length, right or wrong."""
        rng = np.random.default_rng(1)
        shots = [shot for shot in self.shots if names is None or shot.photo in names]
        pixels = np.array([shot.pixels(self.points) for shot in shots])
        photo, point = np.nonzero(LENS.shows(pixels))
        block = Block(
            LENS,
            tuple(shot.photo for shot in shots),
            np.array([shot.rotation for shot in shots]),
            np.array([shot.center for shot in shots]) - ORIGIN,
            self.points - ORIGIN,
            photo,
            point,
            pixels[photo, point] + rng.normal(0, 0.2, (len(photo), 2)),
        )
        block = block.sighted(photo >= 0).refocused(lens.fx / LENS.fx)
        if dome:
            x, y, _ = block.centers.T
            lean = Rotation.from_rotvec(2 * dome * np.column_stack([-y, x, 0 * x])).as_matrix()
            centers = block.centers + np.outer(dome * (x * x + y * y), (0, 0, 1))
            block = replace(block, rotations=block.rotations @ lean, centers=centers).triangulated()
        return block.moved(0.13, Rotation.random(rng=rng).as_matrix(), np.array([3, -2, 7]))

    def placed(self, lens=LENS, source=EQUIVALENT, parts=None, **options):
        start = Start(lens, YOURS) if source == YOURS else Start(replace(lens, k1=0), source)
        roll = Roll(Path("photos"), self.tags)
        return place(parts or [self.block(lens=lens)], roll, start, BuildOptions(**options))

    def marks(self, spot):
        seen = ((shot.photo, shot.pixels(ORIGIN + spot)) for shot in self.shots)
        return tuple(Mark(photo, *xy.tolist()) for photo, xy in seen if LENS.shows(xy))[:4]

    def control(self, spots, shift=(0, 0, 0), crs=CRS):
        points = (
            ControlPoint(f"P{n}", tuple(ORIGIN + spot + shift), self.marks(spot))
            for n, spot in enumerate(np.array(spots, float), 1)
        )
        return Control(tuple(points), Frame(crs))

    def misses(self, placement):
        """Of each placed camera, in metres."""
        true = {shot.photo: shot.center for shot in self.shots}
        return np.array([np.subtract(s.center, true[s.photo]) for s in placement.flight.shots])


def fly(lines=3, along=5, gps=(0.3, 0.3), tilt_deg=0.0, climb_m=0.0, slope=0.0, pitch=None):
    """Over soil with a third of its points on a crop. Every other line leans and climbs."""
    rng = np.random.default_rng(0)
    to_degrees = Transformer.from_crs(CRS, "EPSG:4326", always_xy=True)
    shots, tags = [], {}
    for line, step in np.ndindex(lines, along):
        name, back = f"{line}-{step}.jpg", line % 2
        spot = (
            12 * (line - (lines - 1) / 2),
            8 * (step - (along - 1) / 2),
            HEIGHT_M + back * climb_m,
        )
        center = ORIGIN + spot
        turn = Rotation.from_euler("zx", (180 * back, 180 + back * tilt_deg), degrees=True)
        shots.append(Shot.of(name, LENS, center, turn.as_matrix()))
        fix = None
        if gps:
            x, y, z = center + rng.normal(0, np.take(gps, [0, 0, 1]))
            fix = Fix(*to_degrees.transform(x, y), z, gps if gps == RTK else None)
        tags[name] = Tags((1000, 750), name, fix=fix, pitch_deg=pitch)
    reach = np.array([6 * lines + 8, 4 * along + 8])
    level = rng.uniform(-reach, reach, (int(reach.prod() / 2), 2))
    heights = slope * level[:, 0] + CROP_M * (rng.random(len(level)) < 1 / 3)
    return Air(shots, ORIGIN + np.column_stack([level, heights]), tags)


def crop_height(placement):
    """The gap between the two layers of tie points, over whatever slope or dome they have."""
    x, y, z = (placement.ties - placement.ties.mean(axis=0)).T
    land = np.column_stack([x * 0 + 1, x, y, x * x + y * y])
    above = z - land @ np.linalg.lstsq(land, z)[0]
    return np.linalg.lstsq(np.column_stack([land, above > 0.2 * CROP_M]), z)[0][-1]


def soil_shape(placement):
    """Its slopes to the east and north, and its rise 20 m from the middle."""
    x, y, z = (placement.ties - placement.ties.mean(axis=0)).T
    land = np.column_stack([x * 0 + 1, x, y, (x * x + y * y) / 400])
    above = z - land @ np.linalg.lstsq(land, z)[0]
    return np.linalg.lstsq(np.column_stack([land, above > 0.2 * CROP_M]), z)[0][1:4]
