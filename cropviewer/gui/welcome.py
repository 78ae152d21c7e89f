"""The first screen."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QVBoxLayout, QWidget

from cropviewer.gui.actions import Actions
from cropviewer.gui.files import Files
from cropviewer.gui.session import recent_projects
from cropviewer.gui.widgets import button, label
from cropviewer.workflows.demo import projects_folder


class Welcome(QWidget):
    def __init__(self, files: Files, actions: Actions) -> None:
        super().__init__()
        simulate, cut = actions["simulate"].trigger, actions["simulate_cuts"].trigger
        title = label("cropviewer", bold=True)
        title.setStyleSheet("font-size: 30px")
        self.demo = button(
            "Open the demo: a simulated maize field and trial", files.open_demo, "sprout"
        )
        self.captures = button(
            "Open captures, to measure ears or fruit…", files.choose_captures, "corn"
        )
        self.zed = button("Capture with a ZED camera…", files.open_zed, "camera")
        self.survey = button(
            "Open a survey, to measure plots and their LAI…", files.choose_surveys, "map-outline"
        )
        self.photos = button("Build a survey from drone photos…", files.choose_photos, "quadcopter")
        self.simulate = button("Simulate LiDAR of maize, to try leaf area index…", simulate, "leaf")
        self.cuts = button("Simulate cotton with cuts, to try biomass…", cut, "content-cut")
        self.recent: list[QPushButton] = []
        for folder in recent_projects():
            name = folder.name.replace("&", "&&")
            self.recent.append(button(name, partial(files.open_paths, [folder]), "folder-outline"))
            self.recent[-1].setToolTip(str(folder))
            self.recent[-1].setFlat(True)
            self.recent[-1].setStyleSheet("text-align: left; padding: 4px")
        saving = (
            f"Or drop files and folders here. Your work is saved as you go, in {projects_folder()}."
        )

        content = QWidget()
        content.setFixedWidth(460)
        layout = QVBoxLayout(content)
        layout.addWidget(title)
        layout.addWidget(label("Ears and plots, from field captures to tables."))
        layout.addSpacing(16)
        opening = self.demo, self.captures, self.zed, self.survey, self.photos
        for start in (*opening, self.simulate, self.cuts):
            start.setIconSize(QSize(28, 28))
            start.setStyleSheet("text-align: left; padding: 6px 10px")
            layout.addWidget(start)
        layout.addWidget(label(saving, wrap=True))
        if self.recent:
            layout.addSpacing(16)
            layout.addWidget(label("Recent projects", bold=True))
        layout.addLayout(pairs := QGridLayout())  # one column would not fit a laptop's screen
        for count, project in enumerate(self.recent):
            pairs.addWidget(project, *divmod(count, 2))
        QVBoxLayout(self).addWidget(content, alignment=Qt.AlignmentFlag.AlignCenter)
