"""Runs the comparison of LAI's methods on simulation, and shows its tables."""

from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTextBrowser

from cropviewer.gui import dialogs
from cropviewer.gui.models.advanced import number_box
from cropviewer.gui.models.form import Form, training_cache
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice, button
from cropviewer.lai.recipes import BRIEF, Study
from cropviewer.lai.transfer.strategies import STRATEGIES
from cropviewer.workflows.lai_comparison import compare_lai
from cropviewer.workflows.rows import Row

SLOT = "lai comparison"
STUDIES = {"briefly": BRIEF, "full": Study()}
_EFFORTS = {"briefly": "Briefly (minutes)", "full": "Fully (an hour or two without a GPU)"}
_ABOUT = (
    "On simulated maize, it compares the shipped networks with PointNet, a random forest, "
    "Beer-Lambert and a height line; the ways of learning from readings; and scanners, scan angles "
    "and stem widths. It saves three tables in a folder."
)
_BRIEFLY = "Briefly, PointNet and the forest learn far less than the shipped networks did."
_HEADINGS = {
    "methods": "Methods",
    "strategies": "Learning from the readings of a different simulated field",
    "conditions": "Scanner, scan angle and stem width",
}
_TITLES = {
    "n": "n",
    "rmse": "RMSE",
    "r2": "R²",
    "r2_within_dates": "R² within dates",
    "interval_covers_pct": "In interval (%)",
}


class ComparisonForm(Form):
    compared = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.effort, self.seed = Choice(self._describe), number_box(9999, 1, usual=False)
        self.effort.offer(_EFFORTS)
        self.start = button("Compare…", self._start)
        self.report = QTextBrowser()
        self.report.setPlaceholderText("Under “Compare methods”, press Compare.")
        self._arrange({"How long": self.effort}, {"Seed": self.seed}, None, self.start)
        self._describe()

    def _describe(self) -> None:
        self._say(_ABOUT, _BRIEFLY if self.effort.chosen == "briefly" else "")

    def _start(self) -> None:
        session, project = self._session, self._session.project
        if session.background.is_running(SLOT):
            session.news.emit("The methods are already being compared.")
        elif out := dialogs.choose_folder(self, "A folder for the tables", project.folder):
            study = replace(STUDIES[self.effort.chosen], seed=int(self.seed.value()))
            work = partial(compare_lai, out, study=study, work=training_cache(project))
            show = partial(self._show, out, self.effort.chosen == "briefly")
            session.background.run(None, work, show, slot=SLOT, label="Comparing")

    def _show(self, out: Path, brief: bool, tables: dict[str, list[Row]]) -> None:
        sections = (
            f"<h3>{heading}</h3>{_table(tables[name])}"
            for name, heading in _HEADINGS.items()
            if tables.get(name)
        )
        self.report.setHtml(
            f"<p>All of this is simulated. {_BRIEFLY * brief}</p>{''.join(sections)}"
        )
        self._session.news.emit(f"The tables are in {out}")
        self.compared.emit()


def _table(rows: list[Row]) -> str:
    names = dict.fromkeys(name for row in rows for name in row)
    sides = {n: "left" if isinstance(rows[0].get(n), str) else "right" for n in names}
    titles = "".join(f"<th align={sides[n]}>{_TITLES.get(n, n.capitalize())}</th>" for n in names)
    lines = ("".join(f"<td align={sides[n]}>{_cell(n, r)}</td>" for n in names) for r in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table cellpadding=2 width=100%><tr>{titles}</tr>{body}</table>"


def _cell(name: str, row: Row) -> str:
    value = row.get(name)
    if name == "strategy":
        return STRATEGIES[str(value)].title
    if isinstance(value, float):
        return format(value, ".0f" if name.endswith("_pct") else "z.2f")
    return "" if value is None else escape(str(value))
