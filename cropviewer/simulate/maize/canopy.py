"""A field of maize on its soil. It is centred on the origin, and its rows run north."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Plot, Point
from cropviewer.simulate.maize.design import Maize
from cropviewer.simulate.maize.organs import OUTLINE_SHARE, Blades
from cropviewer.simulate.maize.plants import Part, grow_plants
from cropviewer.simulate.soil import Soil, centred, swells

PAPER_FIELD_M = 8.5, 6.0
MOST_PLANTS = 20_000
_BARE_MARGIN_M = 16.0  # past a tripod's reach
_WEED_LEAVES = 6


@dataclass(frozen=True)
class Canopy:
    maize: Maize
    size_m: tuple[float, float]  # across the rows, and along them
    soil: Soil
    mesh: Mesh
    heights_m: tuple[float, ...] = ()  # of each plant's highest point, above its foot

    @property
    def whole(self) -> Plot:
        width, length = self.size_m
        return Plot("field", (0, -length / 2), (0, length / 2), width)

    def lai(self, plot: Plot) -> float:
        """One side of every blade that hangs over the plot, wherever it is rooted."""
        blades = self.mesh.blades
        return float(blades.areas[plot.covers(blades.centers)].sum(dtype=float)) / plot.area_m2


def grow_canopy(maize: Maize, size_m: tuple[float, float], rng: Generator) -> Canopy:
    return _grow([(maize, rng)], 1, size_m, 0, rng)[0]


def grow_trial(
    stands: Sequence[Maize],
    columns: int,
    plot_m: tuple[float, float],
    alley_m: float,
    rng: Generator,
) -> tuple[Canopy, list[Plot]]:
    """A plot for each stand, side by side in ranges that alleys part. The first stand
    gives all of them their soil and weeds.

    Each plot draws from a stream of its own. So a seed sows the same plants on the same soil,
    whichever stage they are grown to.
    """
    sown = list(zip(stands, rng.spawn(len(stands)), strict=True))
    return _grow(sown, columns, plot_m, alley_m, rng)


def _grow(
    stands: Sequence[tuple[Maize, Generator]],
    columns: int,
    plot_m: tuple[float, float],
    alley_m: float,
    rng: Generator,
) -> tuple[Canopy, list[Plot]]:
    (width, length), first = plot_m, stands[0][0]
    plants = width * length * sum(maize.plants_per_m2 for maize, _ in stands)
    if not (width >= 0.5 and length >= 0.5):
        raise InputError("A field, or a plot of a trial, must be at least 0.5 m each way.")
    if plants > MOST_PLANTS:
        raise InputError(
            f"The field would hold {plants:,.0f} plants, and the limit is {MOST_PLANTS:,}. "
            "Make it smaller."
        )
    ranges = math.ceil(len(stands) / columns)
    size_m = columns * width, ranges * (length + alley_m) - alley_m
    first_row_m = centred(width, first.row_m)[0] - (columns - 1) / 2 * width
    soil = Soil(swells(first.relief_m, rng), first.ridge_m, first.row_m, float(first_row_m))
    meshes, plots, heights_m = [], [], []
    for number, (maize, own) in enumerate(stands):
        north, east = divmod(number, columns)
        x, y = (east - (columns - 1) / 2) * width, (north - (ranges - 1) / 2) * (length + alley_m)
        name = f"{north + 1}{east + 1:0{max(len(str(columns)), 2)}}"
        start, end = ((round(x, 6), round(y + way * length / 2, 6)) for way in (-1, 1))
        plots.append(Plot(name, start, end, round(width, 6)))
        places, placed = grow_plot(maize, (x, y), plot_m, soil, own)
        parts = [part.mesh for part in placed]
        tops = [part.vertices[:, 2].reshape(len(places), -1).max(axis=1) for part in parts]
        heights_m += (np.max(tops, axis=0) - soil.level(*places.T)).tolist()
        meshes += parts
    meshes.insert(0, _soil_mesh(soil, size_m, first.relief_m, rng))
    if first.weed_lai:
        meshes.append(_weeds(first, size_m, soil, rng))
    return Canopy(first, size_m, soil, Mesh.joined(meshes), tuple(heights_m)), plots


def grow_plot(
    maize: Maize, middle: Point, plot_m: tuple[float, float], soil: Soil, rng: Generator
) -> tuple[Floats, list[Part]]:
    """Where each plant is rooted, and the plants' parts as they stand there."""
    places = _sow(maize, centred(plot_m[0], maize.row_m), plot_m[1], rng) + middle
    sizes = np.exp(rng.normal(0, maize.variation, len(places)) + _patches(maize, places, rng))
    poses = _leans(maize, places, rng) * sizes[:, None, None]
    return places, [_placed(p, poses, places, soil) for p in grow_plants(maize, len(places), rng)]


