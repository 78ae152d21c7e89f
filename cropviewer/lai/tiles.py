"""Cuts a plot of any size into tiles, and describes each as the estimators take it, in metres."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from cropviewer.core.arrays import Arrays, Floats, Ints, Mask
from cropviewer.core.errors import CropviewerError
from cropviewer.core.plots import Bounds, Plot
from cropviewer.lai.pictures import SIDE_M, picture_of
from cropviewer.lai.returns import CUT_M, SPHERICAL_G, Gaps, Keeps, Returns, View
from cropviewer.lai.surfaces import surface_features

# Raise it when a tile is described in another way. Models trained before then no longer fit.
ENCODING = 1
LEAF_POINTS, _SOIL_POINTS = 232, 24
_FEWEST_RETURNS = 20
_LEAST_KEPT = 0.2
_FINEST_M = 0.015  # returns that are closer are thinned, for the leaves' surfaces alone
_WELL_SEEN, _UNSEEN = 0.5, 0.08
_LOWEST_TOP_M = 0.15
_HEIGHTS = 0.1, 0.25, 0.5, 0.75, 0.9


@dataclass(frozen=True)
class Tile:
    bounds: Bounds  # east is along the plot, and north is across it
    weight_m2: float  # its area, less what is excluded or poorly seen
    beer_lambert: float  # effective plant area index, for leaves that face every way alike
    top_m: float
    rows: Ints  # of the plot's returns that are its points: foliage first, and then soil
    points: Floats  # (n, 3): from its middle, and above the ground
    features: Floats  # (n, width)
    summary: Floats
    picture: Floats


def everywhere(along: Floats, across: Floats) -> Mask:
    return np.ones(along.shape, bool)


def cut_tiles(plot: Plot, returns: Returns, view: View, keeps: Keeps = everywhere) -> list[Tile]:
    """Those that the scanner saw. `returns` are the plot's, less strays and what is not kept."""
    if len(returns) < _FEWEST_RETURNS:
        return []
    top_m, tiles = max(float(returns.height.max()), _LOWEST_TOP_M), []
    for bounds, rows in _split(plot, returns):
        kept = float(keeps(*_spread_over(bounds)).mean())
        if len(rows) >= _FEWEST_RETURNS and kept >= _LEAST_KEPT:
            own = returns[rows]
            gaps = view.gaps(own, bounds, top_m, keeps)
            if gaps.seen >= _UNSEEN:
                weight_m2 = bounds.width_m * bounds.height_m * kept * min(gaps.seen / _WELL_SEEN, 1)
                tiles.append(_describe(bounds, weight_m2, rows, own, gaps, keeps))
    return tiles


def stacked(plots: Sequence[Sequence[Tile]]) -> Arrays:
    """`plot` numbers each tile's plot, and `weight` is the tile's share of it."""
    tiles = [tile for plot in plots for tile in plot]
    plot = np.repeat(np.arange(len(plots)), [len(each) for each in plots])
    weights = np.array([tile.weight_m2 for tile in tiles])
    return {
        "points": np.stack([tile.points for tile in tiles]).astype(np.float16),
        "features": np.stack([tile.features for tile in tiles]).astype(np.float16),
        "picture": np.stack([tile.picture for tile in tiles]).astype(np.float16),
        "summary": np.stack([tile.summary for tile in tiles]),
        "beer_lambert": np.array([tile.beer_lambert for tile in tiles], np.float32),
        "top_m": np.array([tile.top_m for tile in tiles], np.float32),
        "plot": plot.astype(np.float32),
        "weight": (weights / np.bincount(plot, weights)[plot]).astype(np.float32),
    }


