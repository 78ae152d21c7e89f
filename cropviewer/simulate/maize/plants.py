"""Maize plants, each upright at the origin: leaves by rank, a stem, a tassel and an ear."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.simulate.maize.design import FINAL_LEAVES, STAGES, WHORL_LEAVES, Maize
from cropviewer.simulate.maize.organs import OUTLINE_SHARE, Blades, pointing, tubes

_LARGEST_RANK = 3.53 + 0.46 * FINAL_LEAVES
_UNROLLED = 1, 0.9, 0.7, 0.4  # the area of the highest collar's leaf, and of those in the whorl
_SHRIVELLED = 0.55  # of a dried blade's width
_TASSEL_SHARE, _TASSEL_BRANCHES = 0.14, 7
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Part:
    sheets: Floats  # (plants, count, rows, columns, 3)
    organs: Ints | int  # (plants, count)

    @property
    def each(self) -> Floats:
        """The sheets of all the plants in one run."""
        return self.sheets.reshape(-1, *self.sheets.shape[2:])

    @property
    def mesh(self) -> Mesh:
        return Mesh.of_sheets(self.each, np.ravel(self.organs))


def expected_lai(maize: Maize) -> float:
    """By the usual formula. The LAI of a stand that is grown comes from its triangles."""
    areas = _ranks(maize.stage, maize.leaves)[1] ** maize.leaf_taper
    plant_m2 = OUTLINE_SHARE * maize.leaf_length_m * maize.leaf_width_m * float(areas.sum())
    kept = (1 - maize.missing) * (1 - maize.dried * (1 - _SHRIVELLED))
    return plant_m2 * maize.plants_per_m2 * kept


def grow_plants(maize: Maize, count: int, rng: Generator) -> list[Part]:
    stage = STAGES[maize.stage]
    ranks, _ = _ranks(maize.stage, maize.leaves)
    blades, dry = _blades(maize, count, rng)
    sheets = blades.sheets(rng)
    sheets = sheets.reshape(count, len(ranks), *sheets.shape[1:])

    # The first five internodes barely grow, nor do those still inside the whorl.
    internodes = 1 / (1 + np.exp(7 - ranks)) * np.where(ranks > stage.collars, 0.3, 1)
    collars = np.cumsum(internodes * rng.uniform(0.8, 1.2, (count, len(ranks))), axis=1)
    collars /= collars[:, -1:]
    if stage.collars < FINAL_LEAVES:
        room = (maize.height_m - sheets[..., 1, 2].max(axis=2)) / collars
        stem_m = np.maximum(room.min(axis=1), 0.2 * maize.height_m)
    else:
        stem_m = np.full(count, (1 - _TASSEL_SHARE) * maize.height_m)
    sheets[..., 2] += (collars * stem_m[:, None])[..., None, None]

    tops, radii = stem_m[:, None] * _UP, np.tile([0.5, 0.43, 0.25], (count, 1)) * maize.stem_m
    parts = [
        Part(sheets, np.where(dry, Organ.DRY_BLADE, Organ.BLADE)),
        Part(tubes(-0.03 * _UP + 0 * tops, tops, radii)[:, None], Organ.STEM),
    ]
    if stage.collars == FINAL_LEAVES:
        parts.append(_tassels(tops, _TASSEL_SHARE * maize.height_m, rng))
    if stage.ear_m:
        parts.append(_ears(tops, stage.ear_m * min(maize.height_m / 2, 1), maize.dried, rng))
    return parts


@cache
def _ranks(stage: str, leaves: int) -> tuple[Floats, Floats]:
    """The ranks that a plant carries, and their areas as shares of the largest (Muchow, 1990)."""
    collars = STAGES[stage].collars
    top = min(max(collars + WHORL_LEAVES, leaves), FINAL_LEAVES)
    ranks = np.arange(top - leaves, top) + 1.0
    offset = ranks - _LARGEST_RANK
    areas = np.exp(-0.0344 * offset**2 + 0.000731 * offset**3)
    if collars < FINAL_LEAVES:
        areas *= np.interp(ranks, np.arange(top - WHORL_LEAVES, top + 1), _UNROLLED)
    return ranks, areas / areas.max()


def _blades(maize: Maize, count: int, rng: Generator) -> tuple[Blades, Mask]:
    """Every blade of every plant, and which (plants, leaves) have dried."""
    ranks, areas = _ranks(maize.stage, maize.leaves)
    shape, upward = (count, len(ranks)), np.linspace(-1, 1, len(ranks))

    def varied(value: float | Floats, by: float) -> Floats:
        spread = by * (0.02 + maize.variation)
        shared = rng.normal(0, spread / 2, (count, 1))
        return value * np.exp(shared + rng.normal(0, spread, shape))

    facing = np.radians(90 - maize.azimuth_deg) + np.pi * rng.integers(2, size=(count, 1))
    facing += (1 - maize.alignment) * rng.uniform(-np.pi / 2, np.pi / 2, (count, 1))
    scatter = rng.normal(0, np.radians(maize.rank_scatter_deg), shape)
    azimuth = facing + np.pi * ranks + 0.6 * scatter + 0.25 * scatter.cumsum(axis=1)
    erect = 1 - maize.top_erectness * upward
    dry = (upward + 1) / 2 + rng.normal(0, 0.08, shape) < 1.2 * maize.dried - 0.1
    dry &= maize.dried > 0
    size = areas ** (maize.leaf_taper / 2)
    fields = (
        varied(maize.leaf_length_m * size, 0.4),
        varied(maize.leaf_width_m * size, 0.4) * np.where(dry, _SHRIVELLED, 1),
        azimuth,
        varied(np.radians(maize.leaf_angle_deg) * erect, 1.6) + dry * rng.uniform(0.3, 1.2, shape),
        varied(np.radians(maize.leaf_bend_deg) * erect**0.5, 2.2) + dry * 0.8,
        varied(maize.break_at, 1.2).clip(0, 1),
        rng.normal(0, np.radians(maize.leaf_twist_deg), shape) * (1 + dry),
        varied(np.radians(maize.leaf_fold_deg), 1.5),
        varied(maize.leaf_wave, 1.5),
    )
    return Blades(*(values.ravel() for values in fields)), dry


def _tassels(tops: Floats, length_m: float, rng: Generator) -> Part:
    shape = len(tops), _TASSEL_BRANCHES
    spread = rng.uniform(0.3, 1.1, shape) * (np.arange(_TASSEL_BRANCHES) > 0)
    reach = pointing(rng.uniform(0, 2 * np.pi, shape), spread) * length_m
    bases = tops.repeat(_TASSEL_BRANCHES, axis=0)
    tips = bases + (reach * np.where(spread > 0, 0.7, 1)[..., None]).reshape(-1, 3)
    sheets = tubes(bases, tips, np.full((len(bases), 2), 0.003), sides=3)
    return Part(sheets.reshape(*shape, *sheets.shape[1:]), Organ.TASSEL)


def _ears(tops: Floats, length_m: float, dried: float, rng: Generator) -> Part:
    count = len(tops)
    hanging = rng.random(count) < dried - 0.4
    tilt = rng.uniform(0.25, 0.6, count) + 2 * hanging
    bases = tops * rng.uniform(0.42, 0.55, (count, 1))
    tips = bases + length_m * pointing(rng.uniform(0, 2 * np.pi, count), tilt)
    radii = np.tile([0.05, 0.11, 0.11, 0.09, 0.02], (count, 1)) * length_m
    return Part(tubes(bases, tips, radii)[:, None], Organ.EAR)
