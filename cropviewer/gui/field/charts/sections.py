"""The selected plot cut along and across, with the ground that its heights are taken from."""

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from cropviewer.core.plots import PlotScene, Section
from cropviewer.gui.chart import Chart
from cropviewer.gui.field.pane import Pane
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.theme import CANOPY, INFERRED, ON_BACKDROP, SOIL
from cropviewer.gui.widgets import column, label


class Sections(Pane):
    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__(session, surveyor)
        self.along, self.across = Chart(), Chart()
        self._shown: PlotScene | None = None
        keys = (CANOPY, "●", "canopy"), (SOIL, "●", "soil"), (INFERRED, "━", "the ground used")
        key = QLabel(" ".join(f"<font color='{c}'>{mark}</font> {text}" for c, mark, text in keys))
        charts = column(self.along, self.across)
        self.note = label("Select a plot to see the ground under it.")
        self.arrange(self.note, charts, key, grow=charts)

    def fill(self) -> None:
        scene = self.surveyor.scene
        self.note.setVisible(self.surveyor.plot is None)
        if scene is None or scene is not self._shown:
            self._shown = scene
            _draw(self.along, "Along the row (m)", scene.along if scene else None)
            _draw(self.across, "Across the middle (m)", scene.across if scene else None)


def _draw(chart: Chart, title: str, section: Section | None) -> None:
    chart.begin(title, "Elevation (m)")
    if section is None:
        return
    for kept, color in ((section.canopy, CANOPY), (~section.canopy, SOIL)):
        chart.dots(section.points[kept, 0], section.points[kept, 1], color, 2)
    chart.line(section.ground[:, 0], section.ground[:, 1], INFERRED, 1.5)
    for edge in section.edges:
        pen = pyqtgraph.mkPen(ON_BACKDROP, style=Qt.PenStyle.DashLine)
        chart.axes.addItem(pyqtgraph.InfiniteLine(edge, pen=pen))
