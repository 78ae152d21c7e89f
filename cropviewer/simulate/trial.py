"""A small trial as a drone's LiDAR would see it, with each plot's true heights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.core.clouds import Cloud
from cropviewer.core.plots import GROUND_CUT_M, Plot

CRS = "EPSG:32615"
_ORIGIN = np.array([448_200.0, 4_652_300.0])
_MARGIN_M = 2.5
_ROW_M = 0.75
_PLANT_M = 0.25
_SOIL, _LEAF = np.array([0.50, 0.39, 0.28]), np.array([0.25, 0.52, 0.16])


@dataclass(frozen=True)
class TrialDesign:
    ranges: int = 3
    columns: int = 8
    plot_length_m: float = 4.0
    rows_per_plot: int = 2
    alley_m: float = 1.2
    turn_deg: float = 17.0
    ridge_m: float = 0.08
    plant_radius_m: float = 0.3  # from about 0.45 the canopy closes
    through_canopy: float = 0.03  # the share of pulses that reach the soil beneath
    points_per_m2: int = 1200


@dataclass(frozen=True)
class Trial:
    cloud: Cloud
    bare_soil: Cloud
    plots: list[Plot]
    heights_m: dict[str, float]  # `height_m` as it would be with the true ground


def simulate_trial(design: TrialDesign, rng: Generator) -> Trial:
    plot_width, pitch = design.rows_per_plot * _ROW_M, design.plot_length_m + design.alley_m
    size = np.array([design.columns * plot_width, design.ranges * pitch - design.alley_m])
    count = int(np.prod(size + 2 * _MARGIN_M) * design.points_per_m2)
    across, along = rng.uniform(-_MARGIN_M, size + _MARGIN_M, (count, 2)).T
    column, plot_range = (
        np.floor(across / plot_width).astype(int),
        np.floor(along / pitch).astype(int),
    )
    in_plot = (column >= 0) & (column < design.columns) & (plot_range >= 0)
    in_plot &= (plot_range < design.ranges) & (along % pitch <= design.plot_length_m)
    plot = np.where(in_plot, plot_range * design.columns + column, -1)

    vigour = rng.uniform(0.45, 1.1, design.ranges * design.columns)
    tops = np.where(in_plot, vigour[plot] * _plant_tops(design, across, along, rng), 0)
    heights = tops * (1 - rng.exponential(0.06, count)).clip(0)
    heights[rng.random(count) < design.through_canopy] = 0
    heights += rng.normal(0, 0.006, count)
    soil = _soil(design, across, along)

    to_world = _placing(design.turn_deg)
    x, y = to_world(np.column_stack([across, along])).T
    leafy = (heights > GROUND_CUT_M)[:, None]
    colors = np.where(leafy, _LEAF * (0.6 + 0.7 * heights[:, None]), _SOIL)
    colors = (65535 * (colors * rng.normal(1, 0.06, (count, 1))).clip(0, 1)).astype(np.uint16)
    plots, truth = [], {}
    for index in range(len(vigour)):
        row, place = divmod(index, design.columns)
        ends = [[(place + 0.5) * plot_width, row * pitch + at] for at in (0, design.plot_length_m)]
        (x1, y1), (x2, y2) = to_world(np.array(ends)).tolist()
        plots.append(Plot(f"{row + 1}{place + 1:02}", (x1, y1), (x2, y2), plot_width))
        truth[plots[-1].id] = float(np.percentile(heights[(plot == index) & leafy[:, 0]], 95))
    bare = Cloud(x[::2], y[::2], (soil + rng.normal(0, 0.006, count))[::2])
    return Trial(Cloud(x, y, soil + heights, colors), bare, plots, truth)


def _plant_tops(design: TrialDesign, across: Floats, along: Floats, rng: Generator) -> Floats:
    """The canopy's top as a share of its plot's height: lobed domes along each row."""
    row, plant = np.floor(across / _ROW_M).astype(int), np.floor(along / _PLANT_M).astype(int)
    sizes = rng.normal(1, 0.09, (97, 101)) * (rng.random((97, 101)) > 0.05)
    tops = np.zeros(len(across))
    for neighbour in (plant - 1, plant, plant + 1):
        size = sizes[row % 97, neighbour % 101]
        x, y = across - (row + 0.5) * _ROW_M, along - (neighbour + 0.5) * _PLANT_M
        radius = design.plant_radius_m * (1 + 0.15 * np.cos(5 * np.arctan2(y, x) + 40 * size))
        tops = np.maximum(tops, size * np.sqrt((1 - (x**2 + y**2) / radius**2).clip(0)))
    return tops


def _soil(design: TrialDesign, across: Floats, along: Floats) -> Floats:
    rolling = 0.15 * np.sin(across / 6 + 1) * np.cos(along / 7)
    ridges = design.ridge_m * np.sin(np.pi * across / _ROW_M) ** 2
    return 287 + 0.03 * across - 0.02 * along + rolling + ridges


def _placing(turn_deg: float) -> Callable[[Floats], Floats]:
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    return lambda points: points @ np.array([[cos, -sin], [sin, cos]]) + _ORIGIN
