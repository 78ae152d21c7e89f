"""Asks which trial with cuts to simulate."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QSpinBox, QWidget

from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice, button, label, row
from cropviewer.workflows.biomass_simulation import CROPS
from cropviewer.workflows.demo import projects_folder
from cropviewer.workflows.simulated_project import make_biomass_project, unused_folder

JOB = "simulate cuts"  # the slot of its work
_SENSORS = {"lidar": "LiDAR", "photos": "Photogrammetry, which sees only the surface"}
_ABOUT = (
    "It opens as a new project, with its surveys, plots and cuts, and each plot's true biomass "
    "to check a model against. Making it takes about half a minute."
)


class TrialDialog(QDialog):
    """Make one and `open` it. The status bar follows the work, after it has closed."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle("Simulate a trial with cuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.crop, self.sensor = Choice(lambda: None, 36), Choice(lambda: None, 36)
        self.crop.offer({crop: _in_words(crop) for crop in CROPS})
        self.sensor.offer(_SENSORS)
        for choice in self.crop, self.sensor:
            choice.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.seed = QSpinBox(maximum=999_999)
        self.seed.setToolTip("Another number gives other varieties and plants")
        self.simulate = button("Simulate", self._simulate)
        self.simulate.setDefault(True)
        form = QFormLayout(self)
        form.addRow(label(_ABOUT, wrap=True))
        form.addRow("Crop", self.crop)
        form.addRow("Surveys", self.sensor)
        form.addRow("Seed", self.seed)
        form.addRow(row(None, self.simulate, button("Cancel", self.reject)))

    def _simulate(self) -> None:
        session, crop, seed = self._session, self.crop.chosen, self.seed.value()
        folder = unused_folder(projects_folder(), crop)
        work = partial(make_biomass_project, folder, self.sensor.chosen, crop=crop, seed=seed)
        session.background.run(
            None, work, lambda made: session.wanted.emit([made]), slot=JOB, label="Simulating"
        )
        self.accept()


def _in_words(crop: str) -> str:
    trial = CROPS[crop]
    dates = f"{trial.usual_dates} date{'s' * (trial.usual_dates > 1)}"
    return f"{crop.title()}: {trial.usual_plots} plots, {trial.usual_cuts or 'all'} cut, {dates}"
