"""What the quick methods know of a canopy. Thinning the survey adds noise to it, but no bias."""

from dataclasses import dataclass

import numpy as np

from cropviewer.biomass.voxels import MOST_GAIN, VOXELS_M, Voxels
from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.plots import GROUND_CUT_M
from cropviewer.plots.strip import Patch
from cropviewer.plots.traits import Land, profile_index

EXTINCTIONS = -2.0, -1.0, 0.0, 1.0, 2.0, 4.0, 7.0  # the values of 3DPI's k that are tried
_QUANTILES = 0.25, 0.5, 0.75, 0.95
_COLUMN_M = 0.05
_FEWEST_PAIRS = 200


@dataclass(frozen=True)
class Structure:
    points_per_m2: float
    heights_m: Floats  # quantiles of the canopy's points
    bulk_m: float  # the mean height of all the points, with the soil's as zero
    share: float  # of the points that are canopy
    profile_indices: Floats  # 3DPI for each k
    voxels: tuple[Voxels, ...]  # for each size
    depth: float  # near 0 for a surface, and more as pulses get into the crop; NaN if unknown

    @classmethod
    def of(cls, land: Land, points: Patch) -> "Structure":
        """`points` are those of the land that is kept, with z as their height. Some are canopy."""
        canopy = np.flatnonzero(points.z > GROUND_CUT_M)
        heights = np.sort(points.z[canopy])
        return cls(
            len(points) / (land.kept_share * land.plot.area_m2),
            np.interp(np.multiply(_QUANTILES, len(heights) - 1), np.arange(len(heights)), heights),
            float(heights.sum(dtype=float)) / len(points),
            len(heights) / len(points),
            profile_index(heights, len(points), np.array(EXTINCTIONS)),
            tuple(Voxels.of(land, points, canopy, size_m) for size_m in VOXELS_M),
            _depth(land.cell_of(points, land.cells(_COLUMN_M)), points.z),
        )

    @property
    def height_m(self) -> float:
        return float(self.heights_m[-1])

    def reaches(self, points_per_m2: float) -> bool:
        return points_per_m2 <= MOST_GAIN * self.points_per_m2

    def voxel_indices(self, points_per_m2: float) -> Floats:
        """3DVI for each size of voxel, as if the survey had that density."""
        return np.array([one.index(points_per_m2 / self.points_per_m2) for one in self.voxels])


def _depth(column: Ints, heights: Floats) -> float:
    """How far apart in height two points of one column are, over any two points of the plot."""
    order = np.argsort(column, kind="stable")
    rises = np.diff(heights[order])[np.diff(column[order]) == 0]
    if len(rises) < _FEWEST_PAIRS:
        return np.nan
    return float(np.sqrt(np.mean(rises**2) / max(2 * heights.var(), 1e-6)))