def _sow(maize: Maize, rows: Floats, length_m: float, rng: Generator) -> Floats:
    step_m = 1 / (maize.plants_per_m2 * maize.row_m)
    places = np.stack(np.meshgrid(rows, centred(length_m, step_m), indexing="ij"), axis=-1)
    places[..., 1] += rng.uniform(-1, 1, (len(rows), 1)) * step_m * min(6 * maize.variation, 0.5)
    places = places.reshape(-1, 2)
    places += rng.normal(0, maize.variation, places.shape) * (0.15, 1.5 * step_m)
    # Plants fail in runs more often than singly.
    luck = np.convolve(rng.random(len(places) + 2), np.ones(3), "valid")
    return places[luck >= np.quantile(luck, maize.missing)]


def _patches(maize: Maize, places: Floats, rng: Generator) -> Floats:
    """Blocks of rows differ in vigour, as a trial's plots do."""
    block_m = maize.row_m * rng.integers(2, 5), rng.uniform(2, 5)
    blocks = np.unique(np.floor(places / block_m + rng.random(2)), axis=0, return_inverse=True)[1]
    return rng.normal(0, maize.patchiness, len(places))[blocks]


def _leans(maize: Maize, places: Floats, rng: Generator) -> Floats:
    """Rotations (plants, 3, 3). Lodged plants lie one way, and together."""
    count, wind = len(places), rng.uniform(0, 2 * np.pi)
    turns = rng.normal(0, 0.4 * maize.variation, (count, 3))
    exposure = np.sin(places @ rng.normal(0, 0.8, 2) + wind) + rng.normal(0, 0.3, count)
    fallen = exposure.argsort().argsort() < maize.lodged * count
    heading = wind + rng.normal(0, 0.3, count)
    axes = np.column_stack([np.cos(heading), np.sin(heading), np.zeros(count)])
    return Rotation.from_rotvec(
        turns + (fallen * rng.uniform(0.6, 1.3, count))[:, None] * axes
    ).as_matrix()


def _placed(part: Part, poses: Floats, places: Floats, soil: Soil) -> Part:
    shape = part.sheets.shape
    points = part.sheets.reshape(shape[0], -1, 3).astype(np.float32) @ poses.mT.astype(np.float32)
    points += np.column_stack([places, soil.level(*places.T)])[:, None]
    if np.ndim(part.organs):  # a blade that droops to the soil lies on it
        near = points[..., 2] < soil.level(*places.T)[:, None] + 0.25
        x, y, z = points[near].T
        points[near, 2] = np.maximum(z, soil.level(x, y) + 0.01)
    return Part(points.reshape(shape), part.organs)


def _soil_mesh(soil: Soil, size_m: tuple[float, float], relief_m: float, rng: Generator) -> Mesh:
    def steps(span_m: float, step_m: float) -> Floats:
        beyond = span_m / 2 + 1 + np.geomspace(0.3, _BARE_MARGIN_M, 14)
        return np.concatenate([-beyond[::-1], centred(span_m + 2, step_m), beyond])

    x, y = np.meshgrid(steps(size_m[0], 0.08), steps(size_m[1], 0.16))
    level = soil.level(x, y, 0)
    ridges = (soil.level(x, y) - level) * (np.abs(x) < size_m[0] / 2 + 1)
    clods = rng.normal(0, min(relief_m / 10, 0.012), x.shape)
    return Mesh.of_sheets(np.stack([x, y, level + ridges + clods], axis=-1)[None], Organ.SOIL)


def _weeds(maize: Maize, size_m: tuple[float, float], soil: Soil, rng: Generator) -> Mesh:
    """Low rosettes, in patches."""
    length_m = float(np.clip(0.3 * maize.height_m, 0.08, rng.uniform(0.12, 0.3)))
    width_m = length_m * rng.uniform(0.12, 0.4)
    weed_m2 = _WEED_LEAVES * OUTLINE_SHARE * length_m * width_m
    count = max(round(maize.weed_lai * size_m[0] * size_m[1] / weed_m2), 1)
    patches = rng.uniform(-0.5, 0.5, (count // 12 + 1, 2)) * size_m
    places = patches[rng.integers(len(patches), size=count)] + rng.normal(0, 0.3, (count, 2))
    least = 0.6 * length_m, 0.8 * width_m, 0, 0.4, 0.3, 0.3, -0.5, 0, 0
    most = 1.4 * length_m, 1.2 * width_m, 2 * np.pi, 1.2, 0.9, 0.7, 0.5, 0.3, 0.1
    sheets = Blades(*rng.uniform(least, most, (count * _WEED_LEAVES, 9)).T).sheets(rng, stations=4)
    roots = np.column_stack([places, soil.level(*places.T)]).repeat(_WEED_LEAVES, axis=0)
    return Mesh.of_sheets(sheets + roots[:, None, None], Organ.WEED)
