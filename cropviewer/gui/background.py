"""Runs workflows in worker processes, and brings their answers back to the window's thread."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from cropviewer.core.progress import Curves
from cropviewer.jobs.worker import Event, Failed, Finished, Job, Progressed, Worker

Result = TypeVar("Result")

# Each lane is one long-lived worker, with its niceness. Work in one never waits for another.
LANES = {"clicks": 0, "photos": 0, "field": 0, "views": 0}
LANES |= {"encoder": 5, "batch": 5, "surveys": 5, "estimates": 5}
_LONG_JOB_NICENESS = 10
_DRAWING_MS = 80  # an urgent answer still has to reach the screen


@dataclass(eq=False)
class Activity:
    """Work that the status bar shows, and that the user can cancel."""

    doing: str
    cancel: Callable[[], None]
    share: float = 0.0
    curves: Curves | None = None  # of training
    _timed_from: tuple[float, float] = field(default_factory=lambda: (time.monotonic(), 0.0))

    def advance(self, report: Progressed) -> None:
        # Training has a pace of its own, and a resumed run begins far along.
        if report.curves and not self.curves:
            self._timed_from = time.monotonic(), report.share
        self.share, self.doing, self.curves = report.share, report.doing, report.curves

    @property
    def seconds_left(self) -> float | None:
        spent, done = time.monotonic() - self._timed_from[0], self.share - self._timed_from[1]
        enough = done > (0 if self.curves else 0.02)
        return spent * (1 - self.share) / done if enough and spent > 3 else None

    @property
    def time_left(self) -> str:
        """Empty until it can be told."""
        if (left := self.seconds_left) is None:
            return ""
        if left > 5400:
            return f"{left / 3600:.1f} h left"
        return f"{left / 60:.0f} min left" if left > 90 else f"{left:.0f} s left"


@dataclass(eq=False)
class _Request:
    worker: Worker
    done: Callable[[Any], object]
    failed: Callable[[Failed], object]
    urgent: bool
    job: Job = field(init=False)
    activity: Activity | None = None


class Background(QObject):
    activities_changed = Signal()
    problem = Signal(str)
    _reported = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.lanes = {name: Worker(niceness) for name, niceness in LANES.items()}
        self.activities: list[Activity] = []
        self.scheduler = ""  # of the cluster that jobs with a process of their own may use
        self._requests: dict[Hashable, _Request] = {}
        self._disposables: list[Worker] = []
        self._reported.connect(self._receive)

    @property
    def idle(self) -> bool:
        return not self._requests

    def is_running(self, slot: Hashable) -> bool:
        return slot in self._requests

    def run(
        self,
        lane: str | None,
        work: Callable[..., Result],
        done: Callable[[Result], object] = lambda result: None,
        failed: Callable[[Failed], object] | None = None,
        *,
        slot: Hashable = None,
        rank: int = 0,
        label: str = "",
        urgent: bool = False,
    ) -> None:
        """Runs `work` in a lane or, with no lane, in a process of its own.

        A newer request in the same `slot` replaces this one, whose answer is then never given.
        Work done ahead or in bulk stands still until an `urgent` request is answered and drawn.
        """
        worker = self.lanes[lane] if lane else Worker(_LONG_JOB_NICENESS, disposable=True)
        if not lane:
            self._disposables.append(worker)
        request = _Request(worker, done, failed or self.tell, urgent)
        slot = request if slot is None else slot
        self.drop(slot)
        request.job = Job(
            work, partial(self._relay, slot, request), rank, "" if lane else self.scheduler
        )
        self._requests[slot] = request
        if label:
            request.activity = Activity(label, partial(worker.cancel, request.job))
            self.show(request.activity)
        if urgent:
            self._make_way()
        worker.submit(request.job)

    def activity(self, slot: Hashable) -> Activity | None:
        request = self._requests.get(slot)
        return request.activity if request else None

    def wrap_up(self, slot: Hashable) -> None:
        """Asks training to stop, and to answer with the best that it has."""
        if request := self._requests.get(slot):
            request.job.wrapping_up = True

    def drop(self, slot: Hashable) -> None:
        if request := self._requests.pop(slot, None):
            request.worker.cancel(request.job)
            if request.urgent:
                self._make_way()
            self.hide(request.activity)

    def drop_all(self) -> None:
        for slot in list(self._requests):
            self.drop(slot)

    def tell(self, failure: Failed) -> None:
        if not failure.cancelled:
            self.problem.emit(failure.message)

    def show(self, activity: Activity) -> None:
        if activity not in self.activities:
            self.activities.append(activity)
        self.activities_changed.emit()

    def hide(self, activity: Activity | None) -> None:
        if activity in self.activities:
            self.activities.remove(activity)
            self.activities_changed.emit()

    def close(self) -> None:
        self.drop_all()
        for wait in (False, True):
            for worker in [*self.lanes.values(), *self._disposables]:
                worker.close(wait)

    @contextmanager
    def thawed(self) -> Iterator[None]:
        """No worker stands still meanwhile, so any lock that one holds will be freed."""
        self._hold(False)
        try:
            yield
        finally:
            self._make_way()

    def _make_way(self) -> None:
        self._hold(any(request.urgent for request in self._requests.values()))

    def _hold(self, held: bool) -> None:
        for worker in [*(self.lanes[name] for name in LANES if LANES[name]), *self._disposables]:
            worker.hold(held)

    def _relay(self, slot: Hashable, request: _Request, event: Event) -> None:
        """Called on the worker's thread; the signal crosses to ours."""
        self._reported.emit((slot, request), event)

    def _receive(self, origin: tuple[Hashable, _Request], event: Event) -> None:
        slot, request = origin
        if isinstance(event, Progressed):
            if request.activity in self.activities:
                request.activity.advance(event)
                self.activities_changed.emit()
            return
        if request.worker in self._disposables:
            request.worker.close(wait=False)  # it stays listed, so that closing waits for it
            self._disposables = [worker for worker in self._disposables if not worker.ended]
        if self._requests.get(slot) is not request:
            return
        del self._requests[slot]
        if request.urgent:
            QTimer.singleShot(_DRAWING_MS, self, self._make_way)
        self.hide(request.activity)
        if isinstance(event, Finished):
            request.done(event.result)
        else:
            request.failed(event)
