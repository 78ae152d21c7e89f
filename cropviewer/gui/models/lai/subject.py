"""Leaf area index, as a subject of the workspace."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction

from cropviewer.core.lai import SCANNER_KINDS, SENSORS, lai_subject
from cropviewer.gui.field.tools.sensor import SENSOR_NAMES
from cropviewer.gui.models.form import Start, training_cache
from cropviewer.gui.models.lai.card import lai_page
from cropviewer.gui.models.lai.comparison import ComparisonForm
from cropviewer.gui.models.lai.readings_form import ReadingsForm
from cropviewer.gui.models.lai.simulation_form import SimulationForm
from cropviewer.gui.models.lai.standings_view import StandingsView
from cropviewer.gui.models.lai.tuner import Tuner
from cropviewer.gui.models.scoring import Scores, Scoring
from cropviewer.gui.models.subject import Subject
from cropviewer.gui.session import Session
from cropviewer.lai.recipes import FEWEST_SCENES, MOST_SCENES
from cropviewer.lai.surface_model import SURFACE_SUBJECT
from cropviewer.learning.cards import Card, shipped_model
from cropviewer.project import lai_edits
from cropviewer.workflows.lai_models import evaluate_lai, train_lai

_SENSORS: dict[str, str] = {lai_subject(k): k for k in SCANNER_KINDS} | {SURFACE_SUBJECT: "photos"}
_WORKFLOWS = {"train_lai": train_lai}
_KINDS = {subject: SENSOR_NAMES[sensor] for subject, sensor in _SENSORS.items()}
_TEST_SCENES = 100


class LaiModels(Subject):
    title = "Leaf area index"
    hint = "Select a model to read its card. Each sensor has its own model in use."
    kinds = _KINDS
    workflows = _WORKFLOWS

    def __init__(self, session: Session, start: Start, import_readings: QAction) -> None:
        super().__init__(session)
        self.tuner = Tuner(session)
        self.readings = ReadingsForm(session, self.tuner, import_readings)
        self.standings = StandingsView(session, self.tuner)
        self.simulation = SimulationForm(session, start, self._model_for)
        self.comparison = ComparisonForm(session)
        self.forms = {
            "Improve with my readings": self.readings,
            "Train on simulation": self.simulation,
            "Compare methods": self.comparison,
        }
        self.reports = {"Against my readings": self.standings, "Methods": self.comparison.report}
        self.tuner.saved.connect(self.made)
        self.readings.start.clicked.connect(lambda: self.reported.emit(self.standings))
        self.comparison.compared.connect(lambda: self.reported.emit(self.comparison.report))

    @property
    def shipped(self) -> list[Path]:
        return [shipped_model(lai_subject(kind)) for kind in SCANNER_KINDS]

    @property
    def in_use(self) -> list[Path]:
        return list(map(self._model_for, SENSORS))

    @property
    def is_wanted(self) -> bool:
        return self._session.results.field.lai.is_on

    def use(self, card: Card, file: str) -> None:
        edit = lai_edits.use_lai_model(self._session.project, _SENSORS[card.subject], file)
        if self._session.do(edit) and not self.is_wanted:
            self._session.news.emit("It will be used once you turn LAI on in Field.")

    def page(self, card: Card, scores: Scores) -> str:
        return lai_page(card, scores)

    def scoring(self, path: Path, card: Card) -> Scoring | None:
        if card.subject == SURFACE_SUBJECT:
            return None
        work = training_cache(self._session.project)
        return Scoring(
            "Fields to simulate",
            (FEWEST_SCENES, MOST_SCENES, _TEST_SCENES),
            lambda scenes, seed: partial(evaluate_lai, path, scenes=scenes, seed=seed, work=work),
        )

    def _model_for(self, sensor: str) -> Path:
        """For photos with no calibration, there is no such file."""
        project = self._session.project
        own = project.settings.lai_model(sensor)
        return project.models / own if own else shipped_model(lai_subject(sensor))
