"""A variety trial that is flown and cut. It grows range by range, to spare memory."""

import datetime
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from cropviewer.core.errors import InputError
from cropviewer.core.meshes import Mesh
from cropviewer.core.plots import Bounds, Plot
from cropviewer.simulate.soil import Soil, swells

CUT_M2 = 1.0
ROWS, LENGTHS_M = 2, (2, 20)  # of a plot
_ALLEY_M, _MARGIN_M = 2.0, 2.0  # between ranges, and of bare soil around the trial
_RELIEF_M = 0.05
_WEIGHING_ERROR = 0.02


class Stream(IntEnum):
    """Each has random numbers of its own, so that asking for one thing changes no other."""

    SOIL, CLODS, ORDER, VARIETY, PLOT, CUT, WEIGHING, CHOICE, SURVEY = range(9)


@dataclass(frozen=True)
class Harvest:
    """Dry matter in g/m², of plants that are rooted in the plot or in the cut."""

    biomass_g_m2: float
    cut_g_m2: float


@dataclass(frozen=True)
class Range:
    area: Bounds  # from the middle of one alley to the middle of the next
    mesh: Mesh
    harvests: dict[str, Harvest]  # by plot


class CutTrial(ABC):
    """Its south-west plot starts at 0, 0, and its rows run north.

    A seed gives the same varieties and plants on the same soil, whichever dates are grown.
    """

    crs: ClassVar[str]
    origin: ClassVar[tuple[float, float, float]]
    dates: ClassVar[tuple[datetime.date, ...]]
    # What is usual, unless the user says otherwise.
    usual_plots: ClassVar[int]
    usual_dates: ClassVar[int]
    usual_cuts: ClassVar[int | None]  # plots that are cut; None for all
    usual_length_m: ClassVar[float]
    usual_points_per_m2: ClassVar[float]
    most_plots: ClassVar[int]
    columns: ClassVar[int]
    row_m: ClassVar[float]
    skipped_rows: ClassVar[int]  # between plots
    ridge_m: ClassVar[float]

    def __init__(
        self, plots: int | None = None, length_m: float | None = None, seed: int = 0
    ) -> None:
        count = self.usual_plots if plots is None else plots
        self.length_m, self.seed = self.usual_length_m if length_m is None else length_m, seed
        if not 1 <= count <= self.most_plots:
            raise InputError(f"A trial of this crop can have from 1 to {self.most_plots:,} plots.")
        if not LENGTHS_M[0] <= self.length_m <= LENGTHS_M[1]:
            raise InputError("A plot's length is in metres, from {} to {}.".format(*LENGTHS_M))
        if seed < 0:
            raise InputError("The seed must be 0 or more.")
        self.plots = [self._plot(*divmod(number, self.columns)) for number in range(count)]
        relief = swells(_RELIEF_M, self.rng(Stream.SOIL))
        self.soil = Soil(relief, self.ridge_m, self.row_m, self.row_m / 2)
        self.varieties = self.rng(Stream.ORDER).permutation(count) % self._count_varieties(count)

    @property
    def area(self) -> Bounds:
        return Bounds.around(np.vstack([plot.corners() for plot in self.plots])).grown(_MARGIN_M)

    @property
    def range_count(self) -> int:
        return math.ceil(len(self.plots) / self.columns)

    def rng(self, stream: Stream, *of: int) -> Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(stream, *of)))

    def ranges(self, date: datetime.date) -> Iterator[Range]:
        whole, count = self.area, len(self.plots)
        alleys = np.arange(1, self.range_count) * (self.length_m + _ALLEY_M) - _ALLEY_M / 2
        edges = [whole.south, *alleys.tolist(), whole.north]
        for north, first in enumerate(range(0, count, self.columns)):
            area = Bounds(whole.west, edges[north], whole.east, edges[north + 1])
            meshes, harvests = [self.soil.mesh(area.grown(0.5), self.rng(Stream.CLODS, north))], {}
            for number in range(first, min(first + self.columns, count)):
                plot = self.plots[number]
                mesh, plot_g, cut_g = self._grow(number, date)
                error = self.rng(Stream.WEIGHING, number, date.toordinal()).normal(
                    0, _WEIGHING_ERROR
                )
                exact, weighed = plot_g / plot.area_m2, cut_g * (1 + error) / CUT_M2
                harvests[plot.id] = Harvest(round(exact, 1), round(weighed, 1))
                meshes.append(mesh)
            yield Range(area, Mesh.joined(meshes), harvests)

    @abstractmethod
    def _count_varieties(self, plots: int) -> int: ...

    @abstractmethod
    def _grow(self, number: int, date: datetime.date) -> tuple[Mesh, float, float]:
        """That plot's plants, their grams, and the grams of a cut."""

    def _plot(self, north: int, east: int) -> Plot:
        x = (east * (ROWS + self.skipped_rows) + ROWS / 2) * self.row_m
        y = north * (self.length_m + _ALLEY_M)
        return Plot(f"{north + 1}{east + 1:02}", (x, y), (x, y + self.length_m), ROWS * self.row_m)


def varied(typical: object, spreads: Mapping[str, float], rng: Generator) -> dict[str, Any]:
    """Those of its traits, each drawn with that standard deviation of its logarithm."""
    factors = np.exp(rng.standard_normal(len(spreads)).clip(-2.5, 2.5) * list(spreads.values()))
    return {n: getattr(typical, n) * by for n, by in zip(spreads, factors.tolist(), strict=True)}
