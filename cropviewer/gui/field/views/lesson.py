"""A field's training as it goes: its losses, the time left, and how to end it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from cropviewer.gui.background import Background
from cropviewer.gui.field.views.studio import Studio
from cropviewer.gui.models.charts import LossChart
from cropviewer.gui.widgets import button, row, shrinking_label


class Lesson(QWidget):
    def __init__(self, background: Background, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.chart, self.state = LossChart(), shrinking_label()
        self.stop = button("Stop and keep the best", studio.stop, "flag-checkered")
        self.cancel = button("Cancel", studio.cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.chart, 1)
        layout.addWidget(row(self.state, self.stop, self.cancel, grow=self.state))
        background.activities_changed.connect(self._follow, Qt.ConnectionType.QueuedConnection)
        self.chart.draw(None)
        self._follow()

    def _follow(self) -> None:
        activity = self._studio.activity
        curves = activity.curves if activity else None
        self.stop.setEnabled(bool(curves and 0 < curves.step < curves.steps))
        if (curves.checks if curves else ()) != self.chart.checks:
            self.chart.draw(curves)
        if activity:
            done = f"{activity.doing}: {activity.share:.0%}"
            self.state.setText(", ".join(filter(None, [done, activity.time_left])))
