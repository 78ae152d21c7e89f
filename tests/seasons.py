"""Pairs of height maps of varied trials, made without cropviewer's own simulator."""

from dataclasses import dataclass, replace

import laspy
import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from cropviewer.core.clouds import CloudFiles
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.maps import crop_heights
from cropviewer.plots.survey import prepare_survey

CORNER = (612_345.0, 5_812_345.0)
SHAPES = ("flat", "domed", "rows", "closed rows")
EVENTS = ("none", "harvested", "side harvested", "ends cut", "lodged", "half flown")


@dataclass(frozen=True)
class Field:
    shape: str = "rows"
    ranges: int = 3
    columns: int = 8
    length_m: float = 4.0
    rows: int = 2
    row_m: float = 0.75
    gap_m: float = 0.0  # between neighbours; at 0 they touch when full grown
    alley_m: float = 1.0
    margin_m: float = 2.5
    heading_deg: float = 25.0
    ridge_m: float = 0.0
    tall_m: float = 0.9
    spreading: float = 0.3  # the share of its width that a plot gains by growing
    overhang_m: float = 0.0  # into the alley, when full grown
    unevenness: float = 0.35  # how far plots' heights stray from the mean, as a share of it
    lasting: float = 0.0  # 1 keeps the plots' ranks and the plants' bumps from date to date
    seed: int = 0

    @property
    def pitch(self):
        return np.array([self.rows * self.row_m + self.gap_m, self.length_m + self.alley_m])

    @property
    def size(self):
        return self.pitch * (self.columns, self.ranges)

    @property
    def placing(self):
        return Shift(*CORNER, self.heading_deg)

    @property
    def plots(self):
        ends = np.array([[0, -self.length_m / 2], [0, self.length_m / 2]])
        lines = [
            self.placing.of_points(np.add(place, 0.5) * self.pitch + ends)
            for place in np.ndindex(self.columns, self.ranges)
        ]
        width_m = self.rows * self.row_m
        return [Plot(str(n), tuple(a), tuple(b), width_m) for n, (a, b) in enumerate(lines)]

    def error(self, east_m, north_m, turn_deg=0.0):
        return Shift(east_m, north_m, turn_deg, tuple(self.placing.of_points(self.size / 2)))


def worst_miss_m(plots, error, correction):
    """How far the worst plot's end stays from its true place."""
    ends = np.array([end for plot in plots for end in (plot.start, plot.end)])
    return np.hypot(*(correction.of_points(error.of_points(ends)) - ends).T).max()


def heights_of(path, folder):
    return crop_heights(prepare_survey(CloudFiles((path,)), folder / path.stem, silent))


def thinned_copy(path, error, folder, rng):
    """The heights of a random quarter of a cloud's points, moved."""
    cloud = laspy.read(path)
    cloud.points = cloud.points[rng.random(len(cloud)) < 0.25]
    cloud.x, cloud.y = error.of_points(cloud.xyz[:, :2]).T
    cloud.write(copy := folder / f"copy{rng.integers(2**31)}.las")
    return heights_of(copy, folder)


def survey(field, growth, rng, error=None, event="none", cell_m=0.05, per_cell=2.0):
    """The highest of some random points in each cell. Its outline says nothing of the error."""
    low, high = (
        -field.margin_m - rng.uniform(0, 1, 2),
        field.size + field.margin_m + rng.uniform(0, 1, 2),
    )
    if event == "half flown":
        high[1] *= 0.6
    local = rng.uniform(low, high, (int(np.prod(high - low) / cell_m**2 * per_cell), 2))
    heights = _heights(field, growth, event, local, rng)
    heights[rng.random(len(heights)) < 2e-4] += 8
    places = field.placing.then(error or Shift()).of_points(local)
    grid = Grid.over(Bounds.around(places), cell_m)
    tops = np.full(grid.size + 1, np.nan, np.float32)
    np.fmax.at(tops, grid.cells_of(*places.T), heights.astype(np.float32))
    return Raster(grid, tops[:-1].reshape(grid.shape))


