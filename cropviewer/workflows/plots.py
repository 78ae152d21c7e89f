"""Measures a layout's plots in survey files."""

from collections.abc import Sequence
from pathlib import Path

from cropviewer.core.books import FieldBook, match_book
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Site, Units
from cropviewer.core.plots import GROUND_CUT_M, VOXEL_M, Plot, PlotTraits, TraitOptions
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.shift import Shift
from cropviewer.formats.books import read_field_book
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.formats.layouts import read_exclusions, read_layout, write_geopackage
from cropviewer.workflows.aligning import describe_shift
from cropviewer.workflows.batch import Found, scratch_beside, shifts_onto_layout, site_of
from cropviewer.workflows.plot_clouds import check_cloud_folders, export_clouds
from cropviewer.workflows.plot_rows import PLOT_COLUMNS, Joined, plot_rows, unmeasured_row, widen
from cropviewer.workflows.plot_tasks import Placed, Visit, read_all, run_plot_tasks
from cropviewer.workflows.rows import Report, Row
from cropviewer.workflows.survey_list import Listed, SurveyList

_NOT_TABLES = ".xls", ".ods", ".tsv", ".json", ".geojson", ".shp", ".las", ".laz", ".parquet"


def measure_plots(
    clouds: Sequence[Path],
    layout: Path,
    out: Path,
    *,
    ground: Path | None = None,
    id_column: str | None = None,
    surveys: Path | None = None,
    books: Sequence[Path] = (),
    exclude: Path | None = None,
    units: Units | None = None,
    align: bool = True,
    ground_cut_m: float = GROUND_CUT_M,
    voxel_m: float = VOXEL_M,
    wide: bool = False,
    plot_clouds: Path | None = None,
    progress: Progress = silent,
) -> Report:
    """Writes a row for each plot in each survey. An unusable survey's rows are flagged."""
    options, report = TraitOptions(ground_cut_m, voxel_m), Report()
    if out.suffix.lower() in _NOT_TABLES:
        raise InputError(f"{out.name} would not be a table. End its name in .csv, .xlsx or .gpkg.")
    known = SurveyList(surveys, units or Units())
    listed = known.crops(clouds, ground)
    check_output(out, [*(one.path for one in listed), ground, layout, surveys, exclude, *books])
    crops, bare = _readable(listed, report), Found.of(known.describe(ground)) if ground else None
    every = [*crops, *filter(None, [bare])]
    check_output(out, [path for one in every for path in (*one.files.tiles, one.files.orthophoto)])
    if plot_clouds:
        tiles = [tile for one in every for tile in one.files.tiles]
        check_cloud_folders(plot_clouds, [one.name for one in listed], tiles)
    site = site_of(crops)
    laid_out = read_layout(layout, id_column, site)
    plots, exclusions = laid_out.plots, read_exclusions(exclude, site) if exclude else []
    joined = Joined([*filter(None, [laid_out.book]), *(_book(b, plots, report) for b in books)])
    report.problems += [*laid_out.notes, *(note for one in every for note in one.header.notes)]
    report.note_all("The table of surveys has no row for", known.lacking(listed))

    stage = part(progress, 0, 0.6 if plot_clouds else 1)
    with scratch_beside(out) as scratch:
        soil = bare.cached(scratch / "bare", site.metric) if bare else None
        found = {c.cached(scratch / str(n), site.metric): c.listed for n, c in enumerate(crops)}
        problems = read_all([*filter(None, [soil]), *found], part(stage, 0, 0.7))
        if soil in problems or len(problems) == len(found):
            raise InputError(next(iter(problems.values())))
        report.problems += problems.values()
        dates = {files: one.date for files, one in found.items() if files not in problems}
        shifts = shifts_onto_layout(dates, plots, part(stage, 0.7, 0.8)) if align else {}
        visits = [
            Visit(
                found[files].name,
                date,
                Placed(files, shifts.get(files) or Shift()),
                Placed(soil, Shift()) if soil else None,
                options,
                tuple(one.area for one in exclusions if one.applies_on(date)),
                ("not_aligned",) if shifts.get(files, Shift()) is None else (),
            )
            for files, date in dates.items()
        ]
        tasks = [visit.task(plot) for visit in visits for plot in plots]
        results = run_plot_tasks(tasks, part(stage, 0.8, 1))
        for visit in visits:
            _note(report, visit, plots, [results[visit.task(plot).key] for plot in plots], site)
    if not any(traits.points for traits in results.values()):
        raise InputError(report.problems[-1])

    rows = {(r["survey"], p): r for p in plots for r in plot_rows(p, visits, results, joined)}
    report.rows = [
        rows.get((one.name, plot)) or unmeasured_row(plot, one.name, one.date, joined, "bad_survey")
        for one in listed
        for plot in plots
    ]
    columns = [*PLOT_COLUMNS, *joined.meanings]
    _write(out, plots, site, *(widen(columns, report.rows) if wide else (columns, report.rows)))
    if plot_clouds:
        export_clouds(plot_clouds, visits, plots, report, part(progress, 0.6, 1))
    return report


def _readable(listed: Sequence[Listed], report: Report) -> list[Found]:
    found = []
    for one in listed:
        try:
            found.append(Found.of(one))
        except InputError as error:
            report.note(str(error))
    if not found:
        raise InputError(report.problems[0])
    return found


def _book(path: Path, plots: Sequence[Plot], report: Report) -> FieldBook:
    ids = [plot.id for plot in plots]
    book = read_field_book(path, ids)
    match = match_book(book, ids)
    report.problems += book.notes
    report.note_all(f"{path.name} has no row for plot", match.only_in_layout)
    report.note_all(f"The layout lacks these plots of {path.name}:", match.only_in_book)
    return book


def _note(
    report: Report, visit: Visit, plots: Sequence[Plot], traits: Sequence[PlotTraits], site: Site
) -> None:
    shift = visit.crop.shift
    if shift:
        report.note(f"{visit.name} was moved {describe_shift(shift)} to line up with the layout.")
    missed = [plot.id for plot, found in zip(plots, traits, strict=True) if found.points == 0]
    crowded = [
        plot.id for plot, one in zip(plots, traits, strict=True) if "too_many_points" in one.flags
    ]
    report.note_all(f"{visit.name} has too many points to measure in plot", crowded)
    if traits[0].problem:
        report.note(f"{visit.name}: {traits[0].problem}")
    elif len(missed) == len(plots):
        bounds = visit.crop.survey.open().summary.bounds
        near, at = (site.describe(p) for p in ((bounds.west, bounds.south), plots[0].start))
        report.note(
            f"No plot lies on {visit.name}, which is near {near}; plot {plots[0].id} is at {at}. "
            "Give the layout in the survey's coordinates."
        )
    else:
        report.note_all(f"{visit.name} has no points in plot", missed)


def _write(out: Path, plots: list[Plot], site: Site, columns: list[str], rows: list[Row]) -> None:
    if out.suffix.lower() == ".gpkg":
        write_geopackage(out, plots, site, columns, rows)
    elif out.suffix.lower() == ".xlsx":
        from cropviewer.formats.xlsx_out import write_xlsx

        write_xlsx(out, {"plots": (columns, rows)})
    else:
        write_csv(out, columns, rows)
