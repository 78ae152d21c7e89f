"""A tab that is filled only while it is seen, and not more often than the eye needs."""

from collections.abc import Container

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.stepwise import Stepwise
from cropviewer.plots.season import Season

_PAUSE_MS = 100


class Pane(QWidget):
    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__()
        self.session, self.surveyor = session, surveyor
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._soon.timeout.connect(self.fill)
        self._steps = Stepwise(session, self.follow, self)
        self.cover = QLabel("Reading the season…", self, alignment=Qt.AlignmentFlag.AlignCenter)
        self.cover.setAutoFillBackground(True)
        self.cover.hide()
        surveyor.changed.connect(self.follow)

    def fill(self) -> None:
        raise NotImplementedError

    def seasons(self, *traits: str, within: Container[str] | None = None) -> list[Season] | None:
        """None while they are being read. The pane is covered meanwhile, and then filled again."""
        found = self._steps.read(lambda: [self.session.results.season(t, within) for t in traits])
        self.cover.setVisible(found is None)
        self.cover.raise_()
        return found

    def arrange(self, *widgets: QWidget, grow: QWidget) -> None:
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(4)
        for widget in widgets:
            layout.addWidget(widget, int(widget is grow))

    def follow(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.cover.resize(event.size())

    def showEvent(self, event: QShowEvent) -> None:
        self.fill()
