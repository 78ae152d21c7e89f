"""Proposes a layout from a survey, and fits plots to its rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.files import check_output
from cropviewer.formats.layouts import check_layout_name, write_layout
from cropviewer.plots.layouts import plot_between
from cropviewer.plots.maps import crop_heights
from cropviewer.workflows.batch import Found, scratch_beside
from cropviewer.workflows.plot_tasks import Placed
from cropviewer.workflows.rows import Report
from cropviewer.workflows.survey_list import SurveyList

_LEAST_MOVE_M = 0.005
_COARSEST_M = 0.5


def find_layout(
    cloud: Path,
    out: Path,
    *,
    count: int | None = None,
    rows_per_plot: int | None = None,
    units: Units | None = None,
    progress: Progress = silent,
) -> Report:
    """Writes the plots that it finds, as endpoints or as polygons by the ending of `out`."""
    if any(number is not None and number < 1 for number in (count, rows_per_plot)):
        raise InputError("The number of plots, and of rows in a plot, must be at least 1.")
    check_layout_name(out)
    found = Found.of(SurveyList(None, units or Units()).describe(cloud))
    check_output(out, found.files.tiles)
    site = found.header.site
    with scratch_beside(out) as scratch:
        survey = found.cached(scratch / "survey", site.metric)
        survey.open(part(progress, 0, 0.6))
        plots = propose_plots(Placed(survey), count, rows_per_plot, part(progress, 0.6, 1))
    write_layout(out, plots, site)
    report = Report([{"plot_id": plot.id} for plot in plots], list(found.header.notes))
    if count and count != len(plots):
        report.note(f"{len(plots)} plots were found, not {count}.")
    return report


def propose_plots(
    crop: Placed, count: int | None, rows_per_plot: int | None, progress: Progress
) -> list[Plot]:
    from cropviewer.plots.finding import find_plots

    survey = crop.survey.open()
    if (spacing_m := survey.summary.spacing_m) > _COARSEST_M:
        raise InputError(
            f"The points are {spacing_m:.1f} m apart, too far to show plots. Check the units."
        )
    heights = crop_heights(survey)
    found = find_plots(heights, count=count, rows_per_plot=rows_per_plot, progress=progress)
    # Never bare numbers, which would match a field book's by chance.
    return _in_layout(crop, [replace(plot, id=f"F{plot.id}") for plot in found])


def snap_plots(crop: Placed, plots: Sequence[Plot]) -> list[Plot]:
    """Only the plots that move."""
    from cropviewer.plots.finding import snap_to_rows

    located = list(map(crop.locate, plots))
    snapped = snap_to_rows(crop_heights(crop.survey.open()), located)
    moves_m = (
        np.abs(new.corners() - old.corners()).max()
        for old, new in zip(located, snapped, strict=True)
    )
    return _in_layout(crop, [p for p, m in zip(snapped, moves_m, strict=True) if m > _LEAST_MOVE_M])


def _in_layout(crop: Placed, plots: Sequence[Plot]) -> list[Plot]:
    moved = map(crop.shift.of_plot, plots)
    return [plot_between(plot.id, plot.start, plot.end, plot.width_m) for plot in moved]
