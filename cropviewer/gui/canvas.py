"""A flat view that zooms and pans. Places are float64, so UTM coordinates lose nothing."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from cropviewer.core.arrays import Floats, Picture
from cropviewer.gui.theme import BACKDROP, ON_BACKDROP, tinted

Place = tuple[float, float]
_DRAG_PX = 5


def pixmap(pixels: Picture) -> QPixmap:
    """An RGB or RGBA array as a pixmap."""
    height, width, channels = pixels.shape
    kind = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    packed = np.ascontiguousarray(pixels)
    return QPixmap.fromImage(QImage(packed.data, width, height, width * channels, kind).copy())


class Canvas(QWidget):
    """Subclasses draw in `draw`, and take the mouse through `clicked`, `dragged` and `dropped`."""

    def __init__(self, y_up: bool, footer_px: int = 0) -> None:
        super().__init__()
        self._footer_px = footer_px  # kept clear when the view is fitted
        self.message = ""  # shown when there is nothing to draw
        self.scale = 1.0  # screen pixels for each unit
        self.pointer: Place | None = None
        self.shift_held = False  # when the button went down
        self._flip = np.array([1.0, -1.0 if y_up else 1.0])
        self._center: Floats = np.zeros(2)
        self._extent: Floats | None = None
        self._fitted = True
        self._pressed: QPointF | None = None
        self._last = QPointF()
        self._panning = self._dragging = self._space = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(320, 200)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        """`alternate` is a right click or one with Shift. `anew`, with Ctrl, never selects."""

    def dragged(self, start: Place, place: Place) -> bool:
        """Returns whether the drag was used. If not, it pans."""
        return False

    def dropped(self) -> None:
        """The drag ended."""

    def view_changed(self) -> None:
        self.update()

    def abandon_drag(self) -> None:
        self._pressed, self._dragging, self._panning = None, False, False

    def set_extent(self, corners: tuple[Place, Place] | None) -> None:
        """What there is to see. The view is kept if that stays the same."""
        old, self._extent = self._extent, None if corners is None else np.array(corners, float)
        if self._extent is not None and (old is None or not np.allclose(old, self._extent, 0, 2)):
            self.fit()
        self.update()

    def fit(self) -> None:
        if self._extent is not None:
            self._center, self.scale, self._fitted = (
                self._extent.mean(axis=0),
                self._fitting(),
                True,
            )
            self.view_changed()

    def center_on(self, place: Place) -> None:
        self._center, self._fitted = np.array(place), False
        self.view_changed()

    def to_screen(self, places: Floats) -> Floats:
        return (places - self._center) * self._flip * self.scale + self._middle()

    def point(self, place: Place) -> QPointF:
        return QPointF(*self.to_screen(np.array(place)).tolist())

    def polygon(self, places: Floats) -> QPolygonF:
        return QPolygonF([QPointF(x, y) for x, y in self.to_screen(places).tolist()])

    def rectangle(self, one: Place, other: Place) -> QRectF:
        return QRectF(self.point(one), self.point(other)).normalized()

    def place(self, point: QPointF) -> Place:
        offset = (np.array([point.x(), point.y()]) - self._middle()) * self._flip / self.scale
        x, y = (offset + self._center).tolist()
        return x, y

    def tag_plate(self, at: QPointF, text: str) -> QRectF:
        plate = QRectF(self.fontMetrics().boundingRect(text)).adjusted(-3, -1, 3, 1)
        plate.moveCenter(at)
        return plate

    def draw_tag(self, painter: QPainter, at: QPointF, text: str, color: str = ON_BACKDROP) -> None:
        """Text on a dark plate, centred on a point."""
        plate = self.tag_plate(at, text)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tinted(BACKDROP, 205))
        painter.drawRoundedRect(plate, 3, 3)
        painter.setPen(QColor(color))
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)

    def draw_message(self, painter: QPainter) -> None:
        painter.setPen(QColor(ON_BACKDROP))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self.message)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(BACKDROP))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing)
            if self._extent is None:
                self.draw_message(painter)
            else:
                self.draw(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._extent is None:
            return
        anchor = np.array(self.place(event.position()))
        wanted = self.scale * 1.25 ** (event.angleDelta().y() / 120)
        scale = float(np.clip(wanted, self._fitting() / 4, self._fitting() * 1000))
        self._center = anchor + (self._center - anchor) * self.scale / scale
        self.scale, self._fitted = scale, False
        self.view_changed()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._extent is not None and self._pressed is None:
            self._pressed = self._last = event.position()
            self.shift_held = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            self._panning = self._space or event.button() == Qt.MouseButton.MiddleButton

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._pressed is not None:
            self._dragging |= (at - self._pressed).manhattanLength() > _DRAG_PX
            if self._dragging and not self._panning:
                left = bool(event.buttons() & Qt.MouseButton.LeftButton)
                self._panning = not (
                    left and self.dragged(self.place(self._pressed), self.place(at))
                )
            if self._panning:
                self._center = self._center + np.subtract(self.place(self._last), self.place(at))
                self._last, self._fitted = at, False
                self.view_changed()
        self.pointer = self.place(at)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, dragging, panning = self._pressed, self._dragging, self._panning
        self.abandon_drag()
        if pressed is None or panning or self._extent is None:
            return
        if dragging:
            self.dropped()
        else:
            held, keys = event.modifiers(), Qt.KeyboardModifier
            alternate = keys.ShiftModifier in held or event.button() == Qt.MouseButton.RightButton
            self.clicked(self.place(pressed), alternate, keys.ControlModifier in held)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._space |= event.key() == Qt.Key.Key_Space
        super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._space &= event.key() != Qt.Key.Key_Space or event.isAutoRepeat()

    def focusOutEvent(self, event: QEvent) -> None:
        self._space = False

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.update()

    def _middle(self) -> Floats:
        return np.array([self.width(), self.height() - self._footer_px]) / 2

    def _fitting(self) -> float:
        size = np.ones(2) if self._extent is None else np.ptp(self._extent, axis=0)
        return float(np.min(2 * self._middle() / np.maximum(size, 1e-3)))
