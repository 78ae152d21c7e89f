"""Icons. They take the text's colour each time they are drawn, and so follow the theme."""

from functools import cache

import qtawesome
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPaintEvent, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QWidget


@cache
def icon(name: str) -> QIcon:
    return QIcon(_Glyph(name))


class Emblem(QWidget):
    """An icon on its own, in the colour of links."""

    def __init__(self, name: str, side_px: int) -> None:
        super().__init__()
        self._name = name
        self.setFixedSize(side_px, side_px)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            _colored(self._name, self.palette().link().color().name()).paint(painter, self.rect())


class _Glyph(QIconEngine):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def clone(self) -> QIconEngine:
        return _Glyph(self._name)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        groups = QPalette.ColorGroup
        group = groups.Disabled if mode == QIcon.Mode.Disabled else groups.Active
        color = QApplication.palette().color(group, QPalette.ColorRole.WindowText)
        _colored(self._name, color.name()).paint(painter, rect)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        made = QPixmap(size)
        made.fill(Qt.GlobalColor.transparent)
        with QPainter(made) as painter:
            self.paint(painter, made.rect(), mode, state)
        return made


def _colored(name: str, color: str) -> QIcon:
    found: QIcon = qtawesome.icon(f"mdi6.{name}", color=color)
    return found
