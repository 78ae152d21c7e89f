"""Compares the ways of using the project's readings, and puts the model of one in use."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from cropviewer.gui.models.form import new_model, training_cache
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.lai.transfer.strategies import QUICK, STRATEGIES, Budget
from cropviewer.project import lai_edits
from cropviewer.workflows.lai_transfer import Tuning
from cropviewer.workflows.lai_tuning import tune_project

SLOT = "tune"
_CHANGED = "The project changed during the comparison, so it was stopped. Compare again."
_UNUSED = "The project changed meanwhile, so the new model is not in use yet. Read its card first."


class Tuner(QObject):
    """The quick strategies are one job and each slow one is another, so stopping loses only one."""

    changed = Signal()
    saved = Signal(Path)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tune: Callable[..., Tuning] = tune_project
        self._inputs: object = None
        self.tuning: Tuning | None = None
        self.model: Path | None = None  # that was last saved
        self.to_come: list[str] = []  # slow strategies, the one under way among them
        self.problem = ""
        session.opened.connect(self._forget)

    @property
    def is_running(self) -> bool:
        return self._session.background.is_running(SLOT)

    @property
    def is_current(self) -> bool:
        """Whether the readings, plots, surveys and models are those that were compared."""
        return self._inputs == self._present_inputs()

    @property
    def strategy_in_use(self) -> str:
        """Empty unless the project uses the model that was saved from this comparison."""
        if not (self.tuning and self.model):
            return ""
        chosen = self._session.project.settings.lai_model(self.tuning.sensor)
        return self.tuning.used if chosen == self.model.name else ""

    def compare(self, sensor: str, within_days: int, budget: Budget, slow: Sequence[str]) -> None:
        project = self._session.project
        self._tune = partial(
            tune_project, project.folder, sensor=sensor, within_days=within_days, budget=budget,
            work=training_cache(project),
        )  # fmt: skip
        self.tuning, self.to_come, self._inputs = None, list(slow), self._present_inputs()
        self._run(partial(self._tune, None, strategies=QUICK), self._compared, "Reading the plots")

    def stop(self) -> None:
        self._session.background.drop(SLOT)
        self.to_come = []
        self.changed.emit()

    def use(self, strategy: str) -> None:
        """Saves its model first, in place of trying any strategies that are still to come."""
        if earlier := self.tuning:
            out = new_model(self._session.project, f"{earlier.sensor}-{strategy}")
            work = partial(self._tune, out, strategies=[strategy], use=strategy, earlier=earlier)
            self.to_come = []
            self._run(work, partial(self._saved, out), "Making the model")

    def _run(self, work: Callable[..., Tuning], done: Callable[[Tuning], None], label: str) -> None:
        self.problem = ""
        self._session.background.run(None, work, done, self._failed, slot=SLOT, label=label)
        self.changed.emit()

    def _compared(self, found: Tuning) -> None:
        if self.tuning and self.tuning.key != found.key:
            self._failed(Failed(_CHANGED))
            return
        standings = (self.tuning or found).standings
        for strategy, estimates in found.standings.estimates.items():
            standings = standings.adding(strategy, estimates)
        self.tuning = replace(found, standings=standings)
        untried = [name for name in self.to_come if name not in standings.estimates]
        self.to_come = [] if found.sensor == "photos" else untried
        if self.to_come:
            work = partial(self._tune, None, strategies=self.to_come[:1])
            self._run(work, self._compared, f"Trying “{STRATEGIES[self.to_come[0]].title}”")
        else:
            self.changed.emit()

    def _saved(self, out: Path, found: Tuning) -> None:
        as_shown = self.tuning and self.tuning.key == found.key and self.is_current
        self.tuning, self.model = found, out
        self.saved.emit(out)
        if as_shown:
            self._session.do(lai_edits.use_lai_model(self._session.project, found.sensor, out.name))
            self._session.news.emit("The new model is in use. Ctrl+Z goes back to the one before.")
        else:
            self._session.problem.emit(_UNUSED)
        self.changed.emit()

    def _failed(self, failure: Failed) -> None:
        self.to_come, self.problem = [], "" if failure.cancelled else failure.message
        self._session.background.tell(failure)
        self.changed.emit()

    def _forget(self) -> None:
        self.tuning, self.to_come, self.problem = None, [], ""
        self.changed.emit()

    def _present_inputs(self) -> object:
        field = self._session.results.field
        return (
            list(self._session.project.lai_readings.values()),
            [survey.date for survey in field.crops],
            field.project.plots.records.copy(),
            [field.lai.basis_in(survey.name) for survey in field.crops],
        )
