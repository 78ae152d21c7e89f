"""Runs a comparison of methods on simulation, and shows its tables."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTextBrowser

from cropviewer.gui import dialogs
from cropviewer.gui.models.advanced import seed_box
from cropviewer.gui.models.form import Form
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button
from cropviewer.workflows.rows import Row

Tables = dict[str, list[Row]]
_TITLES = {"n": "n", "rmse": "RMSE", "r2": "R²", "r2_within_dates": "R² within dates"}


class StudyForm(Form):
    compared = Signal()

    headings: ClassVar[Mapping[str, str]]  # of its tables, by their names
    titles: ClassVar[Mapping[str, str]]  # of columns

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.seed = seed_box()
        self.start = button("Compare…", self._start)
        self.report = QTextBrowser()
        self.report.setPlaceholderText("Under “Compare methods”, press Compare.")

    def _work(self, out: Path) -> Callable[..., Tables]:
        raise NotImplementedError

    def _caveat(self) -> str:
        """Of the study as the form stands."""
        return ""

    def _cell(self, name: str, value: object) -> str:
        return format(value, "z.2f") if isinstance(value, float) else str(value)

    def _start(self) -> None:
        session = self._session
        if session.background.is_running(self):
            session.news.emit("The methods are already being compared.")
            return
        out = dialogs.choose_folder(self, "A folder for the tables", session.project.folder)
        if out and dialogs.may_replace(self, out, [f"{name}.csv" for name in self.headings]):
            with session.guarded():
                work, show = self._work(out), partial(self._show, out, self._caveat())
                session.background.run(None, work, show, slot=self, label="Comparing")

    def _show(self, out: Path, caveat: str, tables: Tables) -> None:
        sections = (
            f"<h3>{heading}</h3>{self._table(tables[name])}"
            for name, heading in self.headings.items()
            if tables.get(name)
        )
        self.report.setHtml(f"<p>All of this is simulated. {caveat}</p>{''.join(sections)}")
        self._session.news.emit(f"The tables are in {out}")
        self.compared.emit()

    def _table(self, rows: list[Row]) -> str:
        names, titles = (
            dict.fromkeys(name for row in rows for name in row),
            {**_TITLES, **self.titles},
        )
        sides = {n: "left" if isinstance(rows[0].get(n), str) else "right" for n in names}

        def cell(name: str, row: Row) -> str:
            text = "" if row.get(name) is None else self._cell(name, row[name])
            return f"<td align={sides[name]}>{escape(text)}</td>"

        head = "".join(f"<th align={sides[n]}>{titles.get(n, n.capitalize())}</th>" for n in names)
        body = "".join(f"<tr>{''.join(cell(name, row) for name in names)}</tr>" for row in rows)
        return f"<table cellpadding=2 width=100%><tr>{head}</tr>{body}</table>"
