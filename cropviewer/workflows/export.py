"""Writes a project's tables."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from cropviewer.core.books import match_book
from cropviewer.core.flags import FLAGS
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.formats.layouts import write_geopackage, write_layout
from cropviewer.formats.xlsx_out import write_xlsx
from cropviewer.project.store import Project
from cropviewer.workflows.biomass_rows import LEFT_OUT_COLUMNS, left_out_rows
from cropviewer.workflows.check_words import in_force, refitted
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS, summarise_ears
from cropviewer.workflows.ear_tasks import run_ball_tasks, run_ear_tasks
from cropviewer.workflows.field import Field
from cropviewer.workflows.field_estimates import FieldEstimates
from cropviewer.workflows.plot_clouds import check_cloud_folders, export_clouds
from cropviewer.workflows.plot_rows import PLOT_COLUMNS, unmeasured_row, widen
from cropviewer.workflows.plot_tasks import run_plot_tasks
from cropviewer.workflows.results import Results
from cropviewer.workflows.rows import EAR_COLUMNS, TRUTH_COLUMNS, Report, Row
from cropviewer.workflows.snapshots import inputs_of, recheck

FILES = (
    *("ears.csv", "ears_by_plot.csv", "plots.csv", "traits.csv", "traits_wide.csv"),
    *("plot_layout.csv", "dictionary.csv", "tables.xlsx", "traits.gpkg"),
)
CLOUDS_FOLDER = "clouds"
_LEFT_OUT = "cuts_left_out"

Tables = dict[str, tuple[list[str], list[Row]]]


def files_of(project: Project) -> list[str]:
    """Those that an export writes."""
    tables = [one.names.table for one in Field(project).estimates if one.is_on]
    return [*FILES, *(f"{name}.csv" for name in tables + [_LEFT_OUT] * bool(project.cuts))]


def export_project(
    folder: Path, out: Path, progress: Progress = silent, *, clouds: bool = False
) -> Report:
    """Writes the tables into `out`. Results whose inputs have changed are computed again first."""
    with closing(Project.snapshot(folder)) as project:
        for name in files_of(project):
            check_output(out / name, inputs_of(project))
        if clouds:
            check_cloud_folders(out / CLOUDS_FOLDER, list(project.surveys), inputs_of(project))
        report = bring_up_to_date(project, part(progress, 0, 0.4 if clouds else 0.9))
        results, plots = Results(project), list(project.plots.values())
        tables, site = _tables(results), results.field.site
        for name, table in (tables | {"plots": tables["traits"]}).items():
            write_csv(out / f"{name}.csv", *table)
        write_layout(out / "plot_layout.csv", plots, site)
        write_geopackage(out / "traits.gpkg", plots, site, *tables["traits"])
        write_xlsx(out / "tables.xlsx", {name: table for name, table in tables.items() if table[1]})
        for book in results.field.books.values():
            match = match_book(book, results.field.plot_ids)
            report.note_all(f"{book.name} has no row for plot", match.only_in_layout)
            report.note_all(f"The layout lacks these plots of {book.name}:", match.only_in_book)
        if clouds:
            visits = results.field.visits
            export_clouds(out / CLOUDS_FOLDER, visits, plots, report, part(progress, 0.4, 1))
    report.rows = tables["ears"][1] + tables["traits"][1]
    return report


def export_layout(folder: Path, out: Path) -> Report:
    """Writes the plots as endpoints or as polygons, by the ending of `out`."""
    with closing(Project.snapshot(folder)) as project:
        check_output(out, inputs_of(project))
        write_layout(out, project.plots.values(), project.current_site)
        return Report([{"plot_id": plot_id} for plot_id in project.plots])


def bring_up_to_date(project: Project, progress: Progress) -> Report:
    """Checks the files, and computes every result that is missing or stale."""
    recheck(project, part(progress, 0, 0.3))
    results, report = Results(project), Report()
    estimated = [one for one in results.field.estimates if one.is_on]
    measured_at = 0.7 if estimated else 1
    ears = run_ear_tasks(results.pending_ears(), part(progress, 0.3, 0.6))
    balls = run_ball_tasks(results.pending_balls(), part(progress, 0.6, 0.6))
    plots = run_plot_tasks(results.field.pending_plots(), part(progress, 0.6, measured_at))
    project.apply(project.ear_results.put(key, result) for key, result in ears.items())
    project.apply(project.plot_results.put(key, traits) for key, traits in plots.items())
    project.apply(project.ball_results.put(key, result) for key, result in balls.items())
    for measured in (ears, balls, plots):
        for result in measured.values():
            report.note(result.problem)
    for done, one in enumerate(estimated):
        share = done / len(estimated), (done + 1) / len(estimated)
        project.apply(one.compute(part(part(progress, measured_at, 1), *share)))
    for one in results.field.estimates:
        one.note_doubts(report)
    if (correction := in_force(Results(project).checks)) != project.announced.get("", ""):
        report.note(refitted(correction))
    unfinished = sorted({*project.drafts, *(ear.capture for ear in project.waiting.values())})
    report.note_all("Not exported, because its marking is unfinished: an ear in", unfinished)
    return report


def _tables(results: Results) -> Tables:
    project, field = results.project, results.field
    joined, added = field.joined, field.estimated_traits
    estimated = {one.names.table: one for one in field.estimates if one.is_on}
    ears = [results.ear_row(ear) for ear in project.ears.values()]
    traits = [results.plot_row(s, p) for s in field.crops for p in project.plots.values()]
    ear_columns = [*EAR_COLUMNS, *results.truth_columns(of_ears=True)]
    plot_columns = [*PLOT_COLUMNS, *added, *results.truth_columns(of_ears=False)]
    dictionary = _dictionary(
        ears={name: (EAR_COLUMNS | TRUTH_COLUMNS)[name] for name in ear_columns},
        ears_by_plot=SUMMARY_COLUMNS,
        plots={name: (PLOT_COLUMNS | added | TRUTH_COLUMNS)[name] for name in plot_columns},
        **{name: one.columns for name, one in estimated.items()},
        joined=joined.meanings,
        flags=FLAGS,
    )
    left_out = LEFT_OUT_COLUMNS, left_out_rows(field.biomass.left_out)

    def with_books(columns: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
        return [*columns, *joined.meanings], [r | joined.values(r.get("plot_id")) for r in rows]

    return {
        "traits": ([*plot_columns, *joined.meanings], traits),
        "traits_wide": widen([*plot_columns, *joined.meanings], traits, added),
        **{name: _estimates_table(field, one) for name, one in estimated.items()},
        **({_LEFT_OUT: left_out} if project.cuts else {}),
        "ears": with_books(ear_columns, ears),
        "ears_by_plot": with_books(list(SUMMARY_COLUMNS), summarise_ears(ears)),
        "dictionary": (["table", "name", "meaning"], dictionary),
    }


def _estimates_table(
    field: Field, estimates: FieldEstimates[Any, Any]
) -> tuple[list[str], list[Row]]:
    rows = [
        unmeasured_row(plot, one.name, one.date, field.joined) | estimates.cells(plot, one.name)
        for one in field.crops
        for plot in field.project.plots.values()
    ]
    return [*estimates.columns, *field.joined.meanings], rows


def _dictionary(**tables: Mapping[str, str]) -> list[Row]:
    return [
        {"table": table, "name": name, "meaning": meaning}
        for table, meanings in tables.items()
        for name, meaning in meanings.items()
    ]
