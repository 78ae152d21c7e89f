"""The first screen: each job, with a way in for the user's data and one for simulated data."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal, SignalInstance
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QGridLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from cropviewer.gui.actions import Actions
from cropviewer.gui.files import Files
from cropviewer.gui.icons import Emblem
from cropviewer.gui.session import recent_projects
from cropviewer.gui.widgets import button, column, enlarged, label, row
from cropviewer.workflows.demo import projects_folder

_JOBS = (
    ("corn", "Ears and fruit", "Size and pose, from a depth camera's captures"),
    ("map-outline", "Plots", "Height, cover and volume, from a point cloud"),
    ("leaf", "Leaf area index", "Of each plot of maize, from LiDAR"),
    ("weight-gram", "Biomass", "Of every plot, from a survey and some weighed cuts"),
    ("quadcopter", "Drone photos", "A survey and an orthophoto, from one flight"),
)
_RECENT_ACROSS, _NAME_PX = 4, 160


class Welcome(QWidget):
    lai_wanted = Signal()  # in the project that has just opened
    biomass_wanted = Signal()

    def __init__(self, files: Files, actions: Actions) -> None:
        super().__init__()
        self._files = files
        self.captures = button("Open captures…", files.choose_captures)
        self.zed = button("ZED camera…", files.open_zed)
        self.survey = button("Open surveys…", files.choose_surveys)
        self.lai = button("Open LiDAR surveys…", partial(self._open_for, self.lai_wanted))
        self.biomass = button("Open surveys…", partial(self._open_for, self.biomass_wanted))
        self.photos = button("Build a survey from photos…", files.choose_photos)
        self.demo = button("Open the demo", files.open_demo, "sprout")
        self.demo.setIconSize(QSize(28, 28))
        self.demo.setToolTip("Captures of maize ears, and three surveys of a trial")
        self.simulate = button("Simulate LiDAR of maize…", actions["simulate"].trigger)
        self.cuts = button("Simulate cotton with cuts…", actions["simulate_cuts"].trigger)
        self.flight = button("Simulate a flight…", actions["simulate_flight"].trigger)
        self.recent = [self._recent(folder) for folder in recent_projects()]

        content = QWidget()
        layout = QVBoxLayout(content)
        layout.addWidget(enlarged(label("cropviewer", bold=True), 2.4))
        layout.addWidget(label("Ears and plots, from field captures to tables."))
        layout.addSpacing(10)
        layout.addLayout(self._arrange_jobs())
        layout.addSpacing(10)
        saving = f"Your work is saved as you go, in {projects_folder()}."
        layout.addWidget(_quiet(f"Or drop files and folders here. {saving}", wrap=True))
        layout.addSpacing(10)
        other = button("Open a project…", files.choose_project)
        layout.addWidget(row(label("Recent projects" * bool(self.recent), bold=True), None, other))
        layout.addLayout(recent := QGridLayout())
        for count, project in enumerate(self.recent):
            recent.addWidget(project, *divmod(count, _RECENT_ACROSS), Qt.AlignmentFlag.AlignLeft)
        for across in range(_RECENT_ACROSS):
            recent.setColumnStretch(across, 1)
        QVBoxLayout(self).addWidget(content, alignment=Qt.AlignmentFlag.AlignCenter)

    def _arrange_jobs(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(12)
        grid.addWidget(_quiet("With your own data"), 0, 2)
        grid.addWidget(_quiet("To try it, on simulated data"), 0, 3)
        own = row(self.captures, self.zed), self.survey, self.lai, self.biomass, self.photos
        for line, ((picture, title, about), start) in enumerate(zip(_JOBS, own, strict=True), 1):
            grid.addWidget(Emblem(picture, 34), line, 0)
            grid.addWidget(column(enlarged(label(title, bold=True), 1.15), label(about)), line, 1)
            grid.addWidget(start, line, 2)
        grid.addWidget(self.demo, 1, 3, 2, 1)
        for line, trial in enumerate((self.simulate, self.cuts, self.flight), 3):
            grid.addWidget(trial, line, 3)
        tried = self.demo, self.simulate, self.cuts, self.flight
        for start in (self.captures, self.zed, *own[1:], *tried):
            start.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Minimum)
        return grid

    def _recent(self, folder: Path) -> QPushButton:
        name = self.fontMetrics().elidedText(folder.name, Qt.TextElideMode.ElideMiddle, _NAME_PX)
        opening = partial(self._files.open_paths, [folder])
        made = button(name.replace("&", "&&"), opening, "folder-outline")
        made.setToolTip(str(folder))
        made.setFlat(True)
        return made

    def _open_for(self, job: SignalInstance) -> None:
        self._files.choose_surveys()
        if not self.isVisible():  # or else nothing was opened
            job.emit()


def _quiet(text: str, wrap: bool = False) -> QLabel:
    made = label(text, wrap=wrap)
    made.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return made
