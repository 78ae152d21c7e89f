"""What the lie of a survey's points tells of how it was made."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter, median_filter
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Ints
from cropviewer.lai.returns import CUT_M
from cropviewer.plots.grid import CellLevels, Grid
from cropviewer.plots.store import Points
from cropviewer.plots.survey import Survey

_SAMPLE = 300_000
_PATCHES_POINTS, _MOST_ASKED = 200_000, 20_000
# Of jumps.
_JUDGED_PER_M2 = 1200
_NEIGHBOURS = 9
_LEAST_JUMP_M, _JUMP_OF_HEIGHT, _JUMP_OF_SPACING = 0.05, 0.08, 2.0
_LEAST_JUMPING = 0.055
_FEWEST_RAISED = 30
# Of a tripod's hot spot.
_CELL_M, _MOST_CELLS = 0.25, 2_000_000
_SECTORS = 8
_RING_SHARES = 0.45, 0.75, 0.93  # of the pulses, within each ring's outer edge
_WIDEST_CORE_M = 8
_STEP_DOWN = 1.35
_LEAST_FALL, _FALL_PER_M = 2.5, 1.5
_SPOT_RINGS_M, _SPOT_FALL, _SPOTS_SHARE = (1.2, 1.8, 2.6), 2.0, 0.35
_FEWEST_IN_CELL = 8
# Of voxels.
_BIN_M, _BINS = 1e-4, 2**18
_VOXELS_M = 0.015, 0.125
_FEWEST_PAIRS = 100
_STRETCH_M, _ABOVE_NOISE = 0.5, 3.5
_ABOVE_ALL_NOISE = 4.5  # the largest of 1,500 frequencies passes it in one cloud of a thousand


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
        points = self._patches(_JUDGED_PER_M2)
        heights, places = self._heights(points), np.column_stack([points.x, points.y])
        raised = np.flatnonzero(heights > CUT_M)
        if len(raised) < _FEWEST_RAISED:
            return None
        raised = raised[:: len(raised) // _MOST_ASKED + 1]
        apart_m, near = KDTree(places, balanced_tree=False).query(places[raised], _NEIGHBOURS)
        least_m = max(
            _LEAST_JUMP_M,
            _JUMP_OF_HEIGHT * np.median(heights[raised]),
            _JUMP_OF_SPACING * np.median(apart_m[:, 3]),
        )
        # A step leaves a point level with most of its neighbours, and a slope in their plane.
        rises, offsets = heights[near] - heights[raised, None], places[near] - places[raised, None]
        terms = np.insert(offsets, 0, 1, axis=-1)
        planes = np.linalg.solve(terms.mT @ terms + 1e-9 * np.eye(3), terms.mT @ rises[..., None])
        off_m = np.minimum(np.abs(np.median(rises, axis=1)), np.abs(planes[:, 0, 0]))
        return float(np.mean(off_m > least_m))

    @property
    def is_surface(self) -> bool:
        return self.jumping is not None and self.jumping < _LEAST_JUMPING

    @cached_property
    def fall(self) -> float:
        """How steeply the density falls all round one spot: over 1 for a tripod, and else under.

        A strip's falls to two sides only, and that under a hovering drone levels off.
        """
        places, counts, _ = self._density
        middle = np.quantile(places, 0.5, axis=0, weights=counts, method="inverted_cdf")
        apart_m = np.hypot(*(places - middle).T)
        edges = np.quantile(apart_m, _RING_SHARES, weights=counts, method="inverted_cdf")
        if edges[0] > _WIDEST_CORE_M:
            return 0
        rings = self._rings(middle, edges)
        usual = [float(np.median(ring[ring > 0])) for ring in rings if (ring > 0).any()]
        if len(usual) < len(rings) or usual[0] < _FEWEST_IN_CELL:
            return 0
        # Where cells hold only a few points, their count can fall no further.
        if any(b >= _FEWEST_IN_CELL and a < _STEP_DOWN * b for a, b in pairwise(usual)):
            return 0
        return _all_round(rings[0] / rings[-1]) / max(_LEAST_FALL, _FALL_PER_M * float(edges[-1]))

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
        """After thinning to voxels, a point and its nearest neighbour lie in two of them.

        So a wall is halfway between, and such places keep one strict rhythm along all three axes.
        Scan lines have a rhythm only across, and plants' nodes only upward.
        """
        points = self._patches(math.inf)
        cloud = np.column_stack([points.x, points.y, points.z])[self._heights(points) > 2 * CUT_M]
        asked = cloud[:: len(cloud) // _MOST_ASKED + 1]
        if len(asked) < _FEWEST_PAIRS:
            return None
        others = cloud[KDTree(cloud, balanced_tree=False).query(asked, 2)[1][:, 1]]
        pairs = np.unique(
            np.c_[(asked + others) / 2, np.abs(asked - others).argmax(axis=1)], axis=0
        )
        x, y, z = (pairs[pairs[:, 3] == axis, axis] for axis in range(3))
        counts = np.bincount(np.rint(z / _BIN_M).astype(np.int64) % _BINS, minlength=_BINS)
        first, last = (round(_BINS * _BIN_M / size_m) for size_m in reversed(_VOXELS_M))
        waves = np.abs(np.fft.rfft(counts)[: last + 1])
        sharpness = (waves / np.maximum(median_filter(waves, 301), 1))[first:]
        size_m = _BINS * _BIN_M / (first + int(sharpness.argmax()))
        level = min(_rhythm(x, size_m), _rhythm(y, size_m))
        is_strict = sharpness.max() > _ABOVE_ALL_NOISE and level > _ABOVE_NOISE
        return size_m if is_strict else None

    def _patches(self, most_per_m2: float) -> Points:
        """Whole cells, spread over the survey."""
        store, summary = self.survey.store, self.survey.summary
        cells = np.unique(store.runs[:, 0] * 2**32 + store.runs[:, 1], return_inverse=True)[1]
        wanted = _PATCHES_POINTS / summary.points / min(most_per_m2 * summary.spacing_m**2, 1)
        chosen = np.random.default_rng(0).permutation(cells.max() + 1) <= wanted * cells.max()
        return store.points(store.runs[chosen[cells]], most_per_m2)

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
        return places, counts[filled].astype(float), (grid, filled)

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


def _rhythm(places: Floats, period_m: float) -> float:
    """About 1 for places at random. Short stretches forgive a period that is slightly off."""
    stretch = np.unique(places // _STRETCH_M, return_inverse=True)[1]
    turns = 2 * np.pi * places / period_m
    power = sum(np.sum(np.bincount(stretch, wave(turns)) ** 2) for wave in (np.cos, np.sin))
    return float(power / max(len(places), 1))
