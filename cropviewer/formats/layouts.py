"""Layouts as tables of plot endpoints."""

from collections.abc import Iterable
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.tables import read_table

MOST_PLOTS = 100_000
PLOT_ID = ("plot_id", "plot", "plot_name", "plot_number", "plot_no")
_ENDS = ("x1", "y1", "x2", "y2")


def read_layout(path: Path, id_column: str | None = None) -> list[Plot]:
    name = id_column or "plot_id"
    columns = {
        name: () if id_column else (*PLOT_ID, "id", "name"),
        **{end: (end, f"{end}_m") for end in _ENDS},
        "width_m": ("width_m", "width"),
    }
    table = read_table(path, columns, numeric=(*_ENDS, "width_m"))
    if len(table.rows) > MOST_PLOTS:
        raise InputError(f"{path.name} has more than {MOST_PLOTS:,} plots. Split the layout.")
    plots: dict[str, Plot] = {}
    for row in table.rows:
        plot_id = table.text(row, name)
        if plot_id in plots:
            raise table.error(row, f"plot {plot_id} appears twice. Give each plot its own ID.")
        x1, y1, x2, y2, width = (table.number(row, column) for column in table.numeric)
        try:
            plots[plot_id] = Plot(plot_id, (x1, y1), (x2, y2), width)
        except InputError as error:
            raise table.error(row, str(error)) from error
    return list(plots.values())


def write_layout(path: Path, plots: Iterable[Plot]) -> None:
    columns = "plot_id", *_ENDS, "width_m"
    cells = ((plot.id, *plot.start, *plot.end, plot.width_m) for plot in plots)
    write_csv(path, columns, (dict(zip(columns, row, strict=True)) for row in cells))
