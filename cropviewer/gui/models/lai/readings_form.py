"""Says what improving a model still needs, and starts the comparison."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.lai import SENSORS
from cropviewer.core.readings import MOST_DAYS
from cropviewer.gui.field.lai import switch_lai
from cropviewer.gui.field.tools.sensor import SENSOR_NAMES
from cropviewer.gui.models.advanced import Ticks, number_box, seed_box, value_box
from cropviewer.gui.models.form import Form
from cropviewer.gui.models.lai.costs import duration
from cropviewer.gui.models.lai.tuner import SLOT, Tuner
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice, button
from cropviewer.lai.recipes import MOST_SCENES, MOST_STEPS
from cropviewer.lai.transfer.strategies import (
    FEWEST_PLOTS,
    FEWEST_SAMPLES,
    FOR_LIDAR,
    QUICK,
    STRATEGIES,
    Budget,
)
from cropviewer.learning.folds import FOLDS

_SLOW = tuple(name for name in FOR_LIDAR if name not in QUICK)
_NO_READINGS = (
    "Import the LAI that you measured in some plots: a table of plot_id, lai and date.\n"
    "Read 20 plots or more, from the thinnest to the densest. "
    f"It takes {FEWEST_SAMPLES} readings in {FEWEST_PLOTS} plots at the least."
)
_FOR_LIDAR = (
    "It tries ways of correcting the model, tests each on plots that it did not learn from, and "
    "offers the winner."
)
_FOR_PHOTOS = (
    "A cloud from photos has no pulses. Its LAI is calibrated on height, cover and volume, and "
    "tested on plots that were kept out."
)


class ReadingsForm(Form):
    def __init__(self, session: Session, tuner: Tuner, import_readings: QAction) -> None:
        super().__init__(session)
        self._tuner = tuner
        self.sensor, self.effort = Choice(self._describe), Choice(self._describe)
        self.steps, self.scenes = number_box(MOST_STEPS, 50), number_box(MOST_SCENES, 50)
        self.days = value_box(0, MOST_DAYS, NEAR_DAYS, unit=" days of a survey")
        self.slow, self.seed = Ticks({n: STRATEGIES[n].title for n in _SLOW}, across=2), seed_box()
        self.add = button("Import readings…", import_readings.trigger)
        self.switch = button("Turn LAI on", lambda: switch_lai(session, True))
        self.start = button("Compare", self._start, "school")
        self.stop = button("Stop and keep what is done", tuner.stop, "flag-checkered")
        self.stop.hide()
        self._arrange(
            {"For": self.sensor, "Try": self.effort},
            {
                "Readings within": self.days,
                "Slow ways to try": self.slow,
                "Steps of a slow way": self.steps,
                "Scenes to pool": self.scenes,
                "Seed": self.seed,
            },
            self.add, self.switch, None, self.stop, self.start,
        )  # fmt: skip
        for signal in (session.changed, tuner.changed, self.slow.changed):
            signal.connect(self._describe)
        for box in (self.steps, self.scenes):
            box.valueChanged.connect(self._describe)
        session.background.activities_changed.connect(
            self._show_activity, Qt.ConnectionType.QueuedConnection
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._describe()

    def _start(self) -> None:
        with self._session.guarded():
            steps, scenes = self._spending()
            budget, days = Budget(steps, scenes, int(self.seed.value())), int(self.days.value())
            slow = self.slow.chosen or (_SLOW if self.effort.chosen == "all" else ())
            self._tuner.compare(self.sensor.chosen, days, budget, slow)

    def _spending(self) -> tuple[int, int]:
        return int(self.steps.value()) or Budget.steps, int(self.scenes.value()) or Budget.scenes

    def _describe(self) -> None:
        if not self.isVisible():
            return
        lai, running, lacking = (
            self._session.results.field.lai,
            self._tuner.is_running,
            self._lack(),
        )
        self._offer_choices()
        self.sensor.setEnabled(not running)
        self.effort.setEnabled(not (running or self.slow.chosen))
        self.switch.setVisible(bool(lai.readings) and not lai.is_on)
        self.stop.setVisible(running)
        self.start.setVisible(not running)
        self.start.setEnabled(not lacking)
        if running:
            self._show_activity()
        elif lacking:
            self._say(lacking)
        else:
            count = f"Readings that match a plot and a survey: {lai.readings.used}."
            plan = _FOR_PHOTOS if self.sensor.chosen == "photos" else _FOR_LIDAR
            failure = self._tuner.problem if self._tuner.is_current else ""
            self._say(failure or lai.readings.problem or f"{count}\n{plan}")

    def _offer_choices(self) -> None:
        field, (steps, scenes) = self._session.results.field, self._spending()
        samples = filter(None, (field.lai.sample(survey.name) for survey in field.crops))
        if not field.lai.pending():  # or a sensor could vanish, and take the user's choice along
            found = {one.sensor for one in samples}
            self.sensor.offer({name: SENSOR_NAMES[name] for name in SENSORS if name in found})
        cost = duration(scenes, steps * FOLDS * len(_SLOW))
        self.effort.offer(
            {
                "quick": "The quick ways (seconds)",
                "all": f"Also the slow ways, which retrain every layer ({cost})",
            }
        )
        self._questions.setRowVisible(self.sensor, self.sensor.count() > 1)
        self._questions.setRowVisible(self.effort, self.sensor.chosen != "photos")

    def _lack(self) -> str:
        """What has to be done first, if anything."""
        field = self._session.results.field
        if not (field.crops and self._session.project.plots):
            return "It needs a survey of the crop, and its plots. Open them in Field."
        if not field.lai.readings:
            return _NO_READINGS
        if not field.lai.is_on:
            return "LAI is off in this project. The shipped models know maize only."
        if field.lai.unusable:
            return " ".join([*field.lai.unusable.values(), "Use another model from the list."])
        if field.pending_alignments() or field.pending_plots() or field.lai.pending():
            return "Waiting for the plots to be measured. If that has stopped, press F5."
        return ""

    def _show_activity(self) -> None:
        if activity := self._session.background.activity(SLOT):
            self._say(", ".join(filter(None, [activity.doing, activity.time_left])) + "…")
