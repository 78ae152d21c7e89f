"""A drone's photo with its marks. Places are pixels of the photo at its full size."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from cropviewer.core.arrays import Picture
from cropviewer.formats.photos import read_photo
from cropviewer.gui.background import Background
from cropviewer.gui.canvas import Canvas, Place
from cropviewer.gui.theme import MEASURED, ON_BACKDROP, SELECTED, tinted
from cropviewer.jobs.worker import Failed

READING = "photo to mark"  # the slot of its work
_OVERVIEW_PX = 1400
_ARMS = (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1))


class MarkingView(Canvas):
    """The photo's own pixels, which may be 100 MB, are read only once the zoom calls for them."""

    marked = Signal(float, float)
    unmarked = Signal()

    def __init__(self, background: Background) -> None:
        super().__init__(y_up=False)
        self._background = background
        self._path, self._size = Path(), (0, 0)
        self._pixels: Picture | None = None
        self._marks: Mapping[str, Place] = {}
        self._current = ""
        self._expected: Place | None = None

    @property
    def has_photo(self) -> bool:
        return self._pixels is not None

    def show_photo(self, path: Path, size: tuple[int, int]) -> None:
        if path != self._path:
            self._path, self._size, self._pixels = path, size, None
            self.message = f"Reading {path.name}…"
            self._read(_OVERVIEW_PX)
            self.set_extent(((0, 0), size))

    def show_marks(self, marks: Mapping[str, Place], current: str, expected: Place | None) -> None:
        self._marks, self._current, self._expected = marks, current, expected
        self.update()

    def look_for_spot(self) -> None:
        """Keeps the user's zoom if it is known where to look."""
        if not self._fitted and (place := self._marks.get(self._current) or self._expected):
            self.center_on(place)
        else:
            self.fit()

    def view_changed(self) -> None:
        pixels, (width, _) = self._pixels, self._size
        wanted = width * min(self.scale * self.devicePixelRatioF(), 1)
        coarse = pixels is not None and pixels.shape[1] < wanted
        if coarse and not self._background.is_running(READING):
            self._read(None)
        self.update()

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        if alternate:
            self.unmarked.emit()
        elif self.has_photo and QRectF(0, 0, *self._size).contains(*place):
            self.marked.emit(round(place[0], 2), round(place[1], 2))

    def draw(self, painter: QPainter) -> None:
        if (pixels := self._pixels) is None:
            self.draw_message(painter)
            return
        height, width, _ = pixels.shape
        image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self.rectangle((0, 0), self._size), image)
        if self._expected and self._current not in self._marks:
            self._draw_expected(painter, self.point(self._expected))
        for name, place in self._marks.items():
            self._draw_mark(painter, self.point(place), name)

    def _draw_expected(self, painter: QPainter, at: QPointF) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in QPen(tinted("black", 150), 4), QPen(QColor(MEASURED), 2, Qt.PenStyle.DashLine):
            painter.setPen(pen)
            painter.drawEllipse(at, 24, 24)
        self.draw_tag(painter, at - QPointF(0, 38), f"{self._current} should be near", MEASURED)

    def _draw_mark(self, painter: QPainter, at: QPointF, name: str) -> None:
        """A cross that leaves the spot itself in view."""
        color = SELECTED if name == self._current else ON_BACKDROP
        for pen in QPen(tinted("black", 170), 3.5), QPen(QColor(color), 1.5):
            painter.setPen(pen)
            for arm in _ARMS:
                painter.drawLine(at + arm * 4, at + arm * 14)
        self.draw_tag(painter, at - QPointF(0, 27), name, color)

    def _read(self, longest_px: int | None) -> None:
        work = partial(read_photo, self._path, longest_px)
        self._background.run("photos", work, self._show, self._failed, slot=READING)

    def _show(self, pixels: Picture) -> None:
        self._pixels = pixels
        self.view_changed()

    def _failed(self, failure: Failed) -> None:
        self._pixels, self.message = None, failure.message
        self.update()
