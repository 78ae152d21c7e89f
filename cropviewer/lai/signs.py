"""What the lie of a survey's points tells of how it was made."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter, median_filter
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Ints
from cropviewer.lai.returns import CUT_M
from cropviewer.plots.grid import CellLevels, Grid
from cropviewer.plots.store import Points
from cropviewer.plots.survey import Survey

_SAMPLE = 300_000
# Of jumps.
_PATCHES, _PATCH_POINTS_PER_M2, _MOST_ASKED = 150, 600, 10_000
_NEIGHBOURS = 9
_LEAST_JUMP_M, _JUMP_SHARE = 0.05, 0.2  # of the crop's height
_LEAST_JUMPING = 0.06
_FEWEST_RAISED = 30
# Of a tripod's hot spot.
_CELL_M, _MOST_CELLS = 0.25, 2_000_000
_SECTORS = 8
_RING_SHARES = 0.45, 0.75, 0.93  # of the pulses, within each ring's outer edge
_WIDEST_CORE_M = 8
_STEP_DOWN = 1.25
_SPOT_RINGS_M, _SPOT_FALL, _SPOTS_SHARE = (1.2, 1.8, 2.6), 2.0, 0.35
_FEWEST_IN_CELL = 8
# Of voxels.
_BIN_M, _BINS = 1e-4, 2**18
_VOXELS_M = 0.015, 0.125
_RIPPLE, _ABOVE_NOISE = 0.02, 6


@dataclass(frozen=True)
class Signs:
    survey: Survey

    @cached_property
    def _sample(self) -> Points:
        return self.survey.store.sample(_SAMPLE)

    @property
    def steep_share(self) -> float:
        """Of the returns, those that are recorded as slanting more than an aircraft's do."""
        return float(np.mean(self.survey.tally.angles_deg(self._sample.echoes) > 60))

    @cached_property
    def jumping(self) -> float | None:
        """The share of raised points that lie far above or below those around them.

        A surface from photos has steps, but a laser sees a leaf beside what lies under it.
        None where nothing stands.
        """
        store = self.survey.store
        cells = np.unique(store.runs[:, 0] * 2**32 + store.runs[:, 1], return_inverse=True)[1]
        step = math.ceil((cells.max() + 1) * min(store.cell_m**2, 1) / _PATCHES)
        # Whole cells, spread over the survey, and at one density whatever the survey's is.
        step += 1 - step % 2
        points = store.points(store.runs[cells % step == 0], _PATCH_POINTS_PER_M2)
        heights = self._heights(points)
        raised = np.flatnonzero(heights > CUT_M)
        if len(raised) < _FEWEST_RAISED:
            return None
        least_m = max(_LEAST_JUMP_M, _JUMP_SHARE * float(np.median(heights[raised])))
        raised, places = raised[:: len(raised) // _MOST_ASKED + 1], np.c_[points.x, points.y]
        near = KDTree(places, balanced_tree=False).query(places[raised], _NEIGHBOURS)[1]
        return float(np.mean(np.abs(heights[raised] - np.median(heights[near], axis=1)) > least_m))

    @property
    def is_surface(self) -> bool:
        return self.jumping is not None and self.jumping < _LEAST_JUMPING

    @cached_property
    def fall(self) -> float:
        """By what factor the density falls all round one spot, and keeps falling; or else 1.

        A strip's falls to two sides only, and that under a hovering drone levels off.
        """
        places, counts, _ = self._density
        middle = np.quantile(places, 0.5, axis=0, weights=counts, method="inverted_cdf")
        apart_m = np.hypot(*(places - middle).T)
        edges = np.quantile(apart_m, _RING_SHARES, weights=counts, method="inverted_cdf")
        if edges[0] > _WIDEST_CORE_M:
            return 1
        rings = self._rings(middle, edges)
        if not np.nanmedian(rings[0]) >= _FEWEST_IN_CELL:
            return 1
        steps = [_all_round(inner / outer) for inner, outer in zip(rings, rings[1:], strict=False)]
        return _all_round(rings[0] / rings[-1]) if min(steps) >= _STEP_DOWN else 1

    @property
    def has_stations(self) -> bool:
        """Whether much of the survey lies close around several spots, as in merged scans."""
        places, counts, _ = self._density
        near, spots = np.zeros(len(places), bool), 0
        for spot in self._spots():
            core, _, ring, _ = self._rings(spot, np.array(_SPOT_RINGS_M))
            if _all_round(core / ring) >= _SPOT_FALL:
                near, spots = near | (np.hypot(*(places - spot).T) < _SPOT_RINGS_M[-1]), spots + 1
        return spots > 1 and bool(counts[near].sum() >= _SPOTS_SHARE * counts.sum())

    @cached_property
    def voxel_m(self) -> float | None:
        """Thinning to voxels leaves the foliage's elevations a ripple that no plant has."""
        z = self._sample.z[self._heights(self._sample) > 2 * CUT_M].astype(float)
        if len(z) < 1000:
            return None
        counts = np.bincount(np.rint(z / _BIN_M).astype(np.int64) % _BINS, minlength=_BINS)
        first, last = (round(_BINS * _BIN_M / size_m) for size_m in reversed(_VOXELS_M))
        waves = np.abs(np.fft.rfft(counts)[: last + 1]) / len(z)
        usual = median_filter(waves, 301)
        sharp = np.where((waves > _RIPPLE) & (waves > _ABOVE_NOISE * usual), waves, 0)[first:]
        return _BINS * _BIN_M / (first + int(sharp.argmax())) if sharp.any() else None

    def _heights(self, points: Points) -> Floats:
        return points.z - self.survey.terrain.at(points.x, points.y)

    @cached_property
    def _density(self) -> tuple[Floats, Floats, tuple[Grid, Ints]]:
        """The middles (n, 2) of the cells that have pulses, their pulses, and their indexes."""
        grid, points = Grid.at_most(_MOST_CELLS, self.survey.summary.bounds, _CELL_M), self._sample
        shares = self.survey.tally.shares(points.echoes)
        counts = np.bincount(grid.cells_of(points.x, points.y), shares, grid.size + 1)[:-1]
        filled = np.flatnonzero(counts)
        places = np.column_stack(np.divmod(filled, grid.shape[1])[::-1]) * grid.cell_m
        return places, counts[filled], (grid, filled)

    def _rings(self, middle: Floats, edges_m: Floats) -> Floats:
        """The usual count of a cell in each (ring, sector). Medians pass over poles and holes."""
        places, counts, _ = self._density
        east, north = (places - middle).T
        ring = np.searchsorted(edges_m, np.hypot(east, north))
        sector = np.rint(np.arctan2(north, east) * (_SECTORS / 2 / np.pi)).astype(int) % _SECTORS
        levels = CellLevels(ring * _SECTORS + sector, np.log(counts), (len(edges_m) + 1) * _SECTORS)
        return np.exp(levels.medians()).reshape(-1, _SECTORS)

    def _spots(self) -> Iterator[Floats]:
        places, counts, (grid, filled) = self._density
        dense = counts >= _FEWEST_IN_CELL
        if counts[dense].sum() < _SPOTS_SHARE * counts.sum():
            return
        whole = np.zeros(grid.size, np.float32)
        whole[filled] = np.sqrt(counts)
        smooth = gaussian_filter(whole.reshape(grid.shape), 0.7 / grid.cell_m, mode="constant")
        peaks = smooth == maximum_filter(smooth, 2 * math.ceil(1 / grid.cell_m) + 1)
        peaks &= smooth > smooth.max() / 2
        yield from np.argwhere(peaks)[:60, ::-1] * grid.cell_m


def _all_round(factors: Floats) -> float:
    """The factor that holds in nearly every sector that the survey reaches into."""
    known = np.sort(factors[np.isfinite(factors)])
    return float(known[len(known) // 7]) if len(known) >= 3 else 1
