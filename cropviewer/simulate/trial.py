"""A trial as a drone's LiDAR would see it through a season, with each plot's true heights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.clouds import Cloud
from cropviewer.core.plots import GROUND_CUT_M, Plot
from cropviewer.core.shift import Shift
from cropviewer.simulate.trial_plants import ROW_M, Canopy, Stand, TrialDesign

__all__ = ["CRS", "ORIGIN", "Flight", "Trial", "TrialDesign", "simulate_season"]

CRS = "EPSG:32615"
ORIGIN = (448_200.0, 4_652_300.0)  # the first plot's corner
_MARGIN_M = 2.5
_NOISE_M = 0.006
_SOIL, _LEAF = np.array([[0.50, 0.39, 0.28], [0.25, 0.52, 0.16]], np.float32)


@dataclass(frozen=True)
class Flight:
    growth: float  # from 0, bare soil, to 1, full grown
    shift: Shift = Shift()  # from true coordinates to the flight's; pivot a turn near ORIGIN
    lift_m: float = 0.0  # added to every z
    lodged: float = 0.0  # the share of plots in which a stretch has fallen


@dataclass(frozen=True)
class Trial:
    cloud: Cloud
    bare_soil: Cloud  # with the flight's shift and lift, and without strays
    plots: list[Plot]  # in true coordinates
    heights_m: dict[str, float]  # `height_m` as it would be with the true ground; NaN if bare
    varieties: dict[str, str]
    lodged: dict[str, float]  # the share of each plot's length that has fallen


def simulate_season(design: TrialDesign, flights: Sequence[Flight], rng: Generator) -> list[Trial]:
    """The same plants on the same soil, seen afresh by each flight."""
    stand, plots, trials = Stand(design, rng), _layout(design), []
    ids = [plot.id for plot in plots]
    varieties = dict(zip(ids, stand.varieties, strict=True))
    for flight in flights:
        canopy = stand.canopy(flight.growth, flight.lodged, rng)
        cloud, bare_soil, heights_m = _fly(canopy, flight, rng)
        fallen = (np.ptp(canopy.fallen_m, axis=1) / design.plot_length_m).tolist()
        heights, lodged = (dict(zip(ids, each, strict=True)) for each in (heights_m, fallen))
        trials.append(Trial(cloud, bare_soil, plots, heights, varieties, lodged))
    return trials


def _placing(design: TrialDesign) -> Shift:
    return Shift(*ORIGIN, turn_deg=-design.turn_deg)


def _layout(design: TrialDesign) -> list[Plot]:
    digits, plots = max(2, len(str(design.columns))), []
    for plot_range, column in np.ndindex(design.ranges, design.columns):
        across, along = (column + 0.5) * design.plot_width_m, plot_range * design.range_pitch_m
        ends = (across, along), (across, along + design.plot_length_m)
        plot = Plot(f"{plot_range + 1}{column + 1:0{digits}}", *ends, design.plot_width_m)
        plots.append(_placing(design).of_plot(plot))
    return plots


def _fly(canopy: Canopy, flight: Flight, rng: Generator) -> tuple[Cloud, Cloud, list[float]]:
    """One range at a time, so that a large trial needs little more memory than its points."""
    design = canopy.design
    sides = -_MARGIN_M, design.columns * design.plot_width_m + _MARGIN_M
    edges = np.arange(design.ranges + 1) * design.range_pitch_m
    edges[[0, -1]] += -_MARGIN_M, _MARGIN_M - design.alley_m
    firsts = ((edges - edges[0]) * np.ptp(sides) * design.points_per_m2).astype(int)
    x, y, z = np.empty((3, firsts[-1]))
    bare, colors = np.empty(len(z)), np.empty((len(z), 3), np.uint16)
    to_world, heights_m = _placing(design).then(flight.shift), []
    for plot_range, (first, last) in enumerate(pairwise(firsts)):
        strip, count = slice(first, last), last - first
        across = rng.uniform(*sides, count)
        along = rng.uniform(edges[plot_range], edges[plot_range + 1], count)
        plot = design.plots_at(across, along)
        heights = _returns(canopy, plot, across, along, rng)
        soil = _soil(design, across, along) + flight.lift_m
        x[strip], y[strip] = to_world.of_points(np.column_stack([across, along])).T
        z[strip], colors[strip] = soil + heights, _colors(heights, rng)
        bare[strip] = soil + _NOISE_M * rng.standard_normal(count, np.float32)
        heights_m += _true_heights(heights, plot - plot_range * design.columns, design.columns)
    strays = rng.choice(len(z), round(design.strays * len(z)), replace=False)
    z[strays] += rng.choice([-1, 1], len(strays)) * rng.uniform(2, 15, len(strays))
    return Cloud(x, y, z, colors), Cloud(x[::2], y[::2], bare[::2].copy()), heights_m


def _returns(canopy: Canopy, plot: Ints, across: Floats, along: Floats, rng: Generator) -> Floats:
    """How far above the soil each pulse comes back."""
    heights = _NOISE_M * rng.standard_normal(len(plot), np.float32)
    hit = np.flatnonzero((plot >= 0) & (rng.random(len(plot)) >= canopy.design.through_canopy))
    depth = rng.exponential(0.06, len(hit))
    heights[hit] += canopy.tops(plot[hit], across[hit], along[hit]) * (1 - depth).clip(0)
    return heights


def _soil(design: TrialDesign, across: Floats, along: Floats) -> Floats:
    rolling = 0.15 * np.sin(across / 6 + 1) * np.cos(along / 7)
    ridges = design.ridge_m * np.sin(np.pi * across / ROW_M) ** 2
    return 287 + 0.03 * across - 0.02 * along + rolling + ridges


def _colors(heights: Floats, rng: Generator) -> Ints:
    leafy = heights > GROUND_CUT_M
    light = np.where(leafy, 0.6 + 0.7 * heights, 1)
    light *= 1 + 0.06 * rng.standard_normal(len(heights), np.float32)
    colors = np.where(leafy[:, None], _LEAF, _SOIL) * light[:, None]
    return np.asarray(65535 * colors.clip(0, 1), np.uint16)


def _true_heights(heights: Floats, column: Ints, columns: int) -> list[float]:
    leafy = heights > GROUND_CUT_M
    heights, column = heights[leafy], column[leafy]
    canopies = (heights[column == index] for index in range(columns))
    return [float(np.percentile(each, 95)) if len(each) else math.nan for each in canopies]
