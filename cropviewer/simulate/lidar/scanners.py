"""Scanners, and the pulses that they fire."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds

MOST_PULSES = 20_000_000
STEEPEST_DEG = 70


@dataclass(frozen=True)
class Beam:
    divergence_rad: float = 0.0  # half of the cone; with none, a pulse is a line
    returns: int = 1  # at most, for one pulse
    separation_m: float = 0.3  # surfaces that are nearer together give one return
    threshold: float = 0.01  # the faintest return, as an intensity
    noise_m: float = 0.0  # the standard deviation of a range

    def __post_init__(self) -> None:
        if not 0 <= self.divergence_rad <= 0.02:
            raise InputError("A beam's divergence is a half-angle, from 0 to 20 mrad.")
        if not 1 <= self.returns <= 7:
            raise InputError("A pulse can have from 1 to 7 returns.")
        if not 0 <= self.noise_m <= 0.5:
            raise InputError("Range noise is in metres, from 0 to 0.5.")


@dataclass(frozen=True)
class Pulses:
    rays: Floats  # (n, 6): a start and a unit direction
    flown_m: Floats | float  # from the scanner to the start
    angle_deg: Floats | float


@dataclass(frozen=True)
class Airborne:
    """The defaults are the paper's."""

    beam: Beam = Beam(divergence_rad=1.25e-4, returns=4, noise_m=0.003)
    height_m: float = 80.0
    pulses_per_m2: float = 1000.0
    angles_deg: tuple[float, ...] = (0.0,)  # each flight line's view of the middle, from nadir
    heading_deg: float = 0.0  # of the flight lines, clockwise from north
    line_stretch: float = 1.0  # the spacing of scan lines, over that of the pulses in them
    jitter: float = 0.3  # of a pulse's place, in those spacings
    range_m = math.inf

    def __post_init__(self) -> None:
        if not 5 <= self.height_m <= 5000:
            raise InputError("The flying height is in metres, from 5 to 5,000.")
        if not 1 <= self.pulses_per_m2 <= 100_000:
            raise InputError("The density is in pulses per m², from 1 to 100,000.")
        if not self.angles_deg or not all(abs(a) <= STEEPEST_DEG for a in self.angles_deg):
            raise InputError(f"Scan angles are from straight down, within {STEEPEST_DEG}°.")

    def fire(self, area: Bounds, levels_m: tuple[float, float], rng: Generator) -> Pulses:
        """Pulses that pass through all that lies over the area, between the two elevations."""
        if levels_m[1] - levels_m[0] + 0.1 >= self.height_m:
            raise InputError(f"The scene is over {self.height_m:g} m high. Fly higher than that.")
        lines = [self._line(angle, area, levels_m, rng) for angle in self.angles_deg]
        rays, flown_m, angles_deg = (np.concatenate(each) for each in zip(*lines, strict=True))
        return Pulses(rays, flown_m, angles_deg)

    def _line(
        self, angle_deg: float, area: Bounds, levels_m: tuple[float, float], rng: Generator
    ) -> tuple[Floats, Floats, Floats]:
        bottom, top = levels_m[0], levels_m[1] + 0.1
        heading, lean = math.radians(self.heading_deg), math.tan(math.radians(angle_deg))
        ahead = np.array([math.sin(heading), math.cos(heading)])
        right, half = np.array([ahead[1], -ahead[0]]), np.array([area.width_m, area.height_m]) / 2
        # A slanting pulse that meets the top of a plant lands well beyond it.
        beyond = (top - bottom) * lean * right
        margin = 0.05 + (top - bottom) * math.hypot(*half) / self.height_m
        low, high = np.minimum(beyond, 0) - half - margin, np.maximum(beyond, 0) + half + margin
        spacing_m = math.sqrt(len(self.angles_deg) / self.pulses_per_m2)
        steps = spacing_m * self.line_stretch ** np.array([0.5, -0.5])
        reach = np.abs([ahead, right]) @ np.maximum(-low, high)
        _check_count(len(self.angles_deg) * np.prod(2 * reach / steps))
        axes = (np.arange(-r, r, s) + s * rng.random() for r, s in zip(reach, steps, strict=True))
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
        grid += self.jitter * steps * rng.standard_normal(grid.shape)
        aims = grid @ np.array([ahead, right])
        wanted = ((aims >= low) & (aims <= high)).all(axis=1)
        aside_m = grid[wanted, 1] + self.height_m * lean
        range_m = np.hypot(aside_m, self.height_m)
        rays = np.empty((len(range_m), 6), np.float32)
        rays[:, 3:5], rays[:, 5] = (aside_m / range_m)[:, None] * right, -self.height_m / range_m
        share = (top - bottom) / self.height_m
        rays[:, :2] = aims[wanted] + (area.west, area.south) + half
        rays[:, :2] -= share * aside_m[:, None] * right
        rays[:, 2] = top
        return rays, range_m * (1 - share), np.degrees(np.arctan2(aside_m, self.height_m))


@dataclass(frozen=True)
class Tripod:
    """The defaults are the paper's, which names no beam."""

    beam: Beam = Beam(noise_m=0.002)
    position: tuple[float, float, float] = (0.0, 0.0, 1.7)
    step_deg: float = 0.5
    zeniths_deg: tuple[float, float] = (0.0, 180.0)  # from straight up
    range_m: float = 15.0

    def __post_init__(self) -> None:
        if not 0.01 <= self.step_deg <= 5:
            raise InputError("A tripod's step is in degrees, from 0.01 to 5.")
        if not 0 <= self.zeniths_deg[0] <= self.zeniths_deg[1] - self.step_deg < 180:
            raise InputError("A tripod's zenith angles must rise, within 0 to 180°.")

    def fire(self, area: Bounds, levels_m: tuple[float, float], rng: Generator) -> Pulses:
        """All around, whatever the area."""
        step, (highest, lowest) = self.step_deg, self.zeniths_deg
        zeniths = np.radians(np.arange(highest + step / 2, lowest, step), dtype=np.float32)
        azimuths = np.radians(np.arange(0, 360, step) + step * rng.random(), dtype=np.float32)
        _check_count(len(zeniths) * len(azimuths))
        rays = np.empty((len(azimuths), len(zeniths), 6), np.float32)
        rays[:] = np.column_stack(
            [np.tile([*self.position, 0, 0], (len(zeniths), 1)), np.cos(zeniths)]
        )
        rays[..., 3] = np.cos(azimuths)[:, None] * np.sin(zeniths)
        rays[..., 4] = np.sin(azimuths)[:, None] * np.sin(zeniths)
        return Pulses(rays.reshape(-1, 6), 0.0, 0.0)


Scanner = Airborne | Tripod


def _check_count(pulses: float) -> None:
    if pulses > MOST_PULSES:
        raise InputError(
            f"The scan would fire {pulses:,.0f} pulses, and the limit is {MOST_PULSES:,}. "
            "Scan a smaller scene, or less densely."
        )
