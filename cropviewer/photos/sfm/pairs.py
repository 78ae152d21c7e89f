"""Which photos to match with which: a bounded number each, so that time grows with their count."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats

ALL_PAIRS_UP_TO = 24  # photos, if nothing says where they are
_FOLLOWING = 2
_FOLLOWING_UNPLACED = 6
_NEAREST = 8
_DIRECTIONS = 8
_WITHIN_NEAREST = 80

Pair = tuple[str, str]


def choose_pairs(photos: Sequence[str], places: Mapping[str, Floats]) -> list[Pair]:
    """`photos` are in the order taken, and `places` has the level position of any of them."""
    if not places and len(photos) <= ALL_PAIRS_UP_TO:
        return list(combinations(photos, 2))
    pairs = set()
    for first, photo in enumerate(photos):
        reach = _FOLLOWING if photo in places else _FOLLOWING_UNPLACED
        pairs |= {(first, other) for other in range(first - reach, first + reach + 1)}
    placed = [index for index, photo in enumerate(photos) if photo in places]
    if placed[1:]:
        spots = np.array([places[photos[index]][:2] for index in placed])
        pairs |= {(placed[one], placed[other]) for one, other in _neighbours(spots)}
    ordered = {(min(pair), max(pair)) for pair in pairs}
    return [(photos[a], photos[b]) for a, b in sorted(ordered) if 0 <= a < b < len(photos)]


def _neighbours(spots: Floats) -> set[tuple[int, int]]:
    """Where photos crowd along their lines, the nearest are all on one line. So the nearest in
    each direction is taken as well."""
    _, nearest = KDTree(spots).query(spots, min(_WITHIN_NEAREST + 1, len(spots)))
    found = set()
    for one, others in enumerate(nearest[:, 1:]):
        east, north = (spots[others] - spots[one]).T
        directions = np.round(np.arctan2(north, east) / (2 * np.pi) * _DIRECTIONS) % _DIRECTIONS
        _, firsts = np.unique(directions, return_index=True)
        found |= {(one, int(other)) for other in (*others[:_NEAREST], *others[firsts])}
    return found
