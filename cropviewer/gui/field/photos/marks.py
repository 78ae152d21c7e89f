"""The cameras on the map. Those of the selected plot stand out."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPolygonF

from cropviewer.core.shots import Shot
from cropviewer.gui.canvas import Canvas
from cropviewer.gui.field.photos.album import Album
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.theme import BACKDROP, INFERRED, ON_BACKDROP


class CameraMarks:
    def __init__(self, album: Album, surveyor: Surveyor, canvas: Canvas) -> None:
        self._album, self._surveyor, self._canvas = album, surveyor, canvas
        self.shown = True
        album.changed.connect(canvas.update)

    def switch(self) -> None:
        self.shown = not self.shown
        self._canvas.update()

    def points(self, shots: Iterable[Shot]) -> list[QPointF]:
        """On the screen."""
        places = np.array([shot.center[:2] for shot in shots]).reshape(-1, 2)
        on_screen = self._canvas.to_screen(self._surveyor.shift.of_points(places))
        return [QPointF(x, y) for x, y in on_screen.tolist()]

    def draw(self, painter: QPainter) -> None:
        album = self._album
        if not (self.shown and album.photos):
            return
        _diamonds(painter, self.points(album.photos.flight.shots), ON_BACKDROP, 3.5)
        _diamonds(painter, self.points(seen.shot for seen in album.sightings), INFERRED, 6)
        if album.chosen:
            chosen = self.points([album.chosen.shot])
            _diamonds(painter, chosen, ON_BACKDROP, 11)
            _diamonds(painter, chosen, INFERRED, 6)
        key = "◆ the plot's cameras" if album.sightings else "◆ cameras"
        half = self._canvas.fontMetrics().horizontalAdvance(key) / 2
        at = QPointF(self._canvas.width() - half - 8, 12)
        self._canvas.draw_tag(painter, at, key, INFERRED if album.sightings else ON_BACKDROP)


def _diamonds(painter: QPainter, points: list[QPointF], color: str, reach_px: float) -> None:
    """Not dots, which a plot's handles are."""
    shape = QPolygonF([QPointF(*way) * reach_px for way in ((1, 0), (0, 1), (-1, 0), (0, -1))])
    painter.setPen(QColor(BACKDROP))
    painter.setBrush(QColor(color))
    for point in points:
        painter.drawPolygon(shape.translated(point))
