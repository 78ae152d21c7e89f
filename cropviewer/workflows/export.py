"""Writes a project's tables."""

import shutil
from contextlib import closing
from pathlib import Path

from cropviewer.core.progress import Progress, nth, part, reporting, silent
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output, sync, whole_files
from cropviewer.formats.layouts import write_geopackage, write_layout
from cropviewer.formats.xlsx_out import Sheet, write_xlsx
from cropviewer.project.store import Project
from cropviewer.workflows.field import Field
from cropviewer.workflows.plot_clouds import check_cloud_folders, export_clouds
from cropviewer.workflows.project_tables import LEFT_OUT, Tables, tables_of
from cropviewer.workflows.results import Results
from cropviewer.workflows.rows import Report
from cropviewer.workflows.snapshots import inputs_of
from cropviewer.workflows.updating import bring_up_to_date, note_unmatched_books

FILES = (
    *("ears.csv", "ears_by_plot.csv", "plots.csv", "traits.csv", "traits_wide.csv"),
    *("plot_layout.csv", "dictionary.csv", "tables.xlsx", "traits.gpkg"),
)
CLOUDS_FOLDER = "clouds"


def files_of(project: Project) -> list[str]:
    """Those that an export writes."""
    tables = [one.names.table for one in Field(project).estimates if one.is_on]
    return [*FILES, *(f"{name}.csv" for name in tables + [LEFT_OUT] * bool(project.cuts))]


def export_project(
    folder: Path, out: Path, progress: Progress = silent, *, clouds: bool = False
) -> Report:
    """Writes the tables into `out`. Results whose inputs have changed are computed again first."""
    with closing(Project.snapshot(folder)) as project:
        for name in files_of(project):
            check_output(out / name, inputs_of(project))
        if clouds:
            check_cloud_folders(out / CLOUDS_FOLDER, list(project.surveys), inputs_of(project))
        of_tables = part(progress, 0, 0.4 if clouds else 1)
        report = bring_up_to_date(project, part(of_tables, 0, 0.5))
        results, plots = Results(project), list(project.plots.values())
        tables, site = tables_of(results, part(of_tables, 0.5, 0.6)), results.field.site
        with whole_files(out) as draft:
            for name, table in _reported(tables, part(of_tables, 0.6, 0.7)).items():
                write_csv(draft / f"{name}.csv", *table)
            sync(shutil.copyfile(draft / "traits.csv", draft / "plots.csv"))
            write_layout(draft / "plot_layout.csv", plots, site)
            write_geopackage(draft / "traits.gpkg", plots, site, *tables["traits"])
            sheets = {name: one for name, one in tables.items() if one[1]}
            write_xlsx(draft / "tables.xlsx", _reported(sheets, part(of_tables, 0.7, 1)))
            if clouds:
                visits = results.field.visits
                export_clouds(draft / CLOUDS_FOLDER, visits, plots, report, part(progress, 0.4, 1))
        note_unmatched_books(results.field, report)
        report.note_all("Older than this export, and left as it was:", _left_over(project, out))
    report.rows = tables["ears"][1] + tables["traits"][1]
    return report


def _reported(tables: Tables, progress: Progress) -> dict[str, Sheet]:
    """A season's tables take minutes to write, and the user may want to cancel that."""
    return {
        name: (columns, reporting(rows, nth(progress, done, len(tables)), "Writing the tables"))
        for done, (name, (columns, rows)) in enumerate(tables.items())
    }


def _left_over(project: Project, out: Path) -> list[str]:
    """Tables that an earlier export may have written, and that this one has no cause to."""
    tables = [*(one.names.table for one in Field(project).estimates), LEFT_OUT]
    names, inputs = {f"{name}.csv" for name in tables} - {*files_of(project)}, inputs_of(project)
    return sorted(n for n in names if (out / n).exists() and (out / n).resolve() not in inputs)


def export_layout(folder: Path, out: Path) -> Report:
    """Writes the plots as endpoints or as polygons, by the ending of `out`."""
    with closing(Project.snapshot(folder)) as project:
        check_output(out, inputs_of(project))
        write_layout(out, project.plots.values(), project.current_site)
        return Report([{"plot_id": plot_id} for plot_id in project.plots])
