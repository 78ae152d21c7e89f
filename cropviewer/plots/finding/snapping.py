"""Plots moved sideways onto the rows that they were meant to cover."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Plot
from cropviewer.plots.finding.grouping import Strips
from cropviewer.plots.finding.humps import LEAST_RISE
from cropviewer.plots.finding.relief import mean_seen, relief_of, without_pinholes
from cropviewer.plots.finding.rows import CrossSections
from cropviewer.plots.finding.view import pieces_in
from cropviewer.plots.grid import Raster

_CELL_M = 0.05
_AROUND_M = 1.5
_TURNS_DEG = np.arange(-5, 5.1, 0.25)
_SHARPER = 1.01
_FIT_M = 0.15
_MOST_CELLS_ALONG = 400


def snap_to_rows(heights: Raster, plots: Sequence[Plot]) -> list[Plot]:
    """Each plot moved by less than half a row and turned by at most 5 degrees, or as it was."""
    return [_snapped(heights, plot) for plot in plots]


def _snapped(heights: Raster, plot: Plot) -> Plot:
    along = np.subtract(plot.end, plot.start) / plot.length_m
    left = np.array([-along[1], along[0]])
    reach = round((plot.width_m + _AROUND_M) / _CELL_M)
    count = int(np.clip(plot.length_m / _CELL_M, 6, _MOST_CELLS_ALONG))
    forward, sideways = np.meshgrid(
        np.linspace(-0.45, 0.45, count) * plot.length_m,
        np.arange(-reach, reach + 1) * _CELL_M,
        indexing="ij",
    )
    patch = _relief_at(
        heights, plot.middle + forward[..., None] * along + sideways[..., None] * left
    )

    def sheared(turn_deg: float) -> Floats:
        rows, columns = np.indices(patch.shape)
        columns = columns + forward * np.tan(np.radians(turn_deg)) / _CELL_M
        return map_coordinates(patch, [rows, columns], order=1, mode="nearest")

    def sharpness(turn_deg: float) -> float:
        slopes = gaussian_filter1d(mean_seen(sheared(turn_deg), axis=0), 1.5, order=1)
        return float(np.nansum(slopes**2))

    turn = max(_TURNS_DEG[::4], key=sharpness)
    turn = max(_TURNS_DEG[abs(_TURNS_DEG - turn) < 1], key=sharpness)
    turn = turn if sharpness(turn) > _SHARPER * sharpness(0) else 0
    pieces = np.array_split(sheared(turn), min(pieces_in(plot.length_m), count))
    sections = np.array([[mean_seen(piece, axis=0) for piece in pieces]])
    shift_m = _shift(sections, reach * _CELL_M, plot.width_m)
    if shift_m is None:
        return plot
    middle = plot.middle + shift_m * left
    half = plot.length_m / 2 * (np.cos(np.radians(turn)) * along + np.sin(np.radians(turn)) * left)
    (x1, y1), (x2, y2) = (middle - half).tolist(), (middle + half).tolist()
    return replace(plot, start=(x1, y1), end=(x2, y2))


def _relief_at(heights: Raster, points: Floats) -> Floats:
    grid = heights.grid
    cells = grid.cells_of(points[..., 0], points[..., 1])
    values = heights.values[np.unravel_index(cells % grid.size, grid.shape)]
    return without_pinholes(relief_of(np.where(cells < grid.size, values, np.nan)))


def _shift(sections: Floats, middle_m: float, width_m: float) -> float | None:
    """How far it is to the middle of the nearest run of strips that is as wide as the plot."""
    across = CrossSections(sections, _CELL_M)
    beds = across.beds()
    spans = across.strips(beds)
    # The strips at the patch's sides may be cut short by it.
    spans = [span for span in spans if abs(span.middle - middle_m) + span.size / 2 < middle_m - 0.1]
    if not spans or not _stands_out(sections[0]):
        return None
    strips = Strips(spans, sections, _CELL_M)
    spacings = np.diff([span.middle for span in spans])
    pitch_m = np.quantile(spacings, 0.4) if len(spacings) else max(width_m, spans[0].size)
    rows = max(round(width_m / pitch_m), 1)
    runs = [strips.outline(range(at, at + rows)) for at in range(len(spans) - rows + 1)]
    if not strips.are_rows:  # steps in a closed canopy convince only if the plot fits between them
        runs = [run for run in runs if run in beds or abs(run.size - width_m) < _FIT_M]
    shifts = [run.middle - middle_m for run in runs if run.size < width_m + 0.6 * pitch_m]
    shift_m = min(shifts, key=abs, default=np.inf)
    return shift_m if abs(shift_m) < min(pitch_m, max(width_m, 1)) / 2 else None


def _stands_out(sections: Floats) -> bool:
    """Whether the pieces of a plot agree on a pattern across it, which weeds and noise do not."""
    mean = mean_seen(sections, axis=0)
    pattern = mean_seen((mean - mean_seen(mean)) ** 2)
    chance = mean_seen((sections - mean) ** 2) / (len(sections) - 1)
    return bool(pattern > np.maximum(4 * chance, (LEAST_RISE / 2) ** 2))
