"""The colours of data: Okabe and Ito's, which colour-blind users can tell apart."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

MEASURED = "#56b4e9"
MASK = "#0072b2"
INFERRED = "#e69f00"
EXCLUDED = "#d55e00"
SELECTED = "#f0e442"
SOIL, CANOPY = "#a08066", "#35b779"
GROUPS = MEASURED, INFERRED, "#009e73", SELECTED, "#cc79a7", EXCLUDED, MASK, "#ffffff"
BACKDROP = "#20242a"  # behind photos, maps and 3D views, in either theme
ON_BACKDROP = "#e6e9ed"


def tinted(color: str, alpha: int) -> QColor:
    tint = QColor(color)
    tint.setAlpha(alpha)
    return tint


def draw_outline(painter: QPainter, outline: QPolygonF, color: str, width: float) -> None:
    """A line with a dark rim, which shows on any background."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(tinted("black", 150), width + 2), QPen(QColor(color), width)):
        painter.setPen(pen)
        painter.drawPolygon(outline)
