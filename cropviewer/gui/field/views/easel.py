"""The new view. It follows a 3D view's camera: roughly at once, and finely when that rests."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from cropviewer.core.arrays import Picture
from cropviewer.gui.background import Background
from cropviewer.gui.canvas import pixmap
from cropviewer.gui.field.views.solid import SolidView
from cropviewer.gui.theme import BACKDROP, ON_BACKDROP
from cropviewer.workflows.plot_views_shown import Viewpoint, render_view

RENDERING = "new view"  # the slot of its work
_ROUGH_PX, _FINEST_PX = 110, 700
_PAUSE_MS = 120


class Easel(QWidget):
    def __init__(self, background: Background, solid: SolidView) -> None:
        super().__init__()
        self._background, self._solid = background, solid
        self._model: Path | None = None
        self._asked: Viewpoint | None = None
        self.picture: Picture | None = None
        self.message = ""
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._soon.timeout.connect(self._follow)
        solid.turned.connect(self._wake)
        self.setMinimumSize(solid.minimumSize())

    def show_model(self, model: Path | None, message: str = "Rendering…") -> None:
        self._background.drop(RENDERING)
        self._model, self._asked, self.picture, self.message = model, None, None, message
        self._wake()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wake()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(BACKDROP))
            if self.picture is not None:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                pixels = pixmap(self.picture)
                size = pixels.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
                frame = QRect(QPoint(), size)
                frame.moveCenter(self.rect().center())
                painter.drawPixmap(frame, pixels)
            else:
                painter.setPen(QColor(ON_BACKDROP))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(30, 0, -30, 0), flags, self.message)

    def _wake(self) -> None:
        if self._model and not self._soon.isActive():
            self._soon.start()

    def _follow(self) -> None:
        if (viewpoint := self._solid.viewpoint(_ROUGH_PX)) != self._asked:
            side_px = round(max(self.width(), self.height()) * self.devicePixelRatioF())
            self._asked, finest_px = viewpoint, min(side_px, _FINEST_PX)
            self._ask(viewpoint, self._solid.viewpoint(finest_px))

    def _ask(self, *viewpoints: Viewpoint) -> None:
        """One after another, unless a newer request comes."""

        def show(picture: Picture) -> None:
            self.picture = picture
            self.update()
            self._ask(*viewpoints[1:])

        if self._model and viewpoints:
            work = partial(render_view, self._model, viewpoints[0])
            self._background.run(
                "views", work, show, lambda f: self.show_model(None, f.message), slot=RENDERING
            )
