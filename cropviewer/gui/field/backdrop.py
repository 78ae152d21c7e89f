"""The picture under the plots."""

import math

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPixmap

from cropviewer.core.plots import MapTile
from cropviewer.core.shift import Shift
from cropviewer.gui.canvas import Canvas, pixmap
from cropviewer.gui.field.legend import Scale

_VIRIDIS_BGR = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_VIRIDIS)
VIRIDIS = np.asarray(_VIRIDIS_BGR, np.uint8).reshape(256, 3)[:, ::-1]
_GREY = np.linspace((40, 40, 40), (190, 190, 190), 256).astype(np.uint8)

HEIGHT, COLOR, GREY = "height", "color", "grey"


class Backdrop:
    def __init__(self, overview: MapTile, look: str) -> None:
        sample = overview.heights_m[::3, ::3]
        sample = np.append(sample[np.isfinite(sample)], 0)
        self._top_m = max(math.ceil(float(np.quantile(sample, 0.995)) * 10) / 10, 0.1)
        self._look = HEIGHT if look == COLOR and overview.colors is None else look
        self._tiles = [(overview, self._picture(overview))]

    @property
    def cell_m(self) -> float:
        overview, picture = self._tiles[0]
        return overview.bounds.width_m / picture.width()

    @property
    def scale(self) -> Scale | None:
        return Scale("Height", "0", f"{self._top_m:g} m", VIRIDIS) if self._look == HEIGHT else None

    def sharpen(self, detail: MapTile) -> None:
        self._tiles[1:] = [(detail, self._picture(detail))]

    def draw(self, painter: QPainter, canvas: Canvas, shift: Shift) -> None:
        for tile, picture in self._tiles:
            bounds = tile.bounds
            x, y = shift.of_points(np.array([bounds.west, bounds.north]))
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.translate(canvas.point((x, y)))
            painter.rotate(-shift.turn_deg)
            area = QRectF(0, 0, bounds.width_m * canvas.scale, bounds.height_m * canvas.scale)
            painter.drawPixmap(area, picture, picture.rect())
            painter.restore()

    def _picture(self, tile: MapTile) -> QPixmap:
        colors = tile.colors
        if colors is None or self._look != COLOR:
            levels = np.nan_to_num(tile.heights_m * (255 / self._top_m)).clip(0, 255)
            colors = (_GREY if self._look == GREY else VIRIDIS).take(
                levels.astype(np.uint8), axis=0
            )
        return pixmap(np.dstack([colors, np.isfinite(tile.heights_m) * np.uint8(255)]))
