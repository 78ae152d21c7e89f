"""Fits a model to the project's cuts in a worker, and puts it in use."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from cropviewer.biomass.standings import Standings
from cropviewer.core.biomass import METHODS, QUICK
from cropviewer.gui.background import Activity
from cropviewer.gui.field.notice import add_estimates
from cropviewer.gui.models.form import new_model
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.project.biomass_edits import use_biomass_model
from cropviewer.workflows.biomass_fitting import Fit, Wishes
from cropviewer.workflows.biomass_project import fit_project
from cropviewer.workflows.biomass_records import read_record, record_path, save_standings

_SLOT = "fit biomass"
_LOOK_EVERY_MS = 300
_NO_SKILL = "The new biomass model does not clearly beat the date's mean, so it is not in use."
_CRASHED = "{} failed, so only the quick methods are kept. {}"
_OVERTAKEN = "{} during the fit, so the new biomass model is not in use."


class Fitter(QObject):
    changed = Signal()
    made = Signal(Path)
    passed_over = Signal(str)  # why the new model was not put in use

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.wishes = Wishes()
        self.so_far: Standings | None = None  # while it runs
        self.is_stopping = False
        self.problem = ""
        self.crash = ""  # why the last fit had to start again, without its networks
        self._shown = Path()  # beside which the worker leaves the standings so far
        self._looking = QTimer(self, interval=_LOOK_EVERY_MS)
        self._looking.timeout.connect(self._look)
        session.opened.connect(self._opened)
        session.edited.connect(self._forget_problem)

    @property
    def activity(self) -> Activity | None:
        return self._session.background.activity(_SLOT)

    @property
    def to_come(self) -> list[str]:
        """Methods, the one under way among them."""
        if not self.so_far or self.is_stopping:
            return []
        tried = self.wishes.tried(len(self.so_far.samples))
        return [method for method in tried if method not in self.so_far.estimates]

    def fit(self, wishes: Wishes, crash: str = "") -> None:
        project, self.crash = self._session.project, crash
        out = new_model(project, "biomass")
        self.wishes, self.problem, self._shown = wishes, "", project.cache / out.name
        show = partial(save_standings, self._shown)
        work = partial(fit_project, project.folder, out, wishes, show=show)
        done = partial(self._fitted, out)
        self._session.background.run(None, work, done, self._failed, slot=_SLOT, label="Fitting")
        self._looking.start()
        self.changed.emit()

    def stop(self) -> None:
        """The methods that are done are kept, and one of them is saved."""
        self.is_stopping = True
        self._session.background.wrap_up(_SLOT)
        self.changed.emit()

    def cancel(self) -> None:
        self._session.background.drop(_SLOT)
        self._end()

    def use(self, file: str) -> bool:
        return add_estimates(self._session, use_biomass_model(self._session.project, file))

    def _look(self) -> None:
        if (record := read_record(self._shown)) and record.standings is not self.so_far:
            self.so_far = record.standings
            self.changed.emit()

    def _fitted(self, out: Path, fit: Fit) -> None:
        session, record = self._session, read_record(out)
        self.made.emit(out)
        self._end()
        if record and (change := session.results.field.biomass.change_since(record)):
            self.passed_over.emit(_OVERTAKEN.format(change))
        elif not fit.standings.has_skill(fit.method):
            self.passed_over.emit(_NO_SKILL)
        elif self.use(out.name):
            title = METHODS[fit.method]
            session.news.emit(f"“{title}” is in use: see each plot's biomass in Field.")

    def _failed(self, failure: Failed) -> None:
        """A network can take its whole process with it. The quick methods take seconds to redo."""
        lost = [] if failure.cancelled else self.to_come
        self._end("" if failure.cancelled else failure.message)
        if lost:
            crash = _CRASHED.format(METHODS[lost[0]], failure.message)
            self._session.problem.emit(crash)
            use = self.wishes.use if self.wishes.use in QUICK else None
            self.fit(replace(self.wishes, methods=QUICK, use=use), crash)
        else:
            self._session.background.tell(failure)

    def _opened(self) -> None:
        self.crash = ""
        self._end()

    def _forget_problem(self) -> None:
        """An edit may have mended it."""
        if self.problem:
            self.problem = ""
            self.changed.emit()

    def _end(self, problem: str = "") -> None:
        if self._looking.isActive():
            self._looking.stop()
            with self._session.guarded():
                record_path(self._shown).unlink(missing_ok=True)
        self.so_far, self.is_stopping, self.problem = None, False, problem
        self.changed.emit()
