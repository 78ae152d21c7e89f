"""The frame that Ears and Field share: a list, a flat view and a 3D view, over a table."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from cropviewer.gui.widgets import split


class Workspace(QWidget):
    hinted = Signal()

    def hint(self) -> str:
        """What a click does now."""
        return ""

    def undo_unsaved(self) -> bool:
        """Undoes work in hand that is not yet an edit. False if there is none."""
        return False

    def escape(self) -> None:
        """Esc was pressed in a box that is typed in."""

    def arrange(self, left: QWidget, middle: QWidget, right: QWidget, below: QWidget) -> None:
        above = split(Qt.Orientation.Horizontal, (left, 245), (middle, 700), (right, 335))
        self.fill_with(split(Qt.Orientation.Vertical, (above, 500), (below, 190)))

    def fill_with(self, content: QWidget) -> None:
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 4, 6, 0)
        layout.addWidget(content)
