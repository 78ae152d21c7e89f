"""IDs for plots: counted on from one, or read off a field map."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.plots.layouts import Ranges, row_direction

_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})([^0-9]*)")


def next_plot_id(previous: str, taken: Container[str]) -> str:
    """The free ID that follows `previous`: A-009 leads to A-010."""
    plot_id = _counted_on(previous, 1)
    while plot_id in taken:
        plot_id = _counted_on(plot_id, 1)
    return plot_id


def numbered(ranges: Ranges, first: str, serpentine: bool, hundreds: bool = False) -> list[Plot]:
    """The plots, counted on from `first`. With `hundreds`, the range after 101's starts at 201."""
    if not _NUMBERED.fullmatch(first):
        raise InputError("The first ID needs a number to count on from, as in 1 or A-101.")
    across = len(ranges[0])
    step = max(100, 10 ** len(str(across))) if hundreds else across
    return [
        replace(plot, id=_counted_on(first, index * step + place))
        for index, plots in enumerate(ranges)
        for place, plot in enumerate(plots[::-1] if serpentine and index % 2 else plots)
    ]


@dataclass(frozen=True)
class Orientation:
    """How a field map lies on the land. As it stands, its first line is the northernmost."""

    turned: bool = False  # its lines run north and south, the first being the westernmost
    from_south: bool = False
    from_east: bool = False


@dataclass(frozen=True)
class Naming:
    ids: dict[str, str]  # from a plot's present ID to the map's
    unplaced: list[str]  # the map's IDs that have no plot


def name_from_map(
    plots: Sequence[Plot], lines: Sequence[Sequence[str]], way: Orientation
) -> Naming:
    """A name that repeats, such as "border", is numbered. A plot on an empty cell is left out."""
    cells = np.array(lines, object)
    filled = cells != ""
    cells = cells[filled.any(axis=1)][:, filled.any(axis=0)]
    drawn = f"{cells.shape[0]} lines of {cells.shape[1]}"
    cells = cells.T if way.turned else cells
    cells = cells[:: -1 if way.from_south else 1, :: -1 if way.from_east else 1]
    places = _places_on_paper(plots, cells.shape)
    down, across = places.max(axis=0) + 1
    if (down, across) != cells.shape:
        turn = "Turn the map" if (across, down) == cells.shape else "Select the plots that it names"
        raise InputError(
            f"The map has {drawn}, but the plots lie {down} from north to south and {across} from "
            f"west to east. {turn}."
        )
    counts, seen = Counter(cells.ravel()), Counter[str]()
    for place in np.ndindex(cells.shape):
        if (name := cells[place]) and counts[name] > 1:
            if _NUMBERED.fullmatch(name):
                raise InputError(f"The map has plot {name} twice. Give each plot its own ID.")
            seen[name] += 1
            cells[place] = f"{name} {seen[name]}"
    named = zip(plots, cells[tuple(places.T)], strict=True)
    ids = {plot.id: name for plot, name in named if name}
    placed = {"", *ids.values()}
    return Naming(ids, [name for name in cells.ravel() if name not in placed])


def _places_on_paper(plots: Sequence[Plot], shape: tuple[int, ...]) -> Ints:
    """Each plot's line from the north and column from the west, on a map drawn square."""
    along = row_direction(plots)
    northward = abs(along[1]) >= abs(along[0])
    rightward = np.array([along[1], -along[0]])
    middles = np.array([plot.middle for plot in plots])
    length_m, width_m = np.median([(plot.length_m, plot.width_m) for plot in plots], axis=0)
    ranges = _clusters(middles @ along, length_m / 2)
    across = middles @ rightward
    columns, counts = _clusters(across, width_m / 2), set(np.bincount(ranges).tolist())
    if counts == {shape[int(northward)]} or len(counts) == 1 and not _apart(ranges, columns):
        # In a trial sown askew the columns are not in line, but full ranges can be counted along.
        columns = np.argsort(np.lexsort((across, ranges))) % counts.pop()
    if not _apart(ranges, columns):
        raise InputError("The plots do not lie in ranges and columns. Name one block at a time.")
    lines, columns = (ranges.max() - ranges, columns) if northward else (columns, ranges)
    return np.column_stack([lines, columns])


def _apart(ranges: Ints, columns: Ints) -> bool:
    return len(np.unique(np.column_stack([ranges, columns]), axis=0)) == len(ranges)


def _clusters(places: Floats, gap_m: float) -> Ints:
    """Numbers the groups of places, from the lowest, that gaps part."""
    order = np.argsort(places)
    return np.append(0, np.cumsum(np.diff(places[order]) > gap_m))[np.argsort(order)]


def _counted_on(plot_id: str, steps: int) -> str:
    match = _NUMBERED.fullmatch(plot_id)
    before, digits, after = match.groups() if match else ("", "0", "")
    return f"{before}{int(digits) + steps:0{len(digits)}}{after}"
