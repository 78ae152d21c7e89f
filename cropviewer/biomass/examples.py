"""Seeded tiles of simulated stands, each with its dry mass, for pretraining."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from cropviewer.biomass.tiles import LAYERS, Tiling
from cropviewer.core.arrays import Arrays, Floats
from cropviewer.core.plots import Bounds
from cropviewer.core.progress import Progress
from cropviewer.learning.shards import gather_shards
from cropviewer.learning.splits import split_rng
from cropviewer.plots.strip import Patch
from cropviewer.plots.traits import Land
from cropviewer.simulate.draws import log_uniform, sometimes
from cropviewer.simulate.lidar.scanners import Airborne, Beam
from cropviewer.simulate.stands import CROPS, Stand, any_stand
from cropviewer.simulate.surface import surface_cloud

_MASS_POINTS = 48  # which show where a tile's mass is, for a network to learn to tell
_SIMULATOR = 1  # raise it when the same seed gives other tiles
_FEWEST_POINTS = 6


@dataclass(frozen=True)
class Dataset:
    split: str
    stands: int
    seed: int = 0

    @property
    def key(self) -> str:
        """Names every stand, however many are taken."""
        return f"canopies-{_SIMULATOR}-{self.split}-{self.seed}"

    def gather(self, work: Path, progress: Progress) -> Arrays:
        """`work` keeps the tiles for the next run."""
        doing = "Simulating and surveying canopies"
        return _joined(gather_shards(work / self.key, self.stands, self.tiles_of, doing, progress))

    def tiles_of(self, numbers: range) -> Arrays:
        parts = []
        for number in numbers:
            rng = split_rng(self.seed, self.split, number)
            stand = any_stand(rng)
            parts += [own for cloud in _surveys(stand, rng) for own in _labelled(stand, cloud, rng)]
        return _joined(parts)


def _surveys(stand: Stand, rng: Generator) -> Iterator[Floats]:
    """One by LiDAR, and one from photos."""
    # Only the processes that scan load Open3D, which can clash with torch.
    from cropviewer.simulate.lidar.tracing import Scene

    scene, area = Scene(stand.mesh, threads=1), Bounds.around(stand.inner.corners())
    height_m, footprint_m = log_uniform(rng, 15, 100), sometimes(rng, 0.5, 0.08)
    returns = int(rng.integers(1, 4)) if footprint_m else 1
    beam = Beam(footprint_m / 2 / height_m, returns, noise_m=rng.uniform(0, 0.025))
    angles_deg = rng.uniform(-1, 1, rng.integers(1, 3)) * sometimes(rng, 0.7, 30)
    scanner = Airborne(
        beam, height_m, log_uniform(rng, 60, 1200), tuple(angles_deg.tolist()), rng.uniform(0, 180)
    )
    yield scene.scan(scanner, area, rng).points
    blur_m, noise_m = log_uniform(rng, 0.02, 0.08), rng.uniform(0.003, 0.025)
    yield surface_cloud(scene, area, log_uniform(rng, 60, 1200), rng, blur_m, noise_m)


def _labelled(stand: Stand, cloud: Floats, rng: Generator) -> Iterator[Arrays]:
    """The ground is the true one, spoilt about as much as finding it would."""
    ridges, error_m = rng.choice([1, rng.random()], p=[0.8, 0.2]), 0.005 * rng.standard_t(4)

    def local(points: Floats) -> Floats:
        heights = points[:, 2] - stand.soil.level(points[:, 0], points[:, 1], ridges) - error_m
        return np.column_stack([stand.inner.to_local(points), heights]).astype(np.float32)

    tiling = Tiling(Land(stand.inner, ()), Patch(*local(cloud[stand.inner.covers(cloud)]).T))
    pieces = local(stand.masses.centers)
    for tile in np.flatnonzero(tiling.counts >= _FEWEST_POINTS).tolist():
        places = pieces - np.append(tiling.middle(tile), 0)
        over = (np.abs(places[:, :2]) < tiling.sides_m / 2).all(axis=1)
        places, grams = places[over], stand.masses.grams[over].astype(float)
        if grams.sum() > 1:
            seen, shares = tiling.of_tiles(np.array([tile]), rng), grams / grams.sum()
            layer = (places[:, 2] / np.exp(seen["summary"][0, 2]) * LAYERS).clip(0, LAYERS - 1)
            yield seen | {
                "grams": np.array([grams.sum() / tiling.sides_m.prod()], np.float32),
                "stage": np.array([[CROPS.index(stand.crop), stand.age]], np.float32),
                "mass": rng.choice(places, (1, _MASS_POINTS), p=shares).astype(np.float16),
                "profile": np.array([np.bincount(layer.astype(int), shares, LAYERS)], np.float32),
            }


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
