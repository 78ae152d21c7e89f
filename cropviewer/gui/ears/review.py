"""The tables of accepted ears, and the walk through them from the most doubtful."""

from PySide6.QtCore import QObject

from cropviewer.core.checks import SIZES
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.ears.marker import Marker
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable, with_truth
from cropviewer.gui.widgets import tabs
from cropviewer.workflows.ear_summary import summarise_ears
from cropviewer.workflows.rows import Row

_CORRECTED = Column("corrected", "Corrected", meaning="Whether calipers or a ball corrected it.")
_HUSK = Column("husk", "Husk", 64)
_COLUMNS = (
    Column("capture", "Capture", 130),
    Column("ear", "Ear", number="d"),
    Column("plot_id", "Plot", 52),
    _HUSK,
    Column("length_mm", "Length (mm)", number=".1f"),
    Column("length_interval", "90%", 68, "s", "The length's 90% interval."),
    Column("true_length_mm", "True", 52, ".1f"),
    Column("width_mm", "Width (mm)", number=".1f"),
    Column("width_interval", "90%", 56, "s", "The width's 90% interval."),
    Column("true_width_mm", "True", 52, ".1f"),
    Column("volume_cm3", "Volume (cm³)", number=".0f"),
    Column("orientation_deg", "Orientation (°)", number="z.0f"),
    Column("pitch_deg", "Pitch (°)", number="z.0f"),
    Column("hidden_fraction", "Hidden", number=".0%"),
    Column("doubt", "Doubt", 66, ".2f"),
    _CORRECTED,
    Column("flags", "Notes"),
)
_SUMMARY = (
    Column("plot_id", "Plot", 80),
    _HUSK,
    Column("n", "Ears", number="d"),
    Column("views", "Views", number="d"),
    Column("flagged_views", "Flagged", number="d"),
    Column("length_mean_mm", "Length (mm)", number=".1f"),
    Column("length_sd_mm", "SD", 56, ".1f"),
    Column("width_mean_mm", "Width (mm)", number=".1f"),
    Column("width_sd_mm", "SD", 56, ".1f"),
    Column("volume_mean_cm3", "Volume (cm³)", number=".0f"),
    Column("volume_sd_cm3", "SD", 56, ".0f"),
    Column("correction", "Correction"),
)


class Review(QObject):
    def __init__(self, session: Session, marker: Marker, actions: Actions) -> None:
        super().__init__(session)
        self._session, self._marker = session, marker
        self._visited: set[str] = set()
        self.table = RowsTable("Accepted ears appear here. Click an ear, then press Enter.")
        self.by_plot = RowsTable("Tie captures to plots (T) to see each plot's means.")
        self.tabs = tabs({"Ears": self.table, "By plot": self.by_plot})
        text = "Next most doubtful ear"
        actions.add("Ears", Command("doubtful", text, self._next, ("U",), "help", "Doubtful"))
        self.table.chosen.connect(self._show)
        self.tabs.currentChanged.connect(self._fill)
        session.changed.connect(self._fill)
        session.leaving.connect(lambda: self._visited.clear())
        marker.changed.connect(lambda: self.table.select(marker.selected))

    def _fill(self) -> None:
        results, ears = self._session.results, self._session.project.ears
        columns = with_truth(_COLUMNS, results.truth_columns(of_ears=True))
        if not results.checks.corrects:
            columns.remove(_CORRECTED)
        husks = results.settings.shape == "maize" or any(ear.husk for ear in ears.values())
        columns, summary = ([c for c in cs if husks or c != _HUSK] for cs in (columns, _SUMMARY))
        self.table.fill(
            columns, list(ears), lambda key: _shown(results.ear_row(ears[key])), self._values
        )
        self.table.select(self._marker.selected)
        if self.tabs.currentWidget() is self.by_plot:
            rows = results.from_ear_rows("ears by plot", lambda ears: summarise_ears(ears.values()))
            self.by_plot.fill(summary, range(len(rows)), rows.__getitem__)

    def _values(self, name: str) -> Row:
        return self._session.results.from_ear_rows(
            ("ears by", name),
            lambda ears: {key: _shown(row).get(name) for key, row in ears.items()},
        )

    def _show(self, key: str) -> None:
        self._marker.show(self._session.project.ears[key].capture, key)

    def _next(self) -> None:
        """Goes by what has been seen and not by row, since mending an ear moves its row."""
        self.tabs.setCurrentWidget(self.table)
        self.table.sort_downward("doubt")
        keys = self.table.keys
        if key := next((key for key in keys if key not in self._visited), None):
            self._visited.add(key)
            self._show(key)
            self._session.news.emit(f"Ear {keys.index(key) + 1} of {len(keys)}, by doubt.")
        else:
            self._visited.clear()
            self._session.news.emit("No ear is left. U starts again from the most doubtful.")


def _shown(row: Row) -> Row:
    for size in SIZES:
        if f"{size}_mm" in row:
            row[f"{size}_interval"] = f"{row[f'{size}_low_mm']:.0f}–{row[f'{size}_high_mm']:.0f}"
    return row | {"corrected": "yes" if row.get("correction") else "no"}
