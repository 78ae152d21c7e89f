"""How much of a plot's rows is missing or lying down, from the tops of its cells."""

import numpy as np
from scipy.ndimage import find_objects, label, maximum_filter1d, minimum_filter1d

from cropviewer.core.arrays import Floats

SHORTEST_STRETCH_M = 0.3  # anything shorter is the space between two plants
_LODGED_UNDER = 0.5  # of the standing height
_LOWEST_TO_LODGE_M = 0.3
_BESIDE_ROW_M = 0.1  # plants do not stand exactly in line
_CLOSEST_ROWS_M = 0.3
_LEVEL_M = 0.01

RowTops = tuple[tuple[float, float], ...]


def row_tops(tops: Floats, cell_m: tuple[float, float], cut_m: float) -> tuple[float, RowTops]:
    """The share of the rows that is gaps, and the heights of the rest with their shares.

    `tops` is (along, across), and minus infinity where a cell has no points.
    """
    weights = _row_weights(tops, cell_m[1], cut_m)
    beside = 2 * round(_BESIDE_ROW_M / cell_m[1]) + 1
    rows = maximum_filter1d(tops, beside, axis=1)[:, weights > 0]
    seen = np.isfinite(rows)
    # A closing fills every dip that is shorter than its window, and leaves the others whole.
    window = max(round(SHORTEST_STRETCH_M / cell_m[0]), 1)
    padded = np.pad(rows, ((window, window), (0, 0)), constant_values=rows.max())
    filled = maximum_filter1d(padded, window, axis=0)
    closed = minimum_filter1d(filled, window, axis=0, origin=window % 2 - 1)[window:-window][seen]
    shares = np.broadcast_to(weights[weights > 0], rows.shape)[seen]
    shares, grown = shares / shares.sum(), closed > cut_m
    levels = np.bincount(np.rint(closed[grown] / _LEVEL_M).astype(int), shares[grown])
    held = np.flatnonzero(levels)
    pairs = zip((held * _LEVEL_M).round(2).tolist(), levels[held].round(5).tolist(), strict=True)
    return float(shares[~grown].sum()), tuple(pairs)


def lodged_share(tops: RowTops, standing_m: float) -> float:
    if standing_m < _LOWEST_TO_LODGE_M:
        return 0.0
    return float(sum(share for top_m, share in tops if top_m < _LODGED_UNDER * standing_m))


def _row_weights(tops: Floats, lane_m: float, cut_m: float) -> Floats:
    """A weight for each lane of cells: those that run along a row share 1, and others get none."""
    lanes, seen = tops.shape[1], np.isfinite(tops).sum(axis=0)
    profile = np.where(tops > cut_m, tops, 0).sum(axis=0) / np.maximum(seen, 1)
    nearby = maximum_filter1d(profile, 2 * round(_CLOSEST_ROWS_M / lane_m) + 1)
    crests = (profile >= 0.85 * nearby) & (profile >= 0.15 * profile.max()) & (seen > 0)
    bands = [band for (band,) in find_objects(label(crests)[0])]
    # A neighbour's leaves reach in over the edge.
    own = [b for b in bands if 0.1 * lanes < (b.start + b.stop) / 2 < 0.9 * lanes] or bands
    weights = np.zeros(lanes)
    for band in own:
        weights[band] = 1 / (band.stop - band.start)
        # Rows lie evenly about the middle line, so one that never came up shows by its twin.
        twin = slice(lanes - band.stop, lanes - band.start)
        aside = abs((band.start + band.stop) / 2 / lanes - 0.5)
        if aside >= 0.2 - 0.1 * (len(own) > 1) and profile[twin].max() < 0.15 * profile.max():
            weights[twin] = weights[band]
    return weights
