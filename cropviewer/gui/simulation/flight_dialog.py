"""Asks which flight of photos to simulate."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from cropviewer.gui.asking import Asking
from cropviewer.gui.models.advanced import number_box, seed_box, value_box
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice
from cropviewer.workflows import photo_simulation as flight
from cropviewer.workflows.demo import projects_folder
from cropviewer.workflows.photo_simulation_project import make_flight_project
from cropviewer.workflows.simulated_project import unused_folder

JOB = "simulate flight"  # the slot of its work
_RECEIVERS = {"plain": "Ordinary, to about 1 m", "rtk": "RTK, to about 2 cm", "none": "None"}
_ABOUT = (
    "A drone photographs a trial of cotton. It opens as a new project, with the plots and their "
    "true surface, and offers to build a survey from the photos to compare with that."
)


class FlightDialog(Asking):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Simulate a flight of photos", "Simulate")
        self._session = session
        self.plots = value_box(1, flight.MOST_PLOTS, flight.USUAL_PLOTS)
        self.flying_height = value_box(*flight.HEIGHTS_M, flight.HEIGHT_M, decimals=1, unit=" m")
        self.gps = Choice(lambda: None)
        self.gps.offer(_RECEIVERS)
        self.photos = number_box(flight.MOST_PHOTOS, 10)
        self.photos.setSpecialValueText("As many as cover the plots")
        self.width_px = value_box(*flight.WIDTHS_PX, flight.WIDTH_PX, step=100, unit=" pixels")
        self.altitude = value_box(*flight.ALTITUDES_M, flight.ALTITUDE_M, step=100, unit=" m")
        self.seed = seed_box()
        self._arrange(
            _ABOUT,
            {"Plots": self.plots, "Flying height": self.flying_height, "GPS": self.gps},
            {
                "Photos": self.photos,
                "Width of a photo": self.width_px,
                "Soil above the sea": self.altitude,
                "Seed": self.seed,
            },
        )
        self.accepted.connect(self._simulate)

    def _simulate(self) -> None:
        session, folder = self._session, unused_folder(projects_folder(), "flight")

        def show(photos: Path) -> None:
            session.wanted.emit([folder])
            if session.project.folder == folder.resolve():
                session.wanted.emit([photos])

        work = partial(
            make_flight_project, folder, plots=int(self.plots.value()),
            photos=int(self.photos.value()) or None, width_px=int(self.width_px.value()),
            height_m=self.flying_height.value(), gps=self.gps.chosen,
            altitude_m=self.altitude.value(), seed=int(self.seed.value()),
        )  # fmt: skip
        session.background.run(None, work, show, slot=JOB, label="Simulating")