def joined(parts: Sequence[Arrays]) -> Arrays:
    """The plots are numbered anew."""
    if not parts:
        raise CropviewerError("No simulated plot could be measured. Check the plants' sizes.")
    firsts = np.cumsum([0, *(part["plot"][-1] + 1 for part in parts[:-1])], dtype=np.float32)
    parts = [p | {"plot": p["plot"] + first} for p, first in zip(parts, firsts, strict=True)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def per_plot(tiles: Arrays, values: Floats) -> Floats:
    """The mean of a value over each plot's tiles."""
    return np.bincount(tiles["plot"].astype(int), tiles["weight"] * values).astype(float)


def _split(plot: Plot, returns: Returns) -> Iterator[tuple[Bounds, Ints]]:
    edges, indexes = [], []
    for places, first, size in (
        (returns.along, 0, plot.length_m),
        (returns.across, -plot.width_m / 2, plot.width_m),
    ):
        count = math.ceil(size / SIDE_M - 1e-6)
        edges.append(np.linspace(first, first + size, count + 1).tolist())
        indexes.append(((places - first) * (count / size)).astype(np.int32).clip(0, count - 1))
    tile = indexes[0] * (len(edges[1]) - 1) + indexes[1]
    sides = list(product(*map(pairwise, edges)))
    order = np.argsort(tile.astype(np.min_scalar_type(len(sides))), kind="stable")
    groups = np.split(order, np.bincount(tile, minlength=len(sides)).cumsum()[:-1])
    for ((west, east), (south, north)), rows in zip(sides, groups, strict=True):
        yield Bounds(west, south, east, north), rows


def _spread_over(bounds: Bounds) -> tuple[Floats, Floats]:
    along, across = (np.indices((16, 16)).reshape(2, -1) + 0.5) / 16
    return bounds.west + along * bounds.width_m, bounds.south + across * bounds.height_m


def _describe(
    bounds: Bounds, weight_m2: float, rows: Ints, own: Returns, gaps: Gaps, keeps: Keeps
) -> Tile:
    rising, rng = np.argsort(own.height), np.random.default_rng(0)
    soil_count = int(np.count_nonzero(own.height <= CUT_M))
    # A tile with no foliage, or no soil, has its highest or lowest return stand in.
    soil, leafy = rising[: max(soil_count, 1)], rising[min(soil_count, len(own) - 1) :]
    # Drawn by their shadows, the points stand for equal areas of leaf, however well it is hidden.
    leaves = leafy[_evenly(gaps.shadow[leafy], LEAF_POINTS)]
    picked = np.append(leaves, soil[_evenly(gaps.beam_m2[soil], _SOIL_POINTS)])

    middle = *bounds.middle, own.z[rising[0]]
    cloud = np.column_stack([own.along, own.across, own.z]) - np.array(middle, np.float32)
    near = rng.random(len(own), np.float32) * _FINEST_M**2 < gaps.beam_m2
    near &= own.height > CUT_M
    near[leaves] = True
    beams, local = gaps.around(picked)
    spacing_m = np.sqrt(gaps.beam_m2[picked]).clip(_FINEST_M)
    first = slice(LEAF_POINTS)
    surfaces = surface_features(cloud[near], cloud[leaves], beams[first], spacing_m[first])
    height = own.height[picked]
    top_m = max(float(height[int(0.98 * LEAF_POINTS)]), CUT_M)
    features = np.column_stack(
        [
            np.pad(surfaces, ((0, _SOIL_POINTS), (0, 0))),
            local,
            np.arange(len(picked)) >= LEAF_POINTS,
            height - 0.8,
            np.log(height.clip(0.02)) + 0.5,
            2 * np.minimum(height / top_m, 1.2) - 1,
            np.log(gaps.light[picked]) / 2 + 0.5,
            np.log(spacing_m / 0.03),
            2 * own.share[picked] - 1,
            beams[:, 2],
        ]
    )
    effective = float(gaps.shadow.sum(dtype=float)) / SPHERICAL_G
    summary = [
        math.log(effective + 0.02),
        effective / 3,
        math.log(top_m),
        *2 * height[(np.array(_HEIGHTS) * LEAF_POINTS).astype(int)] / top_m - 1,
        math.log(bounds.width_m * bounds.height_m / 3),
        math.log(min(bounds.width_m, bounds.height_m)),
        math.log(len(np.unique(leaves)) / LEAF_POINTS),
        30 * min(float(height[LEAF_POINTS:].std()), 0.05),
        *surfaces.mean(axis=0),
        *gaps.summary,
    ]
    points = np.column_stack([cloud[picked, :2], height])
    picture = picture_of(bounds, own, gaps, top_m, keeps)
    arrays = (np.asarray(each, np.float32) for each in (points, features, summary, picture))
    return Tile(bounds, weight_m2, effective, top_m, rows[picked], *arrays)


def _evenly(weights: Floats, count: int) -> Ints:
    """Indexes at equal steps of weight, which vary far less than random ones would."""
    totals = np.cumsum(weights + 1e-12, dtype=float)
    return np.searchsorted(totals, (np.arange(count) + 0.5) * (totals[-1] / count))
