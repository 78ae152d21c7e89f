"""Which proposals belong to the trial."""

from itertools import combinations

import numpy as np

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.plots.finding.lattice import Proposal
from cropviewer.plots.finding.relief import relief_of

Blocks = list[list[Proposal]]

_LENGTHS = (0.3, 2.2)  # of the usual; guard ranges are often short
_LEAST_RISE = relief_of(0.03)
_MOST_GUARDS = 6


def total(blocks: Blocks) -> int:
    return sum(map(len, blocks))


def without_surroundings(blocks: Blocks) -> Blocks:
    """Hedges, weeds and the crop next door come as scraps, or with no likeness to the plots."""
    blocks = [block for block in blocks if block and _rise(block) >= _LEAST_RISE]
    if not blocks:
        return []
    main = max(blocks, key=len)
    length_m = np.median([plot.length_m for plot in main])
    blocks = [
        [plot for plot in block if _LENGTHS[0] < plot.length_m / length_m < _LENGTHS[1]]
        for block in blocks
        if _rise(block) >= _rise(main) / 4
    ]
    return [block for block in blocks if len(block) >= max(2, len(main) / 25)]


def _rise(block: list[Proposal]) -> float:
    return float(np.median([plot.rise for plot in block]))


def down_to(count: int, blocks: Blocks) -> Blocks:
    """Drops what is likeliest to be guards: small blocks, outer ranges and columns, odd plots."""
    for block in sorted(blocks, key=len):
        if total(blocks) - len(block) >= count:
            blocks = [other for other in blocks if other is not block]
    if total(blocks) <= count:
        return blocks
    plots = [plot for block in blocks for plot in block]
    traits = np.array([(plot.length_m, plot.width_m, plot.rise) for plot in plots])
    usual = np.median(traits, axis=0)
    oddness = abs(traits / usual - 1) @ (1, 1, 0.3)
    places = np.array([plot.place for plot in plots])
    kept = _inner_rectangle(places, oddness, count) if len(blocks) == 1 else None
    if kept is None:
        outer = np.concatenate([_on_edge(block) for block in blocks])
        kept = np.argsort(oddness + outer, kind="stable")[:count]
    chosen = {plots[index] for index in kept}
    return [[plot for plot in block if plot in chosen] for block in blocks]


def _on_edge(block: list[Proposal]) -> Mask:
    places = np.array([plot.place for plot in block])
    return ((places == places.min(axis=0)) | (places == places.max(axis=0))).any(axis=1)


def _inner_rectangle(places: Ints, oddness: Floats, count: int) -> Ints | None:
    """The plots of the most regular and central rectangle that holds exactly `count`."""

    def windows(at: Ints) -> list[tuple[Mask, int]]:
        return [
            ((at >= first) & (at < last), abs(first - at.min() - (at.max() + 1 - last)))
            for first, last in combinations(range(at.min(), at.max() + 2), 2)
            if first - at.min() <= _MOST_GUARDS and at.max() + 1 - last <= _MOST_GUARDS
        ]

    columns = windows(places[:, 1])
    options = [
        (oddness[kept].mean() + 0.05 * (off_along + off_across), kept)
        for along, off_along in windows(places[:, 0])
        for across, off_across in columns
        if (kept := along & across).sum() == count
    ]
    return np.flatnonzero(min(options, key=lambda pair: pair[0])[1]) if options else None
