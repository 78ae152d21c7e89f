"""What the quick methods know of a canopy. Thinning the survey adds noise to it, but no bias."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cropviewer.biomass.voxels import MOST_GAIN, VOXELS_M, Voxels
from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.plots import GROUND_CUT_M
from cropviewer.plots.strip import Patch
from cropviewer.plots.traits import Land, profile_index

EXTINCTIONS = -2.0, -1.0, 0.0, 1.0, 2.0, 4.0, 7.0  # the values of 3DPI's k that are tried
_QUANTILES = 0.25, 0.5, 0.75, 0.95
_COLUMN_M = 0.2
_DEPTH_POINTS, _DEPTH_LEAVES, _DEPTH_NEIGHBOURS = 1500, 200, 6


@dataclass(frozen=True)
class Structure:
    points_per_m2: float
    heights_m: Floats  # quantiles of the canopy's points
    bulk_m: float  # the mean height of all the points, with the soil's as zero
    share: float  # of the points that are canopy
    profile_indices: Floats  # 3DPI for each k
    voxels: tuple[Voxels, ...]  # for each size
    # Over the height and the points' spacing. It is several times less for a surface than for
    # pulses, which get into the crop.
    depth: float
    # How much the points crowd where the crop is tall, in logarithms. Thinning to voxels raises it,
    # as a pulse's later returns do, and both falsify the shares of soil and canopy.
    crowding: float

    @classmethod
    def of(cls, land: Land, points: Patch) -> "Structure":
        """`points` are those of the land that is kept, with z as their height. Some are canopy."""
        canopy = np.flatnonzero(points.z > GROUND_CUT_M)
        heights = np.sort(points.z[canopy])
        per_m2 = len(points) / (land.kept_share * land.plot.area_m2)
        ranks = np.multiply(_QUANTILES, len(heights) - 1)
        quantiles_m = np.interp(ranks, np.arange(len(heights)), heights)
        return cls(
            per_m2,
            quantiles_m,
            float(heights.sum(dtype=float)) / len(points),
            len(heights) / len(points),
            profile_index(heights, len(points), np.array(EXTINCTIONS)),
            tuple(Voxels.of(land, points, canopy, size_m) for size_m in VOXELS_M),
            _depth_m(points, canopy) * per_m2**0.5 / float(quantiles_m[-1]),
            _crowding(land.cell_of(points, land.cells(_COLUMN_M)), points.z),
        )

    @property
    def height_m(self) -> float:
        return float(self.heights_m[-1])

    def reaches(self, points_per_m2: float) -> bool:
        return points_per_m2 <= MOST_GAIN * self.points_per_m2

    def voxel_indices(self, points_per_m2: float) -> Floats:
        """3DVI for each size of voxel, as if the survey had that density."""
        return np.array([one.index(points_per_m2 / self.points_per_m2) for one in self.voxels])


def _crowding(column: Ints, heights: Floats) -> float:
    """The mean height of the points, over that of the columns."""
    counts, sums = np.bincount(column), np.bincount(column, heights * (heights > GROUND_CUT_M))
    return float(np.log(sums.sum() / counts.sum() / np.mean(sums[counts > 0] / counts[counts > 0])))


def _depth_m(points: Patch, canopy: Ints) -> float:
    """How far a canopy point usually lies off the level of the points around it, seen from above.

    A plane is fitted to them, so that a steep surface does not count as deep.
    """
    middle = canopy[len(canopy) // 2]
    apart = np.hypot(points.along - points.along[middle], points.across - points.across[middle])
    around = np.argpartition(apart, min(_DEPTH_POINTS, len(apart) - 1))[:_DEPTH_POINTS]
    places = np.column_stack([points.along[around], points.across[around]])
    heights = points.z[around]
    leaves = np.flatnonzero(heights > GROUND_CUT_M)
    leaves = leaves[:: len(leaves) // _DEPTH_LEAVES + 1]
    tree = KDTree(places, balanced_tree=False, compact_nodes=False)
    near = tree.query(places[leaves], _DEPTH_NEIGHBOURS + 1)[1][:, 1:]
    design = np.insert(places[near] - places[leaves, None], 0, 1, axis=2).astype(float)
    planes = np.linalg.solve(design.mT @ design + 1e-6 * np.eye(3), design.mT @ heights[near, None])
    return float(np.median(np.abs(heights[leaves] - planes[:, 0, 0])))
