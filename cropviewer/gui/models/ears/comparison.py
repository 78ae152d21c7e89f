"""Runs the comparison of networks, and shows its means."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from cropviewer.ears.recipes import METHODS, Budget
from cropviewer.gui import dialogs
from cropviewer.gui.models.advanced import Ticks, number_box, seed_box, with_given
from cropviewer.gui.models.form import Form, training_cache
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import Choice, button
from cropviewer.workflows.comparison import compare_ears, overview
from cropviewer.workflows.models import MOST_STEPS, MOST_VIEWS
from cropviewer.workflows.rows import Row

_COLUMNS = (
    Column("method", "Method", 160),
    Column("length_pct", "Length (%)", number=".1f", meaning="The mean error."),
    Column("width_pct", "Width (%)", number=".1f", meaning="The mean error."),
    Column("cd_p_mm2", "CD p", 56, ".0f", "From the completion to the truth, in mm²."),
    Column("cd_t_mm2", "CD t", 56, ".0f", "From the truth to the completion, in mm²."),
    Column("time_ms", "Time (ms)", number=".0f", meaning="For one ear."),
)
_EFFORTS = {"briefly": "Briefly (minutes)", "full": "Fully (an hour without a GPU)"}
_BUDGETS = {"briefly": Budget(ears=2000, steps=100, test_ears=200), "full": Budget()}
_ABOUT = "Trains SCPAN and its rivals alike, on simulated maize, and saves a table of their errors."


class ComparisonForm(Form):
    compared = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.effort = Choice(lambda: None, 26)
        self.effort.offer(_EFFORTS)
        self.only, self.seed = Ticks(METHODS, across=2), seed_box()
        self.ears, self.test_ears = number_box(MOST_VIEWS, 1000), number_box(MOST_VIEWS, 100)
        self.steps = number_box(MOST_STEPS, 50)
        self.start = button("Compare…", self._start)
        self.table = RowsTable("Under “Compare networks”, press Compare.", stretch=0)
        self._arrange(
            {"How long": self.effort},
            {
                "Only these": self.only,
                "Ears to learn from": self.ears,
                "Ears to test on": self.test_ears,
                "Steps": self.steps,
                "Seed": self.seed,
            },
            None, self.start,
        )  # fmt: skip
        self._say(_ABOUT)

    def _start(self) -> None:
        session = self._session
        if session.background.is_running("comparison"):
            session.news.emit("The networks are already being compared.")
            return
        start, kinds = session.project.folder / "comparison", {"Table": ".csv"}
        if out := dialogs.choose_new_file(self, "Save the comparison", start, kinds):
            budget = with_given(
                _BUDGETS[self.effort.chosen],
                ears=self.ears, test_ears=self.test_ears, steps=self.steps, seed=self.seed,
            )  # fmt: skip
            work = training_cache(session.project)
            compare = partial(compare_ears, out, methods=self.only.chosen, budget=budget, work=work)
            show = partial(self._show, out)
            session.background.run(None, compare, show, slot="comparison", label="Comparing")

    def _show(self, out: Path, rows: list[Row]) -> None:
        means = [row | {"method": METHODS[str(row["method"])]} for row in overview(rows)]
        self.table.fill(_COLUMNS, range(len(means)), means.__getitem__)
        self._session.news.emit(f"Every figure, with its interval, is in {out}")
        self.compared.emit()
