"""Turns LAI on, and says what to do about a survey that has none."""

from cropviewer.core.lai import PlotLai
from cropviewer.gui.actions import Actions
from cropviewer.gui.field.notice import Notice, add_estimates
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button
from cropviewer.project import lai_edits
from cropviewer.project.edits import Edit

_NO_PULSES = "This survey has no laser pulses, as from photos, so its LAI needs a calibration. "
_IN_THE_DEMO = "The demo's surveys are like clouds from photos, and LAI needs a laser's pulses."
_AS_READINGS = "To use it as readings, choose File > Import > LAI readings."
_SENSOR_MAY_HELP = {
    "no_scanner": "Give its position…",
    "bad_scanner": "Correct its position…",
    **dict.fromkeys(("no_pulses", "not_one_scan", "wrong_model"), "Set the sensor…"),
}


def switch_lai(session: Session, on: bool) -> bool:
    edit = lai_edits.switch_lai(session.project, on)
    if not on:
        return session.do(edit)
    if done := add_estimates(session, edit, _AS_READINGS):
        session.news.emit("LAI is on. Its models know maize only: for another crop, press Ctrl+Z.")
    return done


class LaiNotice(Notice):
    def __init__(self, session: Session, surveyor: Surveyor, actions: Actions) -> None:
        self.readings = button("Import readings…", actions["readings"].trigger)
        self.models = button("Open Models", actions["improve"].trigger)
        self.simulate = button("Simulate LiDAR to try it…", actions["simulate"].trigger)
        self.sensor = button("", actions["sensor"].trigger)
        self.reset = button("Stop using it", lambda: _forget_models(session))
        buttons = self.readings, self.models, self.simulate, self.sensor, self.reset
        super().__init__(session, surveyor, *buttons)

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


def _forget_models(session: Session) -> None:
    unusable = session.results.field.lai.unusable
    edits = (lai_edits.use_lai_model(session.project, sensor, "") for sensor in unusable)
    changes = tuple(change for edit in edits for change in edit.changes)
    session.do(Edit("go back to the shipped LAI models", changes))
