"""A project's tables, as the export and the report give them."""

from collections.abc import Mapping
from typing import Any

from cropviewer.core.flags import FLAGS
from cropviewer.core.progress import Progress, reporting, silent
from cropviewer.workflows.biomass_rows import LEFT_OUT_COLUMNS, left_out_rows
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS, summarise_ears
from cropviewer.workflows.field import Field
from cropviewer.workflows.field_estimates import FieldEstimates
from cropviewer.workflows.plot_rows import PLOT_COLUMNS, unmeasured_row, widen
from cropviewer.workflows.results import Results
from cropviewer.workflows.rows import EAR_COLUMNS, TRUTH_COLUMNS, Row

LEFT_OUT = "cuts_left_out"

Tables = dict[str, tuple[list[str], list[Row]]]


def tables_of(results: Results, progress: Progress = silent) -> Tables:
    project, field = results.project, results.field
    joined, added = field.joined, field.estimated_traits
    estimated = {one.names.table: one for one in field.estimates if one.is_on}
    ears = [results.ear_row(ear) for ear in project.ears.values()]
    plots = reporting(project.plots.values(), progress, "Making the tables")
    by_plot = [[results.plot_row(survey, plot) for survey in field.crops] for plot in plots]
    traits = [row for rows in zip(*by_plot, strict=True) for row in rows]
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
        **({LEFT_OUT: left_out} if project.cuts else {}),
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
