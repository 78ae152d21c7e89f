"""Asks which flight of photos to simulate."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QSpinBox, QWidget

from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice, button, label, row
from cropviewer.workflows.demo import projects_folder
from cropviewer.workflows.photo_simulation import MOST_PLOTS, USUAL_PLOTS
from cropviewer.workflows.photo_simulation_project import make_flight_project
from cropviewer.workflows.simulated_project import unused_folder

JOB = "simulate flight"  # the slot of its work
_RECEIVERS = {"plain": "Ordinary, to about 1 m", "rtk": "RTK, to about 2 cm", "none": "None"}
_ABOUT = (
    "A drone photographs a trial of cotton from 12 m. It opens as a new project, with the plots "
    "and their true surface, and offers to build a survey from the photos to compare with that."
)


class FlightDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.plots = QSpinBox(minimum=1, maximum=MOST_PLOTS, value=USUAL_PLOTS)
        self.gps, self.seed = Choice(lambda: None, 36), QSpinBox(maximum=999_999)
        self.gps.offer(_RECEIVERS)
        self.gps.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.simulate = button("Simulate", self._simulate)
        form = QFormLayout(self)
        form.addRow(label(_ABOUT, wrap=True))
        for title, field in {"Plots": self.plots, "GPS": self.gps, "Seed": self.seed}.items():
            form.addRow(title, field)
        form.addRow(row(None, self.simulate, button("Cancel", self.reject)))
        self.setWindowTitle("Simulate a flight of photos")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def _simulate(self) -> None:
        session, folder = self._session, unused_folder(projects_folder(), "flight")

        def show(photos: Path) -> None:
            session.wanted.emit([folder])
            if session.project.folder == folder.resolve():
                session.wanted.emit([photos])

        plots, seed = self.plots.value(), self.seed.value()
        work = partial(make_flight_project, folder, plots=plots, gps=self.gps.chosen, seed=seed)
        session.background.run(None, work, show, slot=JOB, label="Simulating")
        self.accept()
