"""The plots that were cut, on the map."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Canvas
from cropviewer.gui.theme import BACKDROP, ON_BACKDROP, tinted

_COLOR = "#ff9ad5"  # which neither the heat map nor a crop has
_ALONG = 0.15  # of the plot's length, clear of its ID
_RADIUS_PX = 2.5, 4.0
_KEY = {True: "cut for this survey", False: "cut on another date, or left out"}


@dataclass(frozen=True)
class CutMarks:
    plots: Mapping[str, Plot]
    now: set[str]
    ever: set[str]

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        for plot_id in self.ever:
            plot = self.plots[plot_id]
            x, y = np.add(plot.start, _ALONG * np.subtract(plot.end, plot.start)).tolist()
            radius = float(np.clip(plot.width_m * canvas.scale / 3, *_RADIUS_PX))
            _mark(painter, canvas.point((x, y)), radius, plot_id in self.now)
        self._draw_key(painter)

    def _draw_key(self, painter: QPainter) -> None:
        metrics, x = painter.fontMetrics(), 0.0
        for is_now, plots in (True, self.now), (False, self.ever - self.now):
            if plots:
                width = metrics.horizontalAdvance(_KEY[is_now]) + 30
                plate = QRectF(x, 0, width, metrics.height() + 6)
                painter.fillRect(plate, tinted(BACKDROP, 215))
                _mark(painter, QPointF(x + 12, plate.center().y()), _RADIUS_PX[1], is_now)
                painter.setPen(QColor(ON_BACKDROP))
                text = plate.adjusted(22, 0, 0, 0)
                painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, _KEY[is_now])
                x += width


def _mark(painter: QPainter, at: QPointF, radius: float, is_full: bool) -> None:
    painter.setBrush(QColor(_COLOR if is_full else BACKDROP))
    painter.setPen(QPen(QColor(BACKDROP if is_full else _COLOR), 1.5))
    # A square, as a quadrat is, and as a plot's handles are not.
    painter.drawRect(QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius))
