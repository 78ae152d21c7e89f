"""A photo with the plot's box drawn in: large, or as a thumbnail."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from cropviewer.core.arrays import Floats
from cropviewer.gui.canvas import Canvas, pixmap
from cropviewer.gui.theme import BACKDROP, SELECTED, tinted
from cropviewer.workflows.field_photos import Outlined

_TOP = slice(0, 4)  # of the box's edges


class PlotPicture(Canvas):
    """It opens on the plot. The wheel shows the rest of the photo."""

    def __init__(self) -> None:
        super().__init__(y_up=False)
        self.setMinimumSize(200, 120)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.photo: Outlined | None = None
        self._pixels = QPixmap()

    def show_photo(self, photo: Outlined) -> None:
        self.photo, self._pixels = photo, pixmap(photo.picture)
        self.set_extent((photo.plot_window[:2], photo.plot_window[2:]))
        self.fit()

    def say(self, message: str) -> None:
        self.photo, self.message = None, message
        self.set_extent(None)

    def draw(self, painter: QPainter) -> None:
        if photo := self.photo:
            frame = self.rectangle(photo.window[:2], photo.window[2:])
            _draw(painter, self._pixels, frame, photo.edges, self.to_screen, 2)


def thumbnail(photo: Outlined, size: QSize, pixel_ratio: float) -> QPixmap:
    made, room = QPixmap(size * pixel_ratio), np.array([size.width(), size.height()])
    made.setDevicePixelRatio(pixel_ratio)
    made.fill(QColor(BACKDROP))
    corners = np.reshape(photo.window, (2, 2)).astype(float)
    scale = (room / np.ptp(corners, axis=0)).min()

    def to_screen(places: Floats) -> Floats:
        found: Floats = (places - corners.mean(axis=0)) * scale + room / 2
        return found

    (left, top), (right, bottom) = to_screen(corners).tolist()
    with QPainter(made) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        frame = QRectF(left, top, right - left, bottom - top)
        _draw(painter, pixmap(photo.picture), frame, photo.edges[_TOP], to_screen, 1)
    return made


def _draw(
    painter: QPainter,
    pixels: QPixmap,
    frame: QRectF,
    edges: Floats,
    to_screen: Callable[[Floats], Floats],
    width: float,
) -> None:
    """The canopy's top is bold, and the posts and the ground are thin."""
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawPixmap(frame, pixels, QRectF(pixels.rect()))
    painter.setClipRect(frame)
    for some, own in (edges[_TOP.stop :], width / 2), (edges[_TOP], width):
        ends = to_screen(some)
        steps = np.concatenate([ends[:, :-1], ends[:, 1:]], axis=2).reshape(-1, 4)
        lines = [QLineF(*step) for step in steps[np.isfinite(steps).all(axis=1)].tolist()]
        for pen in QPen(tinted("black", 90), own + 1.5), QPen(QColor(SELECTED), own):
            painter.setPen(pen)
            painter.drawLines(lines)
