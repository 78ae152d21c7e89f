"""A tab that is filled only while it is seen, and not more often than the eye needs."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session

_PAUSE_MS = 100


class Pane(QWidget):
    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__()
        self.session, self.surveyor = session, surveyor
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._soon.timeout.connect(self.fill)
        surveyor.changed.connect(self.follow)

    def fill(self) -> None:
        raise NotImplementedError

    def arrange(self, *widgets: QWidget, grow: QWidget) -> None:
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(4)
        for widget in widgets:
            layout.addWidget(widget, int(widget is grow))

    def follow(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    def showEvent(self, event: QShowEvent) -> None:
        self.fill()
