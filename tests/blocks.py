"""Trials of closed, touching plots on rolling ground. They share no code with the simulator."""

from dataclasses import dataclass

import numpy as np

from cropviewer.core.clouds import Cloud
from cropviewer.core.plots import Plot

CORNER = np.array([612_345.0, 5_812_345.0])
MARGIN_M = 3


@dataclass(frozen=True)
class Blocks:
    ranges: int = 20
    columns: int = 20
    length_m: float = 5.0
    width_m: float = 1.5
    alley_m: float = 0.8
    turn_deg: float = 31.0
    per_m2: int = 300
    roll_m: float = 0.3  # the ground's swell, above and below its slope
    wave_m: float = 45.0
    slope: float = 0.04
    ridge_m: float = 0.0
    noise_m: float = 0.01
    filled: bool = False  # returns come from all the way down, and not only from near the top
    through: float = 0.002
    strays: float = 0.001

    def make(self, seed):
        """The cloud, the plots, and each plot's height_m over the true ground.

        The seed draws the points. The crop is always the same.
        """
        rng = np.random.default_rng(seed)
        pitch = self.length_m + self.alley_m
        size = np.array([self.ranges * pitch - self.alley_m, self.columns * self.width_m])
        count = int(np.prod(size + 2 * MARGIN_M) * self.per_m2)
        u, v = rng.uniform(-MARGIN_M, size + MARGIN_M, (count, 2)).T
        sown = (u >= 0) & (u <= size[0]) & (u % pitch <= self.length_m) & (v >= 0) & (v < size[1])
        plot = np.where(sown, u // pitch * self.columns + v // self.width_m, -1).astype(int)
        tops = np.random.default_rng(0).uniform(0.35, 1.2, self.ranges * self.columns)
        share = rng.uniform(0.1, 1, count) if self.filled else 1 - rng.exponential(0.1, count)
        heights = tops[plot] * share.clip(0) * (sown & (rng.random(count) >= self.through))
        heights += rng.normal(0, self.noise_m, count)

        waves = 2 * np.pi / self.wave_m
        swell = np.sin(waves * u + 1) * np.cos(0.8 * waves * v) + 0.4 * np.sin(waves * (u + v))
        ridges = self.ridge_m * np.sin(2 * np.pi * v / self.width_m) ** 2
        z = 140 + self.slope * (u - 0.5 * v) + self.roll_m * swell / 1.4 + ridges + heights
        stray = rng.random(count) < self.strays
        z[stray] += rng.choice([-1, 1], stray.sum()) * rng.uniform(1, 20, stray.sum())

        canopy = np.flatnonzero(sown & ~stray & (heights > 0.05))
        canopy = canopy[np.argsort(plot[canopy], kind="stable")]
        by_plot = np.split(heights[canopy], np.flatnonzero(np.diff(plot[canopy])) + 1)
        plots = []
        for index in range(len(tops)):
            start = index // self.columns * pitch, (index % self.columns + 0.5) * self.width_m
            ends = self.place(np.array([start, np.add(start, (self.length_m, 0))])).tolist()
            plots.append(Plot(str(index + 1), *map(tuple, ends), self.width_m))
        x, y = self.place(np.column_stack([u, v])).T
        return Cloud(x, y, z), plots, np.array([np.percentile(own, 95) for own in by_plot])

    def place(self, points):
        turned = (points @ [1, 1j]) * np.exp(1j * np.radians(self.turn_deg))
        return np.column_stack([turned.real, turned.imag]) + CORNER
