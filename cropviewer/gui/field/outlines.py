"""Many plots on the map, made ready once so that each frame only draws them."""

from collections.abc import Container, Mapping, Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QPolygonF

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Canvas, Place

_MOST_TAGS = 250


class Outlines:
    def __init__(self, plots: Sequence[Plot] = ()) -> None:
        self.plots = list(plots)
        self._corners = np.array([_corners(plot) for plot in self.plots]).reshape(-1, 4, 2)
        # Qt draws in single precision, which is too coarse for UTM.
        self._origin = self.plots[0].start if self.plots else (0.0, 0.0)
        near = (self._corners - self._origin).tolist()
        self._polygons = [QPolygonF([QPointF(x, y) for x, y in ring]) for ring in near]

    def at(self, place: Place) -> Plot | None:
        near = (self._corners.min(axis=1) <= place) & (self._corners.max(axis=1) >= place)
        plots = (self.plots[index] for index in np.flatnonzero(near.all(axis=1)))
        return next((plot for plot in plots if plot.contains(place)), None)

    def draw(
        self,
        painter: QPainter,
        canvas: Canvas,
        color: str,
        fills: Mapping[str, QColor | QBrush] | None = None,
        without: Container[str] = (),
        tags: bool = True,
    ) -> None:
        corners, size = canvas.to_screen(self._corners), (canvas.width(), canvas.height())
        seen = ((corners.max(axis=1) > 0) & (corners.min(axis=1) < size)).all(axis=1)
        shown = [i for i in np.flatnonzero(seen).tolist() if self.plots[i].id not in without]
        painter.save()
        painter.translate(canvas.point(self._origin))
        painter.scale(canvas.scale, -canvas.scale)
        painter.setPen(QPen(QColor(color), 0))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for index in shown:
            if fills:
                painter.setBrush(fills.get(self.plots[index].id, Qt.BrushStyle.NoBrush))
            painter.drawConvexPolygon(self._polygons[index])
        painter.restore()
        for index in shown if tags and len(shown) <= _MOST_TAGS else ():
            plot = self.plots[index]
            if (
                np.ptp(corners[index, :, 0]) > 7 * len(plot.id) + 4
                and plot.width_m * canvas.scale > 15
            ):
                canvas.draw_tag(
                    painter, QPointF(*corners[index].mean(axis=0).tolist()), plot.id, color
                )


@lru_cache(50_000)
def _corners(plot: Plot) -> Floats:
    return plot.corners()
