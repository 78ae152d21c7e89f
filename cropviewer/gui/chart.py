"""A chart in the colours of the map and the 3D views."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from cropviewer.gui.theme import BACKDROP, ON_BACKDROP, tinted


class Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        view = pyqtgraph.PlotWidget(background=BACKDROP, enableMenu=False)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setAntialiasing(True)
        self.axes: Any = view.getPlotItem()
        self.axes.setContentsMargins(4, 6, 8, 4)
        for side in ("left", "bottom"):
            axis = self.axes.getAxis(side)
            axis.setTextPen(ON_BACKDROP)
            axis.enableAutoSIPrefix(False)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(view)

    def begin(self, x_title: str, y_title: str) -> None:
        self.axes.clear()
        self.axes.enableAutoRange()
        for side, title in (("bottom", x_title), ("left", y_title)):
            self.axes.setLabel(side, escape(title), color=ON_BACKDROP)
            self.axes.showLabel(side, bool(title))

    def add_legend(self, left: bool = False) -> None:
        """It stands at the top, and lists whatever is drawn with a name."""
        self.axes.addLegend(
            offset=(4 if left else -4, 2), labelTextColor=ON_BACKDROP, verSpacing=-7
        )

    def one_to_one(self, low: float, high: float) -> None:
        """Gives both axes this range, and draws the line on which they agree."""
        ends = np.array([low, high], float)
        self.line(ends, ends, tinted(ON_BACKDROP, 130))
        self.axes.setRange(xRange=ends, yRange=ends, padding=0.04)

    def line(self, x: Any, y: Any, color: Any, width: float = 1, name: str = "") -> None:
        """NaN breaks it."""
        pen = pyqtgraph.mkPen(color, width=width * self.devicePixelRatioF())  # in real pixels
        self.axes.addItem(
            pyqtgraph.PlotCurveItem(
                x, y, pen=pen, connect="finite", antialias=True, name=escape(name) or None
            )
        )

    def bars(self, x: Any, low: Any, high: Any, color: Any) -> None:
        """Upright intervals. One with a NaN at either end is left out."""
        ends = np.column_stack([low, high, np.full(len(x), np.nan)])[np.isfinite(low + high)]
        at = np.repeat(x[np.isfinite(low + high)], 3)
        self.line(at, ends.ravel(), color, 2)

    def dots(self, x: Any, y: Any, color: Any, size: float, **options: Any) -> Any:
        item = pyqtgraph.ScatterPlotItem(x, y, pen=None, brush=color, size=size, **options)
        self.axes.addItem(item)
        return item
