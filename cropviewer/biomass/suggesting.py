"""Which plots to cut next, so that the cuts cover the range of the trial's canopies."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from cropviewer.core.plots import PlotTraits

_DOUBTS = {"ground_guess", "ground_not_bare", "partly_off_cloud", "few_points", "no_canopy"}
_AGAIN = 0.5  # a plot that was cut on another date adds less that is independent


@dataclass(frozen=True)
class Suggestion:
    plot_id: str
    height_m: float
    cover: float
    size_rank: float  # the share of the plots that are smaller


def suggest(
    traits: Mapping[str, PlotTraits],
    count: int,
    cut_now: Collection[str],
    cut_ever: Collection[str],
) -> list[Suggestion]:
    """Each is the plot least like those that are cut for this survey, or already suggested.

    So any first few cover the range too. Plots whose traits are in doubt are passed over.
    """
    usable = {
        plot_id: (one.height_m, one.cover)
        for plot_id, one in traits.items()
        if one.height_m and one.cover and not _DOUBTS & {*one.flags}
    }
    if not usable:
        return []
    ids, sizes = list(usable), np.array(list(usable.values()))
    # In logarithms, a tenth more height counts as much as a tenth more cover.
    places, ranks = np.log(sizes), sizes.prod(axis=1).argsort().argsort()
    worth = np.array([_AGAIN if plot_id in cut_ever else 1 for plot_id in ids])
    taken = [row for row, plot_id in enumerate(ids) if plot_id in cut_now]
    apart, first = np.full(len(ids), np.inf), len(taken)
    for step in range(min(first + count, len(ids))):
        if step >= first:
            taken.append(int(np.argmax(worth * apart if step else ranks)))
        apart = np.minimum(apart, np.linalg.norm(places - places[taken[step]], axis=1))
        apart[taken[step]] = -1
    shares = (ranks / max(len(ids) - 1, 1)).tolist()
    return [Suggestion(ids[row], *usable[ids[row]], shares[row]) for row in taken[first:]]