def _heights(field, growth, event, local, rng):
    counts, always = (field.columns, field.ranges), np.random.default_rng(field.seed)
    index = np.floor(local / field.pitch).astype(int).clip(0, np.subtract(counts, 1))
    (x, y), plot = (local - (index + 0.5) * field.pitch).T, tuple(index.T)
    width_m, spread = field.rows * field.row_m, 1 - field.spreading * (1 - growth)
    from_row = (x + width_m / 2) % field.row_m - field.row_m / 2
    inside = (abs(x) < width_m / 2) & (abs(y) < field.length_m / 2 + field.overhang_m * growth)
    across = abs(x) / (spread * width_m / 2)
    profile = {
        "flat": lambda: across < 1,
        "domed": lambda: np.sqrt(
            (1 - across**2).clip(0) * (1 - (2 * y / field.length_m) ** 4).clip(0)
        ),
        "rows": lambda: np.sqrt((1 - (from_row / (spread * 0.4 * field.row_m)) ** 2).clip(0)),
        "closed rows": lambda: (1 - (from_row / (max(growth, 0.1) * field.row_m)) ** 2).clip(0),
    }[field.shape]()

    def partly_lasting(draw):
        return np.sqrt(field.lasting) * draw(always) + np.sqrt(1 - field.lasting) * draw(rng)

    def noise(sigma):
        shape = (field.size / 0.1).astype(int) + 1
        return lambda source: gaussian_filter(source.normal(0, 3.5 * sigma, shape), sigma)

    ranks = partly_lasting(lambda source: source.uniform(-1, 1, counts)).clip(-1, 1)
    vigour = 1 + field.unevenness * ranks
    bumps = map_coordinates(partly_lasting(noise(1.2)), local.T / 0.1, order=1)
    if event == "harvested":
        vigour *= rng.random(counts) > 0.3
    elif event == "side harvested":
        vigour[: 1 + field.columns // 4] = 0
    elif event == "ends cut":
        inside &= y > rng.uniform(0.4, 1) - field.length_m / 2
    elif event == "lodged":
        fallen = (rng.random(counts) < 0.4)[plot] & (y > rng.uniform(-2, 1, counts)[plot])
        profile = np.where(fallen, 0.25, profile)
    crop = inside * profile * field.tall_m * growth * vigour[plot] * (1 + 0.06 * bumps)
    crop *= (1 - rng.exponential(0.05, len(crop))).clip(0) * (rng.random(len(crop)) > 0.02)
    ridges = field.ridge_m * np.cos(np.pi * from_row / field.row_m) ** 2
    warp = 0.015 * np.sin(local / rng.uniform(1.5, 4, 2) + rng.uniform(0, 7, 2)).prod(axis=1)
    return crop + ridges + warp + rng.normal(0, 0.01, len(crop))


def random_field(rng):
    field = Field(
        shape=str(rng.choice(SHAPES)),
        ranges=int(rng.integers(2, 6)),
        columns=int(rng.integers(4, 15)),
        length_m=rng.uniform(2.5, 6),
        rows=int(rng.integers(1, 4)),
        row_m=rng.uniform(0.45, 0.95),
        gap_m=rng.choice([0, 0, 0.3, 0.6]),
        alley_m=rng.uniform(0.6, 1.5),
        margin_m=rng.uniform(1, 3),
        heading_deg=rng.choice([0, rng.uniform(0, 180), rng.uniform(0, 180)]),
        tall_m=rng.uniform(0.5, 2),
        spreading=rng.choice([0, 0.3, 0.6]),
        overhang_m=rng.choice([0, 0, 0.15]),
        unevenness=rng.uniform(0.2, 0.6),
        lasting=rng.choice([0, 0.5, 0.9]),
        seed=int(rng.integers(2**31)),
    )
    return replace(field, ridge_m=rng.choice([0, 0.06, 0.15]) * ("rows" in field.shape))


def random_pair(rng, event, shifted):
    """A field, the later survey's error, and an earlier and a later survey."""
    field, heading = random_field(rng), rng.uniform(0, 2 * np.pi)
    step = rng.uniform(0.2, 0.9) * np.array([np.cos(heading), np.sin(heading)])
    error = field.error(*step, rng.choice([0, 0, rng.uniform(-1, 1)])) if shifted else Shift()
    early, late = np.sort(rng.uniform(0.15, 1, 2))
    cells_m = rng.choice([0.05, 0.05, 0.08, 0.12], 2)
    first = survey(field, early, rng, None, "none", cells_m[0], rng.uniform(1, 3))
    second = survey(field, late, rng, error, event, cells_m[1], rng.uniform(1, 3))
    return field, error, first, second
