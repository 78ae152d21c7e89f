"""Which tool has the map. A tool's form stands in the place of the plot's panel."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from cropviewer.gui.field.tools.editing import Editing
from cropviewer.gui.field.tools.field_map import FieldMapTool
from cropviewer.gui.field.tools.tool import Desk, FormTool, Tool
from cropviewer.plots.layouts import Adjustment
from cropviewer.project import field_edits


class Toolbox(QStackedWidget):
    switched = Signal()

    def __init__(self, desk: Desk, panel: QWidget) -> None:
        super().__init__()
        self.desk = desk
        self.editing = desk.map.tool = Editing(desk)
        self.active: FormTool | None = None
        self.addWidget(panel)
        desk.session.leaving.connect(self.finish)

    @property
    def tool(self) -> Tool:
        return self.active or self.editing

    def starter(self, make: Callable[[Desk], FormTool]) -> Callable[[], None]:
        return partial(self.start, make)

    def start(self, make: Callable[[Desk], FormTool]) -> None:
        self.finish()
        self.editing.take_back()
        self.active = tool = make(self.desk)
        tool.finished.connect(self.finish)
        self.setCurrentIndex(self.addWidget(tool.form))
        tool.refresh()
        self._hand_over()

    def name_plots(self, path: Path, lines: list[list[str]]) -> None:
        if len(self.desk.surveyor.selection) == 1:  # one plot is never what a map is meant for
            self.desk.surveyor.select([])
        self.start(lambda desk: FieldMapTool(desk, self.editing, path, lines))

    def finish(self) -> None:
        if tool := self.active:
            self.active = None
            tool.close()
            self.removeWidget(tool.form)
            tool.form.deleteLater()
            tool.setParent(tool.form)  # so that it lives until its own signal has returned
            self._hand_over()

    def apply(self) -> None:
        if self.active:
            self.active.apply()

    def escape(self) -> None:
        if self.active:
            self.finish()
        elif not self.editing.take_back():
            self.desk.surveyor.select([])
        self.switched.emit()

    def delete(self) -> None:
        desk = self.desk
        if self.active:
            self.active.take_back()
        elif not self.editing.take_back() and desk.surveyor.selection:
            desk.session.do(field_edits.delete_plots(desk.session.project, desk.surveyor.selection))
        self.switched.emit()

    def nudge(self, change: Adjustment) -> None:
        if not self.active:
            self.editing.adjust(change, "turn" if change.turn_deg else "move")

    def _hand_over(self) -> None:
        view = self.desk.map
        view.tool = self.tool
        view.setFocus()
        view.update()
        self.switched.emit()
