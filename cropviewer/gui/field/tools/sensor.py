"""Says what made a survey, and where a tripod stood."""

from collections.abc import Sequence

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QComboBox, QLineEdit

from cropviewer.core.errors import InputError
from cropviewer.core.lai import Sensing
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.tool import Desk, FormTool
from cropviewer.gui.field.tripods import draw_tripod, tripod_place
from cropviewer.gui.theme import SELECTED
from cropviewer.gui.widgets import typed_number
from cropviewer.project import lai_edits
from cropviewer.project.edits import Edit

SENSOR_NAMES = {"airborne": "Airborne LiDAR", "tripod": "Tripod LiDAR", "photos": "Photos"}


class SensorTool(FormTool):
    title = "The survey's sensor"
    advice = (
        "Each sensor has its own model for LAI. For a tripod, give the centre of the scanner "
        "as its software reports it, in the survey's own coordinates and units. Z is an elevation, "
        "as the points' is, and not the tripod's height."
    )

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        survey = self.surveyor.record
        self._name, said = self.surveyor.survey, survey.sensing if survey else Sensing()
        found = self.session.results.field.lai.sample(self._name)
        is_tripod = said.position or not said and found and found.sensor == "tripod"
        box = QComboBox()
        for sensor, words in ({"": "Tell it from the points"} | SENSOR_NAMES).items():
            box.addItem(words, sensor)
        box.setCurrentIndex(box.findData("tripod" if is_tripod else said.sensor))
        self.sensor = self.ask("Sensor", box)
        texts = [f"{value:.15g}" for value in said.position] if said.position else [""] * 3
        self.axes = [self.ask(a, QLineEdit(text)) for a, text in zip("XYZ", texts, strict=True)]
        self._place: Place | None = None

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        self._place, field = None, self.session.results.field
        for box in self.axes:
            box.setEnabled(self.sensor.currentData() == "tripod")
        if not (survey := self.session.project.surveys.get(self._name)):
            raise InputError("Open a survey first.")
        if (position := self._sensing().position) and self._name == self.surveyor.survey:
            self._place = tripod_place(field, survey, position)
        return ()

    def edit(self, plots: Sequence[Plot]) -> Edit:
        return lai_edits.set_sensing(self.session.project, self._name, self._sensing())

    def summary(self, plots: Sequence[Plot]) -> str:
        return f"This changes {self._name}."

    def draw(self, painter: QPainter) -> None:
        if self._place:
            draw_tripod(painter, self.map, self._place, SELECTED)

    def _sensing(self) -> Sensing:
        sensor, texts = self.sensor.currentData(), [box.text().strip() for box in self.axes]
        if sensor != "tripod":
            return Sensing(sensor)
        if not all(texts):
            raise InputError("Type the scanner's X, Y and Z.")
        x, y, z = map(typed_number, texts)
        return Sensing(sensor, (x, y, z))
