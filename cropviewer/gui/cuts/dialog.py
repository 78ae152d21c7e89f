"""Has the user confirm how a table of cuts is read, and shows what comes of each choice."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from cropviewer.core.cuts import Cuts
from cropviewer.core.errors import InputError
from cropviewer.core.readings import ReadingRow
from cropviewer.gui.cuts.form import CutsForm
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import column, label, row, size_window, text_panel
from cropviewer.project.biomass_edits import check_weights
from cropviewer.workflows.cuts_preview import CutsPreview, preview_cuts
from cropviewer.workflows.rows import Row

_READ = (
    Column("line", "Line", 50, "d"),
    Column("plot", "Plot", 80),
    Column("day", "Date", 100),
    Column("g_m2", "g/m²", 75, ",.1f"),
    Column("t_ha", "t/ha", 60, ",.2f"),
)
_LEFT_OUT = Column("line", "Line", 50, "d"), Column("reason", "Left out, and why")
_DRY_OR_FRESH = "Say whether the cuts were weighed dry or fresh."
_SLOT = "table"
_WIDTH = 420  # of the form, and of the cuts under it


class CutsDialog(QDialog):
    AS_A_BOOK = 2  # a result, beside accepted and rejected

    def __init__(self, session: Session, path: Path, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self.path = session, path
        self.cuts: Cuts | None = None  # once all is settled
        self.setWindowTitle(f"Import the biomass cuts of {path.name}")
        size_window(self, 1000, 620)
        self.form = CutsForm(self._read)
        self.question, self.summary = label(bold=True, wrap=True), text_panel(7)
        self.read = RowsTable("The cuts appear here as they will be kept.")
        self.left_out = RowsTable("Every row that is left out appears here, with its reason.")
        standard, role = QDialogButtonBox.StandardButton, QDialogButtonBox.ButtonRole
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        self.confirm = buttons.button(standard.Ok)
        self.confirm.setText("Import")
        self.as_a_book = buttons.addButton("Join it as a field book instead", role.ResetRole)
        self.as_a_book.setAutoDefault(False)
        self.as_a_book.clicked.connect(lambda: self.done(self.AS_A_BOOK))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.finished.connect(lambda: session.background.drop(_SLOT))
        self._arrange(buttons)
        self._show(CutsPreview(summary=(f"Reading {path.name}…",)))
        self._read()

    def _arrange(self, buttons: QWidget) -> None:
        for widget in (self.form, self.read):
            widget.setFixedWidth(_WIDTH)
        self.question.setAlignment(Qt.AlignmentFlag.AlignTop)
        words = column(self.question, self.summary, None)
        words.setContentsMargins(8, 2, 0, 0)
        layout = QVBoxLayout(self)
        layout.addWidget(row(self.form, words, grow=words))
        layout.addWidget(row(self.read, self.left_out, grow=self.left_out), 1)
        layout.addWidget(buttons)

    def _read(self) -> None:
        field, background = self._session.results.field, self._session.background
        self.cuts = None
        self.confirm.setEnabled(False)
        try:
            choices = self.form.choices()
        except InputError as error:
            background.drop(_SLOT)
            self._show(CutsPreview(problem=str(error)))
            return
        surveys = {survey.name: survey.date for survey in field.crops}
        work = partial(preview_cuts, self.path, choices, field.plot_ids, surveys)
        background.run(
            "batch", work, self._received,
            lambda failure: self._show(CutsPreview(problem=failure.message)), slot=_SLOT,
        )  # fmt: skip

    def _received(self, preview: CutsPreview) -> None:
        if "value_column" in preview.settled and "weight" not in preview.settled:
            preview.questions.setdefault("weight", _DRY_OR_FRESH)
        elif preview.cuts:
            try:
                check_weights(preview.cuts, self._session.project.cuts.values())
            except InputError as error:
                preview.problem = str(error)
        if preview.offered:  # or else a half-typed number would empty the lists
            self.form.present(preview)
        self._show(preview)

    def _show(self, preview: CutsPreview) -> None:
        doubts = [*filter(None, [preview.problem]), *preview.questions.values()]
        self.cuts = None if doubts else preview.cuts
        self.confirm.setEnabled(bool(self.cuts))
        self.question.setText(self._shortened([*doubts, *preview.warnings]))
        self.question.setVisible(bool(self.question.text()))
        self.summary.setPlainText(self._shortened(preview.summary))
        readings = preview.cuts.readings if preview.cuts else None
        self.read.fill(_READ, readings.rows if readings else (), _cells)
        self.left_out.fill(_LEFT_OUT, preview.left_out, asdict)

    def _shortened(self, sentences: Iterable[str]) -> str:
        """The file's name is in the title, and may be long."""
        lines = (sentence.replace(self.path.name, "this file", 1) for sentence in sentences)
        return "\n".join(line[:1].upper() + line[1:] for line in lines)


def _cells(cut: ReadingRow) -> Row:
    day = cut.date.isoformat() if cut.date else None
    return {
        "line": cut.line,
        "plot": cut.plot_id,
        "day": day,
        "g_m2": cut.value,
        "t_ha": cut.value / 100,
    }
