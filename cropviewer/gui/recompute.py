"""Keeps the project's results in step with its ears, plots and settings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from typing import Any

from PySide6.QtCore import QObject, QTimer

from cropviewer.gui.background import Activity
from cropviewer.gui.session import Session
from cropviewer.gui.stepwise import Stepwise
from cropviewer.jobs.worker import Failed
from cropviewer.project.store import Project
from cropviewer.project.tables import Shelf, Table
from cropviewer.workflows.aligning import run_align_tasks
from cropviewer.workflows.backlog import Backlog
from cropviewer.workflows.ear_tasks import run_ball_tasks, run_ear_tasks
from cropviewer.workflows.field_biomass import estimate_biomass
from cropviewer.workflows.lai_tasks import run_lai_tasks
from cropviewer.workflows.plot_tasks import run_plot_tasks
from cropviewer.workflows.results import Results

_FEW = 2
_MOST_SHARING = 500  # more in a chunk would stall the window while they are stored


@dataclass(frozen=True)
class Chore:
    doing: str
    pending: Callable[[Results], Backlog[Any]]
    run: Callable[..., dict[str, Any]]
    table: Callable[[Project], Table[Any] | Shelf[Any]]
    lane_for_few: str
    lane_for_many: str
    chunk: int  # with 1, each task is long enough to show its own progress
    outranks: Callable[[Any], bool] = lambda stored: False  # the user set it while the work ran
    tells_problems: bool = True  # or else its workspace shows them
    share_work: Callable[[Any, Any], bool] = lambda one, other: False  # and so a chunk too

    def first_chunk(self, tasks: Iterable[Any]) -> list[Any]:
        rest = iter(tasks)
        some = list(islice(rest, self.chunk))
        return [*some, *takewhile(partial(self.share_work, some[-1]), islice(rest, _MOST_SHARING))]


CHORES = (
    Chore(
        "Measuring ears",
        Results.pending_ears,
        run_ear_tasks,
        lambda p: p.ear_results,
        "clicks",
        "batch",
        25,
    ),
    Chore(
        "Measuring reference balls",
        lambda results: Backlog.of(results.pending_balls()),
        run_ball_tasks,
        lambda p: p.ball_results,
        "photos",
        "batch",
        25,
    ),
    Chore(
        "Aligning surveys",
        lambda results: Backlog.of(results.field.pending_alignments()),
        run_align_tasks,
        lambda p: p.alignments,
        "surveys",
        "surveys",
        1,
        lambda stored: stored.by_hand,
    ),
    Chore(
        "Measuring plots",
        lambda results: results.field.pending_plots(),
        run_plot_tasks,
        lambda p: p.plot_results,
        "field",
        "field",
        100,
    ),
    Chore(
        "Estimating LAI",
        lambda results: results.field.lai.pending(),
        run_lai_tasks,
        lambda p: p.lai_results,
        "estimates",
        "estimates",
        32,
        tells_problems=False,
    ),
    Chore(
        "Estimating biomass",
        lambda results: results.field.biomass.pending(),
        estimate_biomass,
        lambda p: p.biomass_results,
        "estimates",
        "estimates",
        64,
        tells_problems=False,
        share_work=lambda one, other: bool(one.peers) and one.peers == other.peers,
    ),
)


class Recomputer(QObject):
    """Works a chunk at a time, so that results are stored as they come and clicks get a turn."""

    def __init__(self, session: Session, chore: Chore) -> None:
        super().__init__(session)
        self._session, self._chore = session, chore
        self._held: set[str] = set()  # failed or cancelled, and not tried again until asked
        self._activity: Activity | None = None
        self._most = 0
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._continue)
        self._steps = Stepwise(session, self._continue, self)
        session.changed.connect(self._soon.start)
        session.leaving.connect(self._rest)

    def retry(self) -> None:
        self._held.clear()
        self._soon.start()

    def _pending(self) -> Backlog[Any]:
        return self._chore.pending(self._session.results).without(self._held)

    def _continue(self) -> None:
        background, chore = self._session.background, self._chore
        if background.is_running(self):
            return
        if (tasks := self._steps.read(self._pending)) is None:
            return
        if not tasks:
            self._rest()
            return
        self._most = max(self._most, len(tasks))
        if self._most > _FEW:
            self._activity = self._activity or Activity(chore.doing, self._hold)
            self._activity.share = 1 - len(tasks) / self._most
            background.show(self._activity)
        lane = chore.lane_for_many if self._most > _FEW else chore.lane_for_few
        work = partial(chore.run, chore.first_chunk(tasks))
        label = chore.doing * (chore.chunk == 1)
        background.run(lane, work, self._store, self._failed, slot=self, rank=2, label=label)

    def _store(self, results: dict[str, Any]) -> None:
        table = self._chore.table(self._session.project)
        stored = table.records if isinstance(table, Table) else {}
        wanted = (k for k in results if not (k in stored and self._chore.outranks(stored[k])))
        problems = [result.problem for result in results.values() if result.problem]
        if not self._session.store(table.put(key, results[key]) for key in wanted):
            self._hold()
        elif problems and self._chore.tells_problems:
            self._session.problem.emit(problems[0])

    def _failed(self, failure: Failed) -> None:
        self._session.problem.emit(f"{failure.message} Press F5 to measure again.")
        self._hold()

    def _hold(self) -> None:
        self._held.update(self._pending().keys)
        self._session.background.drop(self)
        self._session.news.emit("Measuring has stopped. F5 takes it up again.")
        self._rest()

    def _rest(self) -> None:
        self._soon.stop()
        self._session.background.hide(self._activity)
        self._activity, self._most = None, 0
