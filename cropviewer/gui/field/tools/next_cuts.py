"""Shows which plots to cut next, on the map and as a list to take to the field."""

from collections.abc import Sequence

from PySide6.QtGui import QColor, QPainter

from cropviewer.core.biomass import USUAL_COUNT
from cropviewer.core.plots import Plot
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.gui import dialogs
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.tool import Desk, FormTool, count_box
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.theme import BACKDROP, SELECTED, tinted
from cropviewer.workflows.biomass_rows import SUGGESTION_COLUMNS, suggestion_rows
from cropviewer.workflows.rows import Row
from cropviewer.workflows.snapshots import inputs_of

_COLUMNS = (
    Column("order", "No.", 40, "d", "Any first few cover the range too."),
    Column("plot_id", "Plot", 70),
    Column("height_m", "Height (m)", number=".2f"),
    Column("cover", "Cover", number=".0%"),
    Column(
        "size_percentile", "Percentile", 0, "d", "The percentage of the plots that are smaller."
    ),
)
_MOST, _LIST_PX = 1000, 280


class NextCutsTool(FormTool):
    title = "Suggest plots to cut"
    advice = (
        "With any that are cut already, they cover this survey's range of heights and covers. "
        "Fly first, then cut."
    )

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._rows: dict[str, Row] = {}
        self.count = self.ask("How many", count_box(USUAL_COUNT, _MOST))
        self.table = RowsTable("")
        self.table.setMinimumHeight(_LIST_PX)
        self.table.chosen.connect(self._reveal)
        self._fields.addRow(self.table)
        self.confirm.setText("Export the list…")
        self.cancel.setText("Close")

    def refresh(self) -> None:
        self._rows = {}
        super().refresh()
        self.table.fill(_COLUMNS, list(self._rows), self._rows.__getitem__)

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        survey = self.surveyor.survey
        found = self.session.results.field.biomass.suggestions(survey, self.count.value())
        self._rows = {str(row["plot_id"]): row for row in suggestion_rows(found, survey)}
        return [self.session.project.plots[plot_id] for plot_id in self._rows]

    def check(self, plots: Sequence[Plot]) -> None:
        """It edits nothing."""

    def summary(self, plots: Sequence[Plot]) -> str:
        fewer = len(plots) < self.count.value()
        return "The other plots are cut already, or their traits are in doubt." * fewer

    def apply(self) -> None:
        if not self.confirm.isEnabled():
            return
        session, rows = self.session, list(self._rows.values())
        start = session.project.folder / "plots_to_cut"
        if out := dialogs.choose_new_file(self.map, "Export the list", start, {"Table": ".csv"}):
            with session.guarded():
                check_output(out, inputs_of(session.project))
                write_csv(out, SUGGESTION_COLUMNS, rows)
                session.news.emit(f"Exported to {out}")

    def hint(self) -> str:
        return "The yellow plots are those to cut. Enter exports the list. Esc closes it."

    def draw(self, painter: QPainter) -> None:
        painter.fillRect(self.map.rect(), tinted(BACKDROP, 160))  # a crop is yellow too
        fills = dict.fromkeys(self._rows, QColor(SELECTED))
        self.preview.draw(painter, self.map, SELECTED, fills)

    def _reveal(self, plot_id: str) -> None:
        self.map.reveal(self.session.project.plots[plot_id])
