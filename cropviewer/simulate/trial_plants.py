"""The plants of a trial, and the canopy that they form on a date.

Places are metres across the rows and along them, from the first plot's corner.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Ints

ROW_M = 0.75
_PLANT_M = 0.25
_MISSING_PLANTS = 0.05
_FALLEN_HEIGHT = 0.3  # as a share of the standing height
# Each variety's full height in metres, and the power of a date's growth that it has reached.
_VARIETIES = {
    "Amber": (0.55, 0.7),
    "Boreal": (0.7, 1.25),
    "Cascade": (0.85, 0.85),
    "Dakota": (1.0, 1.4),
}


@dataclass(frozen=True)
class TrialDesign:
    ranges: int = 3
    columns: int = 8
    plot_length_m: float = 4.0
    rows_per_plot: int = 2
    alley_m: float = 1.2
    turn_deg: float = 17.0
    ridge_m: float = 0.08
    plant_radius_m: float = 0.3  # when full grown; from about 0.45 the canopy closes
    through_canopy: float = 0.03  # the share of pulses that reach the soil beneath
    points_per_m2: int = 1200
    strays: float = 0.0  # the share of points thrown metres above and below

    @property
    def plot_width_m(self) -> float:
        return self.rows_per_plot * ROW_M

    @property
    def range_pitch_m(self) -> float:
        return self.plot_length_m + self.alley_m

    def plots_at(self, across: Floats, along: Floats) -> Ints:
        """Each place's plot, counted range by range; -1 in alleys and margins."""
        column, plot_range = across // self.plot_width_m, np.floor(along / self.range_pitch_m)
        inside = (column >= 0) & (column < self.columns) & (plot_range >= 0)
        inside &= plot_range < self.ranges
        inside &= along - plot_range * self.range_pitch_m <= self.plot_length_m
        return np.where(inside, plot_range * self.columns + column, -1).astype(np.int32)


@dataclass(frozen=True)
class Canopy:
    """A stand on one date: a lobed dome on each plant."""

    design: TrialDesign
    heights_m: Floats  # (plots,)
    radii_m: Floats  # (plots,)
    fallen_m: Floats  # (plots, 2): where a lodged stretch starts and ends, from the plot's start
    sizes: Floats  # (rows, places in a row), relative to the plot's height
    lobes: Floats  # (rows, places in a row): how each plant is turned

    def tops(self, plot: Ints, across: Floats, along: Floats) -> Floats:
        """The canopy's height above the soil, at places inside plots."""
        row = np.minimum((across / ROW_M).astype(np.int32), len(self.sizes) - 1)
        place = (along / _PLANT_M).astype(np.int32)
        x = (across - (row + 0.5) * ROW_M).astype(np.float32)
        beyond = (along - (place + 0.5) * _PLANT_M).astype(np.float32)
        radius, tops = self.radii_m[plot].astype(np.float32), np.zeros(len(x), np.float32)
        for step in (-1, 0, 1):
            plant, y = row * self.sizes.shape[1] + place + step + 1, beyond - step * _PLANT_M
            reach = radius * (1 + 0.15 * np.cos(5 * np.arctan2(y, x) + self.lobes.take(plant)))
            dome = np.sqrt((1 - (x**2 + y**2) / reach**2).clip(0))
            tops = np.maximum(tops, self.sizes.take(plant) * dome)
        from_start = along - plot // self.design.columns * self.design.range_pitch_m
        fallen = (from_start > self.fallen_m[plot, 0]) & (from_start < self.fallen_m[plot, 1])
        return np.asarray(tops * self.heights_m[plot] * np.where(fallen, _FALLEN_HEIGHT, 1))


class Stand:
    """What lasts all season: each plot's variety and vigour, and each plant's place and size."""

    def __init__(self, design: TrialDesign, rng: Generator) -> None:
        self._design, plots = design, design.ranges * design.columns
        names = np.resize(list(_VARIETIES), (design.ranges, design.columns))
        self.varieties: list[str] = rng.permuted(names, axis=1).ravel().tolist()
        full_m, self._lateness = np.array([_VARIETIES[name] for name in self.varieties]).T
        self._full_m = full_m * rng.uniform(0.85, 1.12, plots)
        places = int(design.ranges * design.range_pitch_m / _PLANT_M) + 3
        shape = design.columns * design.rows_per_plot, places
        self._sizes = rng.normal(1, 0.09, shape) * (rng.random(shape) > _MISSING_PLANTS)
        # The weakest plots fall first, so a plot that has lodged stays lodged.
        self._strength = (rng.permutation(plots) + 0.5) / plots
        share = rng.uniform(0.25, 0.5, plots)
        start = rng.uniform(0, 1 - share)
        self._weak_m = np.column_stack([start, start + share]) * design.plot_length_m

    def canopy(self, growth: float, lodged: float, rng: Generator) -> Canopy:
        grown = growth**self._lateness
        return Canopy(
            self._design,
            heights_m=self._full_m * grown * rng.normal(1, 0.015, len(grown)),
            radii_m=self._design.plant_radius_m * (0.25 + 0.75 * grown),
            fallen_m=self._weak_m * (self._strength < lodged)[:, None],
            sizes=(self._sizes * rng.normal(1, 0.04, self._sizes.shape)).astype(np.float32),
            lobes=rng.uniform(0, 2 * np.pi, self._sizes.shape).astype(np.float32),
        )
