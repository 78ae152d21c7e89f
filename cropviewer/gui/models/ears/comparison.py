"""Runs the comparison of networks, and shows its means."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QVBoxLayout, QWidget

from cropviewer.ears.recipes import Budget
from cropviewer.gui import dialogs
from cropviewer.gui.models.form import training_cache
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import Choice, button, row
from cropviewer.workflows.comparison import compare_ears, overview
from cropviewer.workflows.rows import Row

_COLUMNS = (
    Column("method", "Method", 120),
    Column("length_pct", "Length (%)", number=".1f", meaning="The mean error."),
    Column("width_pct", "Width (%)", number=".1f", meaning="The mean error."),
    Column("cd_p_mm2", "CD p", 56, ".0f", "From the completion to the truth, in mm²."),
    Column("cd_t_mm2", "CD t", 56, ".0f", "From the truth to the completion, in mm²."),
    Column("time_ms", "Time (ms)", number=".0f", meaning="For one ear."),
)
_EFFORTS = {"briefly": "Briefly (minutes)", "full": "Fully (an hour without a GPU)"}
BUDGETS = {"briefly": Budget(ears=2000, steps=100, test_ears=200), "full": Budget()}


class ComparisonForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.effort = Choice(lambda: None, 26)
        self.effort.offer(_EFFORTS)
        self.start = button("Compare…", self._start)
        self.table = RowsTable("Trains SCPAN and its rivals alike, on simulated maize.", stretch=0)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 8, 4, 4)
        layout.addWidget(self.table, 1)
        layout.addWidget(row(self.effort, None, self.start))

    def _start(self) -> None:
        session = self._session
        if session.background.is_running("comparison"):
            session.news.emit("The networks are already being compared.")
            return
        start, kinds = session.project.folder / "comparison", {"Table": ".csv"}
        if out := dialogs.choose_new_file(self, "Save the comparison", start, kinds):
            budget, work = BUDGETS[self.effort.chosen], training_cache(session.project)
            compare = partial(compare_ears, out, budget=budget, work=work)
            show = partial(self._show, out)
            session.background.run(None, compare, show, slot="comparison", label="Comparing")

    def _show(self, out: Path, rows: list[Row]) -> None:
        means = overview(rows)
        self.table.fill(_COLUMNS, range(len(means)), means.__getitem__)
        self._session.news.emit(f"Every figure, with its interval, is in {out}")
