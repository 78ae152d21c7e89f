"""Measures a layout's plots in survey files."""

import datetime
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.plots import GROUND_CUT_M, Plot, PlotTraits
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.formats.layouts import read_layout
from cropviewer.plots.ground import BareSoil, SoilAround
from cropviewer.plots.survey import Survey, prepare_survey
from cropviewer.plots.traits import measure_plot
from cropviewer.workflows.rows import PLOT_COLUMNS, Report, plot_row


def date_in_name(name: str) -> datetime.date | None:
    """The ISO date in a survey's name, if it has exactly one."""
    dates = set()
    for year, _, month, day in re.findall(
        r"(?<!\d)((?:19|20)\d\d)([-_]?)(\d\d)\2(\d\d)(?!\d)", name
    ):
        with suppress(ValueError):
            dates.add(datetime.date(int(year), int(month), int(day)))
    return dates.pop() if len(dates) == 1 else None


def measure_plots(
    clouds: Sequence[Path],
    layout: Path,
    out: Path,
    *,
    ground: Path | None = None,
    id_column: str | None = None,
    ground_cut_m: float = GROUND_CUT_M,
    progress: Progress = silent,
) -> Report:
    """Writes a row for each plot in each survey. An unusable survey's rows are flagged."""
    check_output(out, [*clouds, layout, ground])
    if len({cloud.stem for cloud in clouds}) < len(clouds):
        raise InputError("Two surveys have the same name. Rename one, so that their rows differ.")
    if not 0 <= ground_cut_m <= 10:
        raise InputError("The ground cut is in metres, from 0 to 10.")
    plots, report = read_layout(layout, id_column), Report()
    step = 1 / (len(clouds) + bool(ground))
    # The sorted points go beside the output, since the system's temporary folder may be in memory.
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".cropviewer-", dir=out.parent) as scratch:
        bare = (
            prepare_survey(ground, Path(scratch, "bare"), part(progress, 0, step))
            if ground
            else None
        )
        for done, cloud in enumerate(clouds, start=bool(ground)):
            here = part(progress, done * step, (done + 1) * step)
            try:
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    survey = prepare_survey(cloud, Path(folder, "survey"), part(here, 0, 0.7))
                    traits = _measure(survey, bare, plots, ground_cut_m, part(here, 0.7, 1))
                _note_misses(report, cloud, survey, plots, traits)
            except InputError as error:
                report.note(str(error))
                traits = [PlotTraits(flags=("bad_survey",))] * len(plots)
            date = date_in_name(cloud.stem)
            report.rows += [
                plot_row(p, cloud.stem, date, t) for p, t in zip(plots, traits, strict=True)
            ]
    if not any(row["points"] for row in report.rows):
        raise InputError(report.problems[0])
    write_csv(out, list(PLOT_COLUMNS), report.rows)
    return report


def _measure(
    survey: Survey, bare: Survey | None, plots: list[Plot], cut_m: float, progress: Progress
) -> list[PlotTraits]:
    ground = BareSoil.under(survey, bare) if bare else SoilAround(survey)
    traits = []
    for done, plot in enumerate(plots):
        progress(done / len(plots), "Measuring plots")
        traits.append(measure_plot(survey, ground, plot, cut_m))
    return traits


def _note_misses(
    report: Report, cloud: Path, survey: Survey, plots: list[Plot], traits: list[PlotTraits]
) -> None:
    missed = [plot.id for plot, found in zip(plots, traits, strict=True) if not found.points]
    if len(missed) == len(plots):
        (x, y), bounds = plots[0].start, survey.summary.bounds
        report.note(
            f"No plot lies on {cloud.name}, which is near {bounds.west:.0f}, {bounds.south:.0f}; "
            f"plot {plots[0].id} is at {x:.0f}, {y:.0f}. "
            "Give the layout in the survey's coordinates."
        )
    else:
        report.note_all(f"{cloud.name} has no points in plot", missed)
    if not survey.summary.crs:
        report.note(f"{cloud.name} names no coordinate system, so it was taken to be in metres.")
