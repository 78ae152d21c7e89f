"""Small random stands of many crops, whose dry mass is known. Networks are pretrained on them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cropviewer.core.meshes import Mesh
from cropviewer.core.plots import Bounds, Plot
from cropviewer.simulate.cotton.design import Bush, Sowing
from cropviewer.simulate.cotton.plants import grow_bushes
from cropviewer.simulate.draws import log_uniform, sometimes
from cropviewer.simulate.maize.canopy import grow_plot
from cropviewer.simulate.maize.design import STAGES
from cropviewer.simulate.maize.variety import Variety
from cropviewer.simulate.maize.weighing import weigh
from cropviewer.simulate.masses import LONGEST_PIECE_M, Masses
from cropviewer.simulate.soil import Soil, centred, swells
from cropviewer.simulate.sward import Tiller, grow_tillers

CROPS = "bush", "maize", "sward"
_INNER_M, _SOWN_M = 3.0, 5.0  # the sides of what is measured, and of all that is grown
_SWARD_INNER_M, _SWARD_SOWN_M = 2.0, 2.9
_BARE_M = 1.5  # of soil around, for slanting pulses to land on


@dataclass(frozen=True)
class Stand:
    """It is centred on the origin, and its rows run north."""

    crop: str  # one of CROPS
    age: float  # 0 at emergence, and 1 when ripe
    mesh: Mesh  # with its soil
    masses: Masses
    soil: Soil
    inner: Plot  # which has the same crop all around it


def any_stand(rng: Generator) -> Stand:
    growers = bush_stand, maize_stand, sward_stand
    return growers[rng.choice(len(growers), p=(0.45, 0.3, 0.25))](rng)


def bush_stand(rng: Generator) -> Stand:
    """From low and spreading, like potato or soybean, to taller than cotton."""
    row_m = rng.uniform(0.35, 1.1)
    plants_per_m2 = log_uniform(rng, 3.5, 22)
    rows_m = centred(_SOWN_M, row_m) + rng.uniform(-0.5, 0.5) * row_m
    soil = _any_soil(row_m, rows_m[0], sometimes(rng, 0.55, 0.28 * row_m), rng)
    if rng.random() < 0.3:
        every = rng.integers(3, 5)
        rows_m = rows_m[np.arange(len(rows_m)) % every != rng.integers(every)]
    sowing = Sowing(
        plants_per_m2 * row_m,
        sometimes(rng, 0.5, 0.3),
        rng.uniform(0, 0.25),
        rng.uniform(0.1, 0.35),
    )
    places, vigour = sowing.sow(rows_m, _SOWN_M, rng)
    bush, age = _any_bush(plants_per_m2, rng), rng.uniform(0.22, 1.1)
    bushes = grow_bushes(bush, age, soil.under(places), vigour, rng)
    return _stand("bush", age, bushes.mesh(), bushes.masses(), soil, _INNER_M, _SOWN_M, rng)


def maize_stand(rng: Generator) -> Stand:
    maize = Variety(lai=(0.1, 5.5)).draw(rng)
    soil = _any_soil(maize.row_m, centred(_SOWN_M, maize.row_m)[0], maize.ridge_m, rng)
    _, parts = grow_plot(maize, (0, 0), (_SOWN_M, _SOWN_M), soil, rng)
    mesh, masses = Mesh.joined([p.mesh for p in parts]), Masses.joined(weigh(parts, maize.stage))
    age = list(STAGES).index(maize.stage) / (len(STAGES) - 1)
    return _stand("maize", age, mesh, masses, soil, _INNER_M, _SOWN_M, rng)


def sward_stand(rng: Generator) -> Stand:
    """Drilled in rows, or broadcast."""
    row_m, tillers_per_m2 = rng.uniform(0.12, 0.32), log_uniform(rng, 180, 700)
    count = round(tillers_per_m2 * _SWARD_SOWN_M**2)
    places = rng.uniform(-0.5, 0.5, (count, 2)) * _SWARD_SOWN_M
    if rng.random() < 0.75:
        places[:, 0] = rng.choice(centred(_SWARD_SOWN_M, row_m), count) + rng.normal(0, 0.02, count)
    patches = np.sin(places @ rng.normal(0, 2, (2, 3)) + rng.uniform(0, 7, 3)).mean(axis=1)
    sizes = np.exp(rng.uniform(0, 0.3) * patches + rng.normal(0, rng.uniform(0.05, 0.15), count))
    standing = rng.random(count) > -patches * sometimes(rng, 0.5, 1.5)
    soil = _any_soil(row_m, 0, 0, rng)
    age = rng.random()
    mesh, masses = grow_tillers(
        _any_tiller(age, rng), soil.under(places[standing]), sizes[standing], rng
    )
    return _stand("sward", age, mesh, masses, soil, _SWARD_INNER_M, _SWARD_SOWN_M, rng)


def _any_bush(plants_per_m2: float, rng: Generator) -> Bush:
    height_m = log_uniform(rng, 0.35, 1.7)
    reach_m = min(rng.uniform(0.8, 1.8) / math.sqrt(plants_per_m2), 0.65)
    nodes = max(int(rng.integers(10, 20)), math.ceil(height_m / 0.11))
    joints = max(math.ceil(reach_m / LONGEST_PIECE_M), 2)
    # Plants that have more room are larger, so their sizes follow from what a square metre bears.
    plant_m2 = rng.uniform(1.5, 5) * height_m**0.3 / plants_per_m2
    shape, leaves = rng.uniform(0.55, 1.25), nodes + 0.5 * (nodes - 3) * joints
    size = (plant_m2 / 0.25) ** (1 / 3)
    return Bush(
        height_m=height_m,
        nodes=nodes,
        joints=joints,
        vegetative=int(rng.integers(0, 5)),
        reach_m=reach_m,
        taper=rng.uniform(0.1, 0.85),
        branch_deg=rng.uniform(35, 75),
        leaf_m=min(math.sqrt(plant_m2 / (0.38 * shape * leaves)), 0.22),
        leaf_shape=shape,
        leaf_tilt_deg=rng.uniform(15, 50),
        leaf_life=rng.uniform(0.5, 1.1),
        stem_m=0.013 * size * height_m**0.25 * log_uniform(rng, 0.75, 1.25),
        boll_m=0.035 * size * log_uniform(rng, 0.8, 1.15),
        boll_load=rng.uniform(0.2, 0.7) * (rng.random() < 0.8),  # a potato's are underground
        leaf_thickness_m=rng.uniform(0.00018, 0.00034),
        stem_kg_m3=rng.uniform(200, 380),
    )


def _any_tiller(age: float, rng: Generator) -> Tiller:
    size = log_uniform(rng, 0.7, 1.3)
    heading = age > 0.55 and rng.random() < 0.85
    young = float(np.interp(age, (0, 0.4), (0.55, 1)))
    return Tiller(
        stem_m=float(np.interp(age, (0, 0.15, 0.65), (0.05, 0.1, 1))) * rng.uniform(0.45, 1.1),
        stem_width_m=0.0038 * young * math.sqrt(size) * rng.uniform(0.85, 1.15),
        leaf_length_m=0.25 * young * size,
        leaf_width_m=0.016 * young * size * rng.uniform(0.7, 1.25),
        leaf_angle_deg=rng.uniform(12, 50),
        leaf_bend_deg=rng.uniform(20, 100),
        head_m=heading * rng.uniform(0.07, 0.11),
        lean_deg=rng.uniform(3, 9) + 14 * (1 - young),
        leaf_thickness_m=rng.uniform(0.00016, 0.00024),
        stem_kg_m3=float(np.interp(age, (0, 0.7, 1), (110, 180, 150))),
        head_kg_m3=float(np.interp(age, (0.55, 1), (50, 220))),
    )


def _any_soil(row_m: float, first_row_m: float, ridge_m: float, rng: Generator) -> Soil:
    return Soil(swells(sometimes(rng, 0.7, 0.1), rng), ridge_m, row_m, float(first_row_m))


def _stand(
    crop: str,
    age: float,
    plants: Mesh,
    masses: Masses,
    soil: Soil,
    inner_m: float,
    sown_m: float,
    rng: Generator,
) -> Stand:
    land = soil.mesh(Bounds(0, 0, 0, 0).grown(sown_m / 2 + _BARE_M), rng)
    inner = Plot("inner", (0, -inner_m / 2), (0, inner_m / 2), inner_m)
    return Stand(crop, age, Mesh.joined([land, plants]), masses, soil, inner)
