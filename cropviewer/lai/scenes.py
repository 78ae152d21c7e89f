"""Numbered fields of maize, each with a scanner and some plots."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from cropviewer.core.lai import ScannerKind
from cropviewer.core.plots import Bounds, Plot
from cropviewer.learning.splits import split_rng
from cropviewer.simulate.draws import log_uniform, sometimes
from cropviewer.simulate.lidar.placing import random_tripod_by
from cropviewer.simulate.lidar.scanners import Airborne, Beam, Scanner, Tripod
from cropviewer.simulate.maize.canopy import Canopy, grow_canopy
from cropviewer.simulate.maize.variety import Variety

_YOUNG = 0.15  # the share of extra scenes at low LAI, where one stage differs much from the next
_AIRBORNE_VISITS, _TRIPOD_PLOTS = 3, 4


@dataclass(frozen=True)
class Coverage:
    """One scan of a field, and the plots that are measured in it."""

    scanner: Scanner
    plots: tuple[Plot, ...]

    @property
    def area(self) -> Bounds:
        return Bounds.around(np.vstack([plot.corners() for plot in self.plots]))


def scene_rng(seed: int, split: str, kind: ScannerKind, number: int) -> Generator:
    return split_rng(seed, split, kind == "tripod", number)


def training_scene(
    kind: ScannerKind, variety: Variety, rng: Generator
) -> tuple[Canopy, list[Coverage]]:
    least, most = variety.lai
    if rng.random() < _YOUNG:
        variety = replace(variety, lai=(least, least + 0.12 * (most - least)))
    maize = variety.draw(rng)
    if kind == "airborne":
        canopy = grow_canopy(maize, (rng.uniform(3.2, 5), rng.uniform(3.2, 5)), rng)
        return canopy, [
            Coverage(any_airborne(rng), (_any_plot(canopy, rng),)) for _ in range(_AIRBORNE_VISITS)
        ]
    canopy = grow_canopy(maize, (rng.uniform(3.5, 8), rng.uniform(3.5, 7)), rng)
    plots = tuple(_any_plot(canopy, rng) for _ in range(_TRIPOD_PLOTS))
    return canopy, [Coverage(any_tripod(canopy, plots[0], rng), plots)]


def any_airborne(rng: Generator) -> Airborne:
    """A third each are as sharp as a gantry's scanner, the paper's, and as blunt as a drone's."""
    footprint_m, noise_m = (
        (sometimes(rng, 0.3, 0.01), sometimes(rng, 0.6, 0.008)),
        (rng.uniform(0.012, 0.028), rng.uniform(0, 0.01)),
        (log_uniform(rng, 0.02, 0.1), rng.uniform(0.004, 0.025)),
    )[rng.integers(3)]
    height_m = log_uniform(rng, 15, 120)
    steepest = sometimes(rng, 0.5, 1) ** 1.5 * 55
    return Airborne(
        _any_beam(footprint_m / 2 / height_m, noise_m, rng),
        height_m,
        float(np.clip(1100 * np.exp(rng.normal(0, 1)), 60, 7000)),
        tuple(rng.uniform(-steepest, steepest, rng.integers(1, 4) if steepest else 1).tolist()),
        90 * rng.integers(2) + sometimes(rng, 0.5, 90),
        1 + sometimes(rng, 0.3, 5),
        sometimes(rng, 0.7, 1.2),
    )


def any_tripod(canopy: Canopy, plot: Plot, rng: Generator) -> Tripod:
    """In the plot or near it, and mostly at the paper's height."""
    diverges = rng.random() < 0.12
    height_m = rng.choice([rng.uniform(1.4, 1.9), rng.uniform(0.5, 3.5)], p=[0.7, 0.3])
    beyond_m = sometimes(rng, 0.3, 2)
    return Tripod(
        _any_beam(diverges * rng.uniform(1e-4, 1.5e-3), sometimes(rng, 0.6, 0.008), rng),
        random_tripod_by(canopy, plot, height_m, beyond_m, rng),
        rng.uniform(0.5, 0.8) if diverges else log_uniform(rng, 0.3, 0.9),
        (sometimes(rng, 0.25, 35), 180 - sometimes(rng, 0.5, 45)),
    )


def _any_beam(divergence_rad: float, noise_m: float, rng: Generator) -> Beam:
    returns, separation_m = int(rng.choice([1, 2, 3, 5, 5])), log_uniform(rng, 0.1, 1)
    return Beam(divergence_rad, returns, separation_m, log_uniform(rng, 0.004, 0.05), noise_m)


def _any_plot(canopy: Canopy, rng: Generator) -> Plot:
    """Most lie along the rows. Some reach past the crop's edge, as into an alley."""
    width, length = rng.uniform((0.6, 1.0), (3.0, 3.6))
    if rng.random() < 0.5:
        width = max(round(width / canopy.maize.row_m), 1) * canopy.maize.row_m
    margin_m = rng.uniform(0.2, 0.8) if rng.random() < 0.85 else -0.4
    turn = 0 if rng.random() < 0.8 else rng.uniform(0, np.pi)
    room = (np.array(canopy.size_m) - (width, length)) / 2 - margin_m
    middle = rng.uniform(-1, 1, 2) * room.clip(0)
    half = length / 2 * np.array([np.sin(turn), np.cos(turn)])
    (x1, y1), (x2, y2) = (middle - half).tolist(), (middle + half).tolist()
    return Plot("", (x1, y1), (x2, y2), float(width))
