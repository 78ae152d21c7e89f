"""The parts of the ZED dialog: the picture, its timeline, and the box that a scanner types into."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QLineEdit, QSlider

from cropviewer.gui.canvas import Canvas, pixmap
from cropviewer.gui.theme import BACKDROP, SELECTED
from cropviewer.workflows.viewfinder import Preview

_PLUMB_PX = 70
_SIDEWAYS = Qt.Key.Key_Left, Qt.Key.Key_Right


class ZedView(Canvas):
    def __init__(self) -> None:
        super().__init__(y_up=False)
        self.preview: Preview | None = None
        self._photo = QPixmap()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.unsetCursor()

    def present(self, preview: Preview) -> None:
        self.preview, self._photo = preview, pixmap(preview.pixels)
        self.set_extent(((0, 0), (self._photo.width(), self._photo.height())))

    def say(self, message: str) -> None:
        """In place of the picture, for a frozen one would pass for live."""
        self.preview, self.message = None, message
        self.set_extent(None)

    def draw(self, painter: QPainter) -> None:
        if not (preview := self.preview):
            return
        frame = self.rectangle((0, 0), (self._photo.width(), self._photo.height()))
        painter.drawPixmap(frame, self._photo, QRectF(self._photo.rect()))
        middle = frame.center()
        down = QPointF(*(np.array(preview.gravity or (0, 0))[:2] * _PLUMB_PX).tolist())
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for color, width in ((BACKDROP, 4), (SELECTED, 2)):
            painter.setPen(QPen(QColor(color), width))
            painter.drawEllipse(middle, 5, 5)
            painter.drawLine(QLineF(middle, middle + down))
        away = f"{preview.distance_m:.2f} m away" if preview.distance_m else "No depth"
        gravity = "The line points down." if preview.gravity else "Gravity is not known."
        words = f"{away} at the circle. {gravity} Dark parts have no depth."
        self.draw_tag(painter, QPointF(self.width() / 2, self.height() - 16), words)


class Timeline(QSlider):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(0)
        self.setPageStep(0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click goes there, as in a video player. Qt would only take a step towards it."""
        if abs(self.value() / max(self.maximum(), 1) * self.width() - event.position().x()) > 10:
            self.setValue(round(event.position().x() / self.width() * self.maximum()))
        super().mousePressEvent(event)


class IdBox(QLineEdit):
    """It empties as each ID is entered, so that the next scan cannot be joined to the last."""

    entered = Signal(str)

    def __init__(self, invitation: str) -> None:
        super().__init__(placeholderText=invitation)

    def finish(self) -> None:
        if typed := self.text().strip():  # a scanner's second line end must not clear the plot
            self.entered.emit(typed)
        self.clear()

    def focusNextPrevChild(self, next: bool) -> bool:
        """Some scanners end with Tab."""
        self.finish()
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.finish()
        elif event.key() == Qt.Key.Key_Escape and self.text():
            self.clear()
        elif event.key() in _SIDEWAYS and not self.text():
            event.ignore()
        else:
            super().keyPressEvent(event)
