"""Writes a project's tables."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from cropviewer.core.books import match_book
from cropviewer.core.flags import FLAGS
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.formats.layouts import write_geopackage, write_layout
from cropviewer.formats.xlsx_out import write_xlsx
from cropviewer.project.sources import absolute
from cropviewer.project.store import Project
from cropviewer.workflows.aligning import run_align_tasks
from cropviewer.workflows.check_words import in_force, refitted
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS, summarise_ears
from cropviewer.workflows.ear_tasks import run_ball_tasks, run_ear_tasks
from cropviewer.workflows.field import Field
from cropviewer.workflows.imports import Inventory, rescan
from cropviewer.workflows.lai_tasks import run_lai_tasks
from cropviewer.workflows.plot_clouds import check_cloud_folders, export_clouds
from cropviewer.workflows.plot_rows import PLOT_COLUMNS, unmeasured_row, widen
from cropviewer.workflows.plot_tasks import run_plot_tasks
from cropviewer.workflows.results import Results
from cropviewer.workflows.rows import EAR_COLUMNS, TRUTH_COLUMNS, Report, Row

FILES = (
    *("ears.csv", "ears_by_plot.csv", "plots.csv", "traits.csv", "traits_wide.csv"),
    *("plot_layout.csv", "dictionary.csv", "tables.xlsx", "traits.gpkg"),
)
CLOUDS_FOLDER = "clouds"

Tables = dict[str, tuple[list[str], list[Row]]]


def files_of(project: Project) -> list[str]:
    """Those that an export writes."""
    return [*FILES, *["lai.csv"] * bool(project.settings.lai_crop)]


def export_project(
    folder: Path, out: Path, progress: Progress = silent, *, clouds: bool = False
) -> Report:
    """Writes the tables into `out`. Results whose inputs have changed are computed again first."""
    with closing(Project.snapshot(folder)) as project:
        for name in files_of(project):
            check_output(out / name, _inputs(project))
        if clouds:
            check_cloud_folders(out / CLOUDS_FOLDER, list(project.surveys), _inputs(project))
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
        check_output(out, _inputs(project))
        write_layout(out, project.plots.values(), project.current_site)
        return Report([{"plot_id": plot_id} for plot_id in project.plots])


def bring_up_to_date(project: Project, progress: Progress) -> Report:
    """Checks the files, and computes every result that is missing or stale."""
    project.apply(rescan(Inventory.of(project), part(progress, 0, 0.1)).changes(project))
    project.apply(Results(project).outdated())
    found = run_align_tasks(Results(project).field.pending_alignments(), part(progress, 0.1, 0.3))
    project.apply(project.alignments.put(key, alignment) for key, alignment in found.items())
    results, report = Results(project), Report()
    lai_from = 0.7 if results.field.lai.is_on else 1
    ears = run_ear_tasks(results.pending_ears(), part(progress, 0.3, 0.6))
    balls = run_ball_tasks(results.pending_balls(), part(progress, 0.6, 0.6))
    plots = run_plot_tasks(results.field.pending_plots(), part(progress, 0.6, lai_from))
    project.apply(project.ear_results.put(key, result) for key, result in ears.items())
    project.apply(project.plot_results.put(key, traits) for key, traits in plots.items())
    project.apply(project.ball_results.put(key, result) for key, result in balls.items())
    for measured in (ears, balls, plots):
        for result in measured.values():
            report.note(result.problem)
    lai = run_lai_tasks(Field(project).lai.pending(), part(progress, lai_from, 1))
    project.apply(project.lai_results.put(key, result) for key, result in lai.items())
    _note_lai(report, Field(project))
    if (correction := in_force(Results(project).checks)) != project.announced.get("", ""):
        report.note(refitted(correction))
    unfinished = sorted({*project.drafts, *(ear.capture for ear in project.waiting.values())})
    report.note_all("Not exported, because its marking is unfinished: an ear in", unfinished)
    return report


def _note_lai(report: Report, field: Field) -> None:
    lai = field.lai
    if not lai.is_on:
        return
    for problem in lai.unusable.values():
        report.note(f"No plot has an LAI. {problem} Put it back, or choose another in Models.")
    for survey in () if lai.unusable else field.crops:
        if (found := lai.sample(survey.name)) and "bad_survey" not in found.flags:
            report.note(found.problem, f"{survey.name} has no LAI. ")
    report.note(lai.readings.problem)
    unused = [f"{row.file} line {row.line}" for row in lai.readings.bad_rows]
    report.note_all("These LAI readings were not used:", unused)


def _inputs(project: Project) -> list[Path]:
    tiles = (tile.path for survey in project.surveys.values() for tile in survey.tiles)
    return [absolute(path, project.folder) for path in (*project.imported, *tiles)]


def _tables(results: Results) -> Tables:
    project, joined, lai = results.project, results.field.joined, results.field.lai
    ears = [results.ear_row(ear) for ear in project.ears.values()]
    traits = [results.plot_row(s, p) for s in results.field.crops for p in project.plots.values()]
    ear_columns = [*EAR_COLUMNS, *results.truth_columns(of_ears=True)]
    plot_columns = [*PLOT_COLUMNS, *lai.traits, *results.truth_columns(of_ears=False)]
    dictionary = _dictionary(
        ears={name: (EAR_COLUMNS | TRUTH_COLUMNS)[name] for name in ear_columns},
        ears_by_plot=SUMMARY_COLUMNS,
        plots={name: (PLOT_COLUMNS | lai.traits | TRUTH_COLUMNS)[name] for name in plot_columns},
        lai=lai.columns,
        joined=joined.meanings,
        flags=FLAGS,
    )

    def with_books(columns: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
        return [*columns, *joined.meanings], [r | joined.values(r.get("plot_id")) for r in rows]

    return {
        "traits": ([*plot_columns, *joined.meanings], traits),
        "traits_wide": widen([*plot_columns, *joined.meanings], traits, lai.traits),
        **({"lai": _lai_table(results.field)} if lai.is_on else {}),
        "ears": with_books(ear_columns, ears),
        "ears_by_plot": with_books(list(SUMMARY_COLUMNS), summarise_ears(ears)),
        "dictionary": (["table", "name", "meaning"], dictionary),
    }


def _lai_table(field: Field) -> tuple[list[str], list[Row]]:
    rows = [
        unmeasured_row(plot, one.name, one.date, field.joined) | field.lai.cells(plot, one.name)
        for one in field.crops
        for plot in field.project.plots.values()
    ]
    return [*field.lai.columns, *field.joined.meanings], rows


def _dictionary(**tables: Mapping[str, str]) -> list[Row]:
    return [
        {"table": table, "name": name, "meaning": meaning}
        for table, meanings in tables.items()
        for name, meaning in meanings.items()
    ]
