"""From a map of crop heights to a layout."""

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, silent
from cropviewer.plots.finding.blocks import without_hedges
from cropviewer.plots.finding.choosing import Blocks, down_to, total, without_surroundings
from cropviewer.plots.finding.direction import edge_directions
from cropviewer.plots.finding.grouping import MOST_ROWS
from cropviewer.plots.finding.lattice import Lattice, find_lattices
from cropviewer.plots.finding.relief import relief_of, without_pinholes
from cropviewer.plots.finding.view import View
from cropviewer.plots.grid import Raster

_FEWEST_CELLS = 8
_MUCH_NEARER = 0.15  # in the logarithm of a ratio of counts
_LOWEST_CROP_M = 0.04


def find_plots(
    heights: Raster,
    *,
    count: int | None = None,
    rows_per_plot: int | None = None,
    progress: Progress = silent,
) -> list[Plot]:
    """Plots that all point one way, numbered from 1, block by block and range by range.

    `heights` holds each cell's highest point above the terrain, and NaN where it has none.
    `count` settles how many rows make a plot and which are guards. Plots are never made up to
    reach it, so fewer may come back.
    """
    for name, value in (("plots", count), ("rows in a plot", rows_per_plot)):
        if value is not None and value < 1:
            raise InputError(f"The number of {name} is {value}. Give 1 or more, or leave it out.")
    if min(heights.grid.shape) < _FEWEST_CELLS or not (heights.values > _LOWEST_CROP_M).any():
        raise InputError(
            "No plots were found: the survey shows no crop standing above the soil. "
            "Use a later survey, or draw the plots."
        )
    progress(0, "Finding the direction of the rows")
    relief = without_pinholes(relief_of(heights.values.astype(np.float32)))
    directions = edge_directions(relief, heights.grid.cell_m)
    progress(0.5, "Finding rows and alleys")
    view = View.of(Raster(heights.grid, relief), *map(_northward_or_eastward, directions))
    view = without_hedges(view)
    lattices = _better(find_lattices(view), find_lattices(view.transposed()))
    progress(0.9, "Grouping rows into plots")
    blocks = _grouped(lattices, rows_per_plot)
    if not blocks:
        raise InputError(_why_none(lattices, rows_per_plot))
    if count:
        blocks = down_to(count, blocks if rows_per_plot else _regrouped(lattices, blocks, count))
    proposals = [proposal for block in blocks for proposal in block]
    return [Plot(str(n), p.start, p.end, p.width_m) for n, p in enumerate(proposals, 1)]


def _northward_or_eastward(direction: Floats) -> Floats:
    return direction * np.sign(direction[abs(direction).argmax()])


def _grouped(lattices: list[Lattice], rows: int | None = None) -> Blocks:
    return without_surroundings(
        [
            lattice.proposals(
                lattice.strips.in_runs(rows)
                if rows and lattice.strips.are_rows
                else lattice.strips.likeliest
            )
            for lattice in lattices
        ]
    )


def _better(one: list[Lattice], other: list[Lattice]) -> list[Lattice]:
    """Which of the two directions the rows run in.

    Read the wrong way, a trial either loses the borders between touching plots, or has the same
    plots with strips that are short and broad.
    """

    def merit(lattices: list[Lattice]) -> float:
        return sum(lattice.merit for lattice in lattices) if _grouped(lattices) else 0

    return max(one, other, key=merit)


def _regrouped(lattices: list[Lattice], likeliest: Blocks, count: int) -> Blocks:
    """Another number of rows to a plot, if that comes much nearer to the count."""

    def misfit(blocks: Blocks) -> float:
        # Guards often add many plots; failed plots take away only a few.
        excess = float(np.log(max(total(blocks), 0.1) / count))
        return max(excess, -2 * excess)

    other = min((_grouped(lattices, rows) for rows in range(1, MOST_ROWS + 1)), key=misfit)
    return other if misfit(other) < misfit(likeliest) - _MUCH_NEARER else likeliest


def _why_none(lattices: list[Lattice], rows: int | None) -> str:
    if rows and _grouped(lattices):
        return f"No plots of {rows} rows fit the rows that were found. Check the number of rows."
    return (
        "No plots were found: the survey shows no pattern of rows and alleys. "
        "Use a survey in which the alleys are clear, or draw the plots."
    )
