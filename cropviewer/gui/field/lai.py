"""Turns LAI on, and says what to do about a survey that has none."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout

from cropviewer.core.lai import PlotLai
from cropviewer.gui.actions import Actions
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button, label
from cropviewer.project import lai_edits
from cropviewer.project.edits import Edit

_NO_PULSES = "This survey has no laser pulses, as from photos, so its LAI needs a calibration. "
_IN_THE_DEMO = "The demo's surveys are like clouds from photos, and LAI needs a laser's pulses."
_SENSOR_MAY_HELP = {
    "no_scanner": "Give its position…",
    "bad_scanner": "Correct its position…",
    **dict.fromkeys(("no_pulses", "not_one_scan", "wrong_model"), "Set the sensor…"),
}


def switch_lai(session: Session, on: bool) -> bool:
    before = session.results.field.joined.meanings
    if not session.do(lai_edits.switch_lai(session.project, on)):
        return False
    if on:
        session.news.emit("LAI is on. Its models know maize only: for another crop, press Ctrl+Z.")
        after = session.results.field.joined.meanings
        renamed = [f"{a} is now {b}" for a, b in zip(before, after, strict=True) if a != b]
        if renamed:
            session.problem.emit(
                f"Your field book's {', '.join(renamed)}, since the estimates need that name. "
                "To use it as readings, choose File > Import LAI readings."
            )
    return True


class LaiNotice(QFrame):
    """Stays above the map for as long as the survey on it cannot have an LAI."""

    def __init__(self, session: Session, surveyor: Surveyor, actions: Actions) -> None:
        super().__init__()
        self._session, self._surveyor = session, surveyor
        self.setStyleSheet("LaiNotice { background: #d6ecfa } QLabel { color: #06283d }")
        self.text = label(wrap=True)
        self.readings = button("Import readings…", actions["readings"].trigger)
        self.models = button("Open Models", actions["improve"].trigger)
        self.simulate = button("Simulate LiDAR to try it…", actions["simulate"].trigger)
        self.sensor = button("", actions["sensor"].trigger)
        self.reset = button("Stop using it", self._forget_models)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 4, 4, 4)
        layout.addWidget(self.text, 1)
        for one in (self.readings, self.models, self.simulate, self.sensor, self.reset):
            one.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            layout.addWidget(one)
        self.hide()
        surveyor.changed.connect(self._follow)

    def _follow(self) -> None:
        lai = self._session.results.field.lai
        found = lai.sample(self._surveyor.survey) or PlotLai()
        flags = set(found.flags)
        uncalibrated = "no_pulses" in flags and not lai.readings
        is_demo = uncalibrated and bool(self._session.results.truth_columns(of_ears=False))
        if "bad_model" in flags:
            words = f"No plot has an LAI. {found.problem} Put it back and press F5."
        elif is_demo:
            words = _IN_THE_DEMO
        elif "no_pulses" in flags and lai.readings:
            words = _NO_PULSES + "Make one from your readings in Models."
        elif "no_pulses" in flags:
            words = _NO_PULSES + "Import LAI that you measured in some of its plots."
        else:
            words = f"This survey has no LAI. {found.problem}"
        self.text.setText(words)
        self.readings.setVisible(uncalibrated and not is_demo)
        self.simulate.setVisible(is_demo)
        self.models.setVisible(
            "wrong_model" in flags or "no_pulses" in flags and bool(lai.readings)
        )
        remedy = next(filter(None, map(_SENSOR_MAY_HELP.get, found.flags)), "")
        self.sensor.setText(remedy)
        self.sensor.setVisible(bool(remedy) and not is_demo)
        self.reset.setVisible("bad_model" in flags)
        self.setVisible(bool(found.problem) and "bad_survey" not in flags)

    def _forget_models(self) -> None:
        project, unusable = self._session.project, self._session.results.field.lai.unusable
        edits = (lai_edits.use_lai_model(project, sensor, "") for sensor in unusable)
        changes = tuple(change for edit in edits for change in edit.changes)
        self._session.do(Edit("go back to the shipped LAI models", changes))
