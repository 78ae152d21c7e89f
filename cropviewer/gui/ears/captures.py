"""The list of captures, and the plot and plant of the one that is shown."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QVBoxLayout, QWidget

from cropviewer.core.ears import Tie
from cropviewer.gui.actions import Actions
from cropviewer.gui.ears.marker import Marker
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import label, row, tool_button
from cropviewer.project import edits
from cropviewer.workflows.rows import Row

_COLUMNS = Column("capture", "Capture"), Column("plot_id", "Plot", 48), Column("state", "Ears", 48)


class CapturesPanel(QWidget):
    def __init__(self, session: Session, marker: Marker, actions: Actions, then: QWidget) -> None:
        """`then` gets the keys back after something is typed here."""
        super().__init__()
        self._session, self._marker = session, marker
        self._typed_for = ""
        self.count = label(bold=True)
        self.table = RowsTable("No captures yet.", stretch=0)
        self.table.setTextElideMode(Qt.TextElideMode.ElideLeft)  # names differ at their ends
        self.table.chosen.connect(marker.show)
        self.plot, self.plant = QLineEdit(), QLineEdit()
        self.keep = QCheckBox("This plot until I change it")
        self.keep.setToolTip("A capture with no plot gets this one when you accept an ear in it.")
        self.keep.toggled.connect(lambda: self._carry(self.plot.text().strip()))
        form = QFormLayout()
        for name, box in (("Plot", self.plot), ("Plant", self.plant)):
            form.addRow(name, box)
            box.editingFinished.connect(self._typed)
            box.returnPressed.connect(then.setFocus)
        self.keep.clicked.connect(lambda: then.setFocus())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        paging = (tool_button(actions[name], text=False) for name in ("previous", "next"))
        layout.addWidget(row(self.count, None, *paging))
        layout.addWidget(self.table, 1)
        layout.addLayout(form)
        layout.addWidget(self.keep)
        layout.addWidget(tool_button(actions["tie"]))
        session.changed.connect(self._fill)
        session.leaving.connect(lambda: self.keep.setChecked(False))
        marker.photo_changed.connect(self._fill)

    def _fill(self) -> None:
        project, capture = self._session.project, self._marker.capture
        names = list(project.captures)
        self.table.fill(_COLUMNS, names, self._row)
        self.table.select(capture)
        place = names.index(capture) + 1 if capture in project.captures else 0
        self.count.setText(f"{place} / {len(names)}, {len(self._session.results.reviewed)} done")
        if capture != self._typed_for:
            self._typed()
        self._typed_for, tie = capture, project.ties.get(capture, Tie(""))
        for box, text in ((self.plot, tie.plot_id), (self.plant, tie.plant_id)):
            box.setEnabled(bool(capture))
            if not box.isModified():
                box.setText(text)

    def _row(self, name: str) -> Row:
        project, count = self._session.project, self._session.results.reviewed.get(name)
        record, tie = project.captures[name], project.ties.get(name)
        state = "" if count is None else f"✓ {count}"
        if not count and any(ball.marked.capture == name for ball in project.balls.values()):
            state = "ball"
        if name in project.drafts:
            state = "draft"
        elif not (record.color and record.depth and record.camera):
            state = "⚠"
        return {"capture": name, "plot_id": tie.plot_id if tie else None, "state": state}

    def _typed(self) -> None:
        if not (self.plot.isModified() or self.plant.isModified()):
            return
        tie = Tie(self.plot.text().strip(), self.plant.text().strip())
        if tie.plant_id and not tie.plot_id and self._marker.carried:
            tie = Tie(self._marker.carried.plot_id, tie.plant_id)
        self.plot.setModified(False)
        self.plant.setModified(False)
        if self._typed_for in self._session.project.captures:
            self._session.do(edits.tie_captures(self._session.project, {self._typed_for: tie}))
        self._carry(tie.plot_id)

    def _carry(self, typed: str) -> None:
        plot = typed if self.keep.isChecked() else ""
        self._marker.carried = Tie(plot) if plot else None
        self.plot.setPlaceholderText(plot)
