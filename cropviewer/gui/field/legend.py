"""The strip under the map: north, a scale bar, the meaning of the colours, and coordinates."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from cropviewer.core.arrays import Picture
from cropviewer.gui.canvas import Canvas, pixmap
from cropviewer.gui.theme import BACKDROP, ON_BACKDROP, tinted

LEGEND_PX = 26


@dataclass(frozen=True)
class Scale:
    title: str
    low: str
    high: str
    ramp: Picture  # (256, 3)


def draw_legend(painter: QPainter, canvas: Canvas, scale: Scale | None, where: str) -> None:
    plate = QRectF(0, canvas.height() - LEGEND_PX, canvas.width(), LEGEND_PX)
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
    if scale:
        x = write(f"{scale.title}  {scale.low}", x)
        painter.drawPixmap(
            QRectF(x, middle - 5, 70, 10), pixmap(scale.ramp[None]), QRectF(0, 0, 256, 1)
        )
        write(scale.high, x + 76)
    right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
    painter.drawText(plate.adjusted(0, 0, -8, 0), right, where)
