"""Tables of cuts."""

from collections.abc import Collection
from datetime import date
from pathlib import Path

from cropviewer.core.cuts import CutChoices, Cuts
from cropviewer.core.readings import ReadingRow, Readings
from cropviewer.formats.dates import read_dates
from cropviewer.formats.id_columns import PLOT_ID
from cropviewer.formats.tables import read_table


def read_cuts(
    path: Path,
    choices: CutChoices = CutChoices(),  # noqa: B008
    plot_ids: Collection[str] = (),
    survey_dates: Collection[date | None] = (),
) -> Cuts:
    """The cuts in g/m2."""
    names = {"plot_id": PLOT_ID, "value": (choices.value_column or "biomass_g_m2",)}
    table = read_table(path, names, {"date": ()}, ["value"])
    dates = read_dates(table, "date") if "date" in table.columns else [None] * len(table.rows)
    scale = {"t/ha": 100, "kg/ha": 0.1, "g/m2": 1}[choices.unit or "g/m2"]
    rows = (
        ReadingRow(row.line, str(row.cells["plot_id"]), table.number(row, "value") * scale, day)
        for row, day in zip(table.rows, dates, strict=True)
    )
    return Cuts(Readings(path.name, tuple(rows)))
