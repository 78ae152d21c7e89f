"""The picture under the plots, with its legend and scale bar."""

import math

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from cropviewer.core.plots import MapTile
from cropviewer.gui.canvas import Canvas, pixmap
from cropviewer.gui.theme import BACKDROP, ON_BACKDROP, tinted

_VIRIDIS_BGR = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_VIRIDIS)
_RAMP = np.asarray(_VIRIDIS_BGR, np.uint8).reshape(256, 3)[:, ::-1]


class Backdrop:
    def __init__(self, overview: MapTile, in_color: bool) -> None:
        sample = overview.heights_m[::3, ::3]
        sample = np.append(sample[np.isfinite(sample)], 0)
        self._top_m = max(math.ceil(float(np.quantile(sample, 0.995)) * 10) / 10, 0.1)
        self._in_color = in_color and overview.colors is not None
        self._tiles = [(overview, self._picture(overview))]

    @property
    def cell_m(self) -> float:
        overview, picture = self._tiles[0]
        return overview.bounds.width_m / picture.width()

    def sharpen(self, detail: MapTile) -> None:
        self._tiles[1:] = [(detail, self._picture(detail))]

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for tile, picture in self._tiles:
            bounds = tile.bounds
            area = canvas.rectangle((bounds.west, bounds.south), (bounds.east, bounds.north))
            painter.drawPixmap(area, picture, picture.rect())

    def draw_legends(self, painter: QPainter, canvas: Canvas) -> None:
        plate = QRectF(0, canvas.height() - 26, canvas.width(), 26)
        painter.fillRect(plate, tinted(BACKDROP, 215))
        painter.setPen(QPen(QColor(ON_BACKDROP), 2))
        middle = plate.center().y()

        def write(text: str, x: float) -> float:
            painter.drawText(plate.adjusted(x, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)
            return x + painter.fontMetrics().horizontalAdvance(text) + 6

        decade = 10 ** math.floor(math.log10(90 / canvas.scale))
        bar_m = max(step * decade for step in (1, 2, 5) if step * decade * canvas.scale <= 90.001)
        x = write("↑ N ", 8)
        painter.drawLine(QPointF(x, middle), QPointF(x + bar_m * canvas.scale, middle))
        x = write(f"{bar_m:g} m", x + bar_m * canvas.scale + 6) + 12
        if not self._in_color:
            x = write("Height 0", x)
            painter.drawPixmap(
                QRectF(x, middle - 5, 70, 10), pixmap(_RAMP[None]), QRectF(0, 0, 256, 1)
            )
            write(f"{self._top_m:g} m", x + 76)
        if canvas.pointer:
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(
                plate.adjusted(0, 0, -8, 0), right, "{:.2f}, {:.2f}".format(*canvas.pointer)
            )

    def _picture(self, tile: MapTile) -> QPixmap:
        colors = tile.colors
        if colors is None or not self._in_color:
            levels = (
                np.nan_to_num(tile.heights_m * (255 / self._top_m)).clip(0, 255).astype(np.uint8)
            )
            colors = _RAMP.take(levels, axis=0)
        return pixmap(np.dstack([colors, np.isfinite(tile.heights_m) * np.uint8(255)]))
