"""What the dialogs for calipers and balls share."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QDialog, QPushButton, QVBoxLayout, QWidget

from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button, label, row
from cropviewer.workflows.check_words import in_force


class CheckDialog(QDialog):
    """It stays open beside the photo, and follows the project while it is in view."""

    picked = Signal(str, str)  # a capture to show, and the key of an ear in it

    def __init__(self, session: Session, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.session = session
        self.setWindowTitle(title)
        self.in_force = label(wrap=True)
        self.apply = button("Apply the correction", lambda: self.switch(True), "check")
        self.take_back = button("Take it back", lambda: self.switch(False))
        QShortcut(QKeySequence.StandardKey.Undo, self, session.undo)
        session.changed.connect(self.refresh)

    def arrange(self, *parts: tuple[QWidget, int]) -> None:
        """Each part with its share of the spare height."""
        close = button("Close", self.reject)
        foot = row(self.in_force, self.apply, self.take_back, close, grow=self.in_force)
        layout = QVBoxLayout(self)
        for part, share in (*parts, (foot, 0)):
            layout.addWidget(part, share)
        for one in self.findChildren(QPushButton):
            one.setAutoDefault(False)  # an Enter meant for the photo must not apply or remove
        close.setFocus()

    def fill(self) -> None:
        raise NotImplementedError

    def switch(self, applied: bool) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        if self.isVisible():
            words = in_force(self.session.results.checks)
            self.in_force.setText(f"Applied: {words}" if words else "No correction is applied.")
            self.fill()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()
