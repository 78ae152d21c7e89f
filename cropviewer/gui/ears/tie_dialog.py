"""Ties captures to plots in bulk, showing what each would get before anything changes."""

from pathlib import Path

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLineEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from cropviewer.core.ears import Tie
from cropviewer.core.errors import InputError, explain
from cropviewer.ears import assign
from cropviewer.formats.prompts import read_ties
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.gui import dialogs
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import button, label
from cropviewer.project import edits
from cropviewer.workflows.rows import Row

_COLUMNS = (
    Column("capture", "Capture"),
    Column("plot_id", "Plot", 100),
    Column("plant_id", "Plant", 80),
    Column("state", "", 110),
)


class TieDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._file: Path | None = None
        self._ties: dict[str, Tie] = {}
        self.setWindowTitle("Tie captures to plots")
        self.resize(640, 520)
        self.by_folder = QRadioButton("By subfolder")
        self.by_pattern = QRadioButton("By a pattern in the name")
        self.by_table = QRadioButton("By a table")
        self.pattern = QLineEdit("{plot}_{plant}")
        self.choose = button("Choose a table of capture, plot_id, plant_id…", self._choose)
        self.choose.setAutoDefault(False)
        self.preview, self.summary = RowsTable("No captures.", stretch=0), label(wrap=True)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        self.confirm = buttons.button(standard.Ok)

        ways = QGridLayout()
        ways.addWidget(self.by_folder, 0, 0)
        ways.addWidget(label("The first folder is the plot; one inside it is the plant."), 0, 1)
        ways.addWidget(self.by_pattern, 1, 0)
        ways.addWidget(self.pattern, 1, 1)
        ways.addWidget(label("{plot} and {plant} stand for the IDs, and * for anything."), 2, 1)
        ways.addWidget(self.by_table, 3, 0)
        ways.addWidget(self.choose, 3, 1)
        layout = QVBoxLayout(self)
        layout.addLayout(ways)
        for widget in (self.preview, self.summary, buttons):
            layout.addWidget(widget)

        nested = any(capture.subfolder for capture in session.project.captures.values())
        (self.by_folder if nested else self.by_pattern).setChecked(True)
        (self.by_folder if nested else self.pattern).setFocus()
        for way in (self.by_folder, self.by_pattern, self.by_table):
            way.clicked.connect(self._update)
        self.pattern.textEdited.connect(self.by_pattern.click)
        buttons.accepted.connect(self._apply)
        buttons.rejected.connect(self.reject)
        self._update()

    def _choose(self) -> None:
        self._file = dialogs.choose_file(self, "Choose a table", TABLE_SUFFIXES) or self._file
        if self._file:
            self.choose.setText(self._file.name)
            self.by_table.click()

    def _find(self) -> dict[str, Tie]:
        captures = self._session.project.captures
        if self.by_folder.isChecked():
            return assign.by_subfolder({name: c.subfolder for name, c in captures.items()})
        if self.by_pattern.isChecked():
            return assign.by_pattern(captures, self.pattern.text().strip())
        if self._file is None:
            raise InputError("Choose the table.")
        return assign.by_table(captures, read_ties(self._file))

    def _update(self) -> None:
        project = self._session.project
        try:
            self._ties, problem = self._find(), ""
        except (InputError, OSError) as error:
            self._ties, problem = {}, explain(error)
        left = [name for name in project.captures if name not in self._ties]
        tied = [name for name in project.captures if name in self._ties]
        self.preview.fill(_COLUMNS, left + tied, self._row)
        outcome = f"{len(tied)} of {len(project.captures)} captures fit."
        self.summary.setText(
            problem or outcome + (f" The {len(left)} left over come first." * bool(left))
        )
        self.confirm.setEnabled(bool(self._ties))

    def _row(self, name: str) -> Row:
        old, new = self._session.project.ties.get(name), self._ties.get(name)
        if new is None:
            return {"capture": name, **(vars(old) if old else {}), "state": "left over"}
        changed = old is not None and old.plot_id != new.plot_id
        return {
            "capture": name,
            **vars(new),
            "state": f"was {old.plot_id}" if old and changed else "",
        }

    def _apply(self) -> None:
        project = self._session.project
        read = [edits.note_import(project, self._file)] if self._file else []
        if self._session.do(edits.tie_captures(project, self._ties), read):
            self.accept()
