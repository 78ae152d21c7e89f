"""Many plots on the map, made ready once so that each frame only draws them."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QPixmap, QPolygonF, QRegion

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Canvas, Place
from cropviewer.gui.theme import tinted

_MOST_TAGS = 250
_MOST_DRAWN_AFRESH = 1000  # in each frame
_ROOMY_PX = 8  # in a crowd of narrower plots, the outlines would hide the colours
_MARGIN = 0.5  # of the view, on each side: how far it can pan before the sheet is drawn again

Fills = Mapping[str, QColor | QBrush] | None


@dataclass(frozen=True)
class _Sheet:
    """The plots in and around the view, as a picture."""

    basis: object
    scale: float
    corner: Place  # its top left
    picture: QPixmap

    def area(self, canvas: Canvas) -> QRectF:
        size = self.picture.deviceIndependentSize() * (canvas.scale / self.scale)
        return QRectF(canvas.point(self.corner), size)


class Outlines:
    def __init__(self, plots: Sequence[Plot] = (), earlier: "Outlines | None" = None) -> None:
        """What `earlier` has made ready of the same plots is used again."""
        self.plots = list(plots)
        # Qt draws in single precision, which is too coarse for UTM.
        self._origin: Place = self.plots[0].start if self.plots else (0.0, 0.0)
        known: dict[str, tuple[Floats, QPolygonF]] = {}
        if earlier and np.allclose(earlier._origin, self._origin, 0, 1000):
            self._origin, known = earlier._origin, earlier._shapes
        shapes = [known.get(plot.outline) or self._shape(plot) for plot in self.plots]
        self._shapes: dict[str, tuple[Floats, QPolygonF]] = {
            plot.outline: shape for plot, shape in zip(self.plots, shapes, strict=True)
        }
        self._corners = np.array([corners for corners, _ in shapes]).reshape(-1, 4, 2)
        self._polygons = [polygon for _, polygon in shapes]
        self._low, self._high = self._corners.min(axis=1), self._corners.max(axis=1)
        self._sheet: _Sheet | None = None

    def at(self, place: Place) -> Plot | None:
        plots = (self.plots[index] for index in self._meeting(place, place))
        return next((plot for plot in plots if plot.contains(place)), None)

    def draw(
        self,
        painter: QPainter,
        canvas: Canvas,
        color: str,
        fills: Fills = None,
        without: Container[str] = (),
        tags: bool = True,
        zooming: bool = False,
        first: str = "",  # this plot gets its tag before its neighbours take the room
    ) -> None:
        """While `zooming`, a picture of very many plots may only be stretched."""
        view = QRectF(canvas.rect())
        if len(seen := self._seen(canvas, view)) > _MOST_DRAWN_AFRESH:
            sheet, basis = self._sheet, (canvas.devicePixelRatioF(), color, fills, without)
            fits = sheet and sheet.basis == basis and (zooming or sheet.scale == canvas.scale)
            if not (sheet and fits and sheet.area(canvas).contains(view)):
                sheet = self._sheet = self._new_sheet(canvas, basis, color, fills, without)
            painter.drawPixmap(sheet.area(canvas), sheet.picture, sheet.picture.rect())
            return
        shown = [index for index in seen if self.plots[index].id not in without]
        self._paint(painter, canvas, shown, QPen(QColor(color), 0), fills)
        if tags and len(shown) <= _MOST_TAGS:
            shown.sort(key=lambda index: self.plots[index].id != first)
            self._tag(painter, canvas, shown, color)

    def _tag(self, painter: QPainter, canvas: Canvas, shown: Sequence[int], color: str) -> None:
        """No tag covers another, since what is left of 201 would be read as 20."""
        taken = QRegion()
        for index in shown:
            plot, across_m = self.plots[index], self._high[index, 0] - self._low[index, 0]
            if across_m * canvas.scale > 7 * len(plot.id) + 4 and plot.width_m * canvas.scale > 15:
                at = canvas.point(plot.middle)
                if not taken.intersects(plate := canvas.tag_plate(at, plot.id).toRect()):
                    taken = taken.united(plate)
                    canvas.draw_tag(painter, at, plot.id, color)

    def _shape(self, plot: Plot) -> tuple[Floats, QPolygonF]:
        corners = plot.corners()
        return corners, QPolygonF([QPointF(x, y) for x, y in (corners - self._origin).tolist()])

    def _meeting(self, low: Place, high: Place) -> list[int]:
        near = (self._low <= high) & (self._high >= low)
        indexes: list[int] = np.flatnonzero(near[:, 0] & near[:, 1]).tolist()
        return indexes

    def _seen(self, canvas: Canvas, area: QRectF) -> list[int]:
        return self._meeting(canvas.place(area.bottomLeft()), canvas.place(area.topRight()))

    def _new_sheet(
        self, canvas: Canvas, basis: object, color: str, fills: Fills, without: Container[str]
    ) -> _Sheet:
        view, ratio = QRectF(canvas.rect()), canvas.devicePixelRatioF()
        room = min(self.plots[0].width_m * canvas.scale / _ROOMY_PX, 1)
        pen = QPen(tinted(color, round(60 + 195 * room)), 0)
        if fills and room < 1:
            pen.setStyle(Qt.PenStyle.NoPen)
        x, y = round(_MARGIN * view.width()), round(_MARGIN * view.height())
        area = view.adjusted(-x, -y, x, y)
        picture = QPixmap((area.size() * ratio).toSize())
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(x, y)
            shown = [i for i in self._seen(canvas, area) if self.plots[i].id not in without]
            self._paint(painter, canvas, shown, pen, fills)
        return _Sheet(basis, canvas.scale, canvas.place(area.topLeft()), picture)

    def _paint(
        self, painter: QPainter, canvas: Canvas, shown: Sequence[int], pen: QPen, fills: Fills
    ) -> None:
        painter.save()
        painter.translate(canvas.point(self._origin))
        painter.scale(canvas.scale, -canvas.scale)
        painter.setPen(pen)
        painter.setBrush(bare := QBrush())
        for index in shown:
            if fills:
                painter.setBrush(fills.get(self.plots[index].id, bare))
            painter.drawConvexPolygon(self._polygons[index])
        painter.restore()
