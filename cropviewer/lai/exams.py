"""Simulated scans that no training sees. They take a user's road: from a LAS file, with the
sensor told from the points and the ground found in them."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Arrays
from cropviewer.core.clouds import CloudFiles
from cropviewer.core.lai import ScannerKind, Sensing
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds.scan_out import write_scan
from cropviewer.lai.datasets import Dataset
from cropviewer.lai.measure import METHOD, Observation, observe_plot
from cropviewer.lai.scenes import any_airborne, any_tripod, scene_rng
from cropviewer.lai.sensing import sense
from cropviewer.lai.tiles import joined, stacked
from cropviewer.plots.ground import SoilAround
from cropviewer.plots.survey import prepare_survey
from cropviewer.plots.traits import Land
from cropviewer.simulate.lidar.placing import random_tripod_by
from cropviewer.simulate.lidar.scanners import Airborne, Scanner, Tripod
from cropviewer.simulate.maize.canopy import PAPER_FIELD_M, Canopy, grow_canopy
from cropviewer.simulate.maize.variety import Variety

_TESTED_LAI = 0.2, 6.0
_PLOT_M = 3.0, 4.0
_AROUND_M = 1.0  # of the plots, which a flight covers too
_ORIGIN = 448_200.0, 4_652_300.0, 287.0


@dataclass(frozen=True)
class Condition:
    kind: ScannerKind
    title: str
    scanner: Callable[[Canopy, Plot, Generator], Scanner]


def _slanting(least_deg: float, most_deg: float) -> Condition:
    def scanner(canopy: Canopy, plot: Plot, rng: Generator) -> Airborne:
        angle_deg = rng.uniform(least_deg, most_deg)
        return Airborne(angles_deg=(angle_deg,), heading_deg=rng.uniform(0, 180))

    return Condition("airborne", f"The paper's, at {least_deg}-{most_deg}° from nadir", scanner)


def _papers_tripod(canopy: Canopy, plot: Plot, rng: Generator) -> Tripod:
    return Tripod(position=random_tripod_by(canopy, plot, Tripod().position[2], 0, rng))


CONDITIONS = {
    "airborne": Condition("airborne", "The paper's, straight down", lambda *_: Airborne()),
    "airborne-15-30": _slanting(15, 30),
    "airborne-30-55": _slanting(30, 55),
    "airborne-any": Condition(
        "airborne", "Any in training's range", lambda c, p, r: any_airborne(r)
    ),
    "tripod": Condition("tripod", "The paper's, in the plot", _papers_tripod),
    "tripod-any": Condition("tripod", "Any in training's range, in or by the plot", any_tripod),
}


@dataclass(frozen=True)
class Exam(Dataset):
    """One plot of whole rows in each of the paper's fields. Every condition has the same fields.

    Each tile carries its plot's figures. A plot that is given no LAI has no tiles.
    """

    condition: str = ""

    @classmethod
    def of(cls, condition: str, scenes: int, seed: int, variety: Variety) -> "Exam":
        kind, tested = CONDITIONS[condition].kind, replace(variety, lai=_TESTED_LAI)
        return cls(kind, "test", scenes, seed, tested, condition)

    @property
    def key(self) -> str:
        return f"{super().key}-{self.condition}-{METHOD}"

    def tiles_of(self, numbers: range) -> Arrays:
        parts = []
        for number in numbers:
            rng = scene_rng(self.seed, self.split, "airborne", number)
            canopy = grow_canopy(self.variety.draw(rng), PAPER_FIELD_M, rng)
            (width, length), row_m = _PLOT_M, canopy.maize.row_m
            plot = Plot("", (0, -length / 2), (0, length / 2), round(width / row_m) * row_m)
            scanner = CONDITIONS[self.condition].scanner(canopy, plot, rng)
            [seen] = observe_scan(canopy, [plot], scanner, rng)
            if seen.tiles:
                figures = {
                    "lai": canopy.lai(plot),
                    "plot_beer_lambert": seen.beer_lambert,
                    "unseen": seen.unseen,
                    "stem_m": canopy.maize.stem_m,
                }
                each = {n: np.full(len(seen.tiles), v, np.float32) for n, v in figures.items()}
                parts.append(stacked([seen.tiles]) | each)
        return joined(parts)


def observe_scan(
    canopy: Canopy, plots: Sequence[Plot], scanner: Scanner, rng: Generator
) -> list[Observation]:
    from cropviewer.simulate.lidar.tracing import Scene

    area = Bounds.around(np.vstack([plot.corners() for plot in plots])).grown(_AROUND_M)
    scan, said = Scene(canopy.mesh, threads=1).scan(scanner, area, rng), Sensing()
    if isinstance(scanner, Tripod):
        x, y, z = np.add(scanner.position, _ORIGIN).tolist()
        said = Sensing("tripod", (x, y, z))
    with tempfile.TemporaryDirectory() as scratch:
        write_scan(path := Path(scratch, "scan.las"), scan, _ORIGIN)
        survey = prepare_survey(CloudFiles((path,)), Path(scratch, "sorted"), silent)
        sensed = sense(survey, said, survey.summary.header.site.metric)
        if sensed.problem or sensed.sensor == "photos":
            return [Observation(flags=sensed.flags, problem=sensed.problem)] * len(plots)
        lands = (Land(Shift(*_ORIGIN[:2]).of_plot(plot), ()) for plot in plots)
        return [observe_plot(survey, SoilAround(survey), land, sensed.station) for land in lands]
