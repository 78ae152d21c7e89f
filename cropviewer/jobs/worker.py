"""A spawned process that runs jobs one at a time, and is replaced if it dies."""

import inspect
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

from cropviewer.core.console import ensure_output
from cropviewer.core.errors import CancelledError, CropviewerError, explain
from cropviewer.core.processes import exit_with_parent
from cropviewer.core.progress import Curves
from cropviewer.jobs.warden import entrust
from cropviewer.parallel.spreading import cluster

_REPORT_EVERY_S = 0.1
_GRACE_S = 2.0
_START_AFTER_S = 0.1
_CANCEL, _WRAP_UP = "cancel", "wrap up"  # what a running job can be told
_DIED = "A background worker stopped unexpectedly, perhaps for lack of memory. Nothing was lost."


@dataclass(frozen=True)
class Progressed:
    share: float
    doing: str
    curves: Curves | None = None


@dataclass(frozen=True)
class Finished:
    result: Any


@dataclass(frozen=True)
class Failed:
    message: str
    cancelled: bool = False


Event = Progressed | Finished | Failed
_CANCELLED = Failed("Cancelled.", cancelled=True)


@dataclass(eq=False)
class Job:
    """`work` travels by name, so it is a module's function or a `partial` of one.

    It is given `progress` and `watch` if it takes them. `report` is called on another thread, and
    its last event is always Finished or Failed.
    """

    work: Callable[..., Any]
    report: Callable[[Event], None]
    rank: int = 0  # the lowest waiting runs next
    scheduler: str = ""  # of the cluster for its batch work
    cancelled_at: float | None = field(default=None, init=False)
    wrapping_up: bool = field(default=False, init=False)  # its `watch` answers True


class Worker:
    def __init__(self, niceness: int = 0, disposable: bool = False) -> None:
        """A disposable worker is killed if a cancelled job does not stop by itself."""
        self._niceness, self._disposable = niceness, disposable
        self._waiting: list[Job] = []
        self._wake = threading.Condition()
        self._closed = self._held = False
        self._process: BaseProcess | None = None
        self._pipe: Any = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        process = self._process
        return process.pid if process else None

    @property
    def ended(self) -> bool:
        return not self._thread.is_alive()

    def submit(self, job: Job) -> None:
        with self._wake:
            self._waiting.append(job)
            self._wake.notify()

    def cancel(self, job: Job) -> None:
        job.cancelled_at = job.cancelled_at or time.monotonic()

    def hold(self, held: bool) -> None:
        """Freezes the process, or lets it go on. Niceness leaves it too much of a small CPU."""
        if held != self._held and (pid := self.pid):
            self._held = held
            with suppress(psutil.Error, OSError):
                if held:
                    entrust(pid)
                    psutil.Process(pid).suspend()
                else:
                    psutil.Process(pid).resume()

    def close(self, wait: bool = True) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()
        if wait:
            self._thread.join()

    def _serve(self) -> None:
        while job := self._next():
            try:
                outcome = _CANCELLED if job.cancelled_at else self._run(job)
            except (EOFError, OSError):
                self._stop()
                outcome = _CANCELLED if job.cancelled_at or self._closed else Failed(_DIED)
            job.report(outcome)
        self._stop()

    def _next(self) -> Job | None:
        with self._wake:
            self._wake.wait_for(lambda: self._waiting or self._closed)
            if self._closed:
                return None
            job = min(self._waiting, key=lambda waiting: waiting.rank)
            self._waiting.remove(job)
            return job

    def _run(self, job: Job) -> Finished | Failed:
        if not (self._process and self._process.is_alive()):
            self._start()
        self._pipe.send((job.work, job.scheduler))
        told = None
        while not self._closed:
            order = _CANCEL if job.cancelled_at else _WRAP_UP if job.wrapping_up else None
            if order != told:
                self._pipe.send(told := order)
            if (
                job.cancelled_at
                and self._disposable
                and time.monotonic() > job.cancelled_at + _GRACE_S
            ):
                break
            if self._pipe.poll(0.05):
                event: Event = self._pipe.recv()
                if not isinstance(event, Progressed):
                    return event
                job.report(event)
        self._stop()
        return _CANCELLED

    def _start(self) -> None:
        self._stop()
        # Whatever needs a new worker has just changed the window. Let that be drawn first.
        time.sleep(_START_AFTER_S)
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs, self._niceness))
        with theirs:
            process.start()
        self._process = process

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process, self._held = None, False


def _work(pipe: Connection, niceness: int) -> None:
    """The worker's side. An order that comes after its job has ended is passed over."""
    exit_with_parent()
    ensure_output()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(niceness)
    elif niceness:
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    with suppress(EOFError, ConnectionError):
        while True:
            if isinstance(message := pipe.recv(), tuple):
                work, scheduler = message
                with cluster(scheduler):
                    pipe.send(_attempt(work, pipe))


class _Reporter:
    """A running job's line to whoever waits for it."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._wrap_up = pipe, False
        self._now = self._sent = Progressed(0, "")
        self._sent_at = 0.0

    def progress(self, share: float, doing: str) -> None:
        self._now = Progressed(share, doing, self._now.curves)
        self._exchange(news=doing != self._sent.doing)

    def watch(self, curves: Curves) -> bool:
        self._now = replace(self._now, curves=curves)
        self._exchange(news=not self._sent.curves or curves.checks != self._sent.curves.checks)
        return self._wrap_up

    def _exchange(self, news: bool) -> None:
        while self._pipe.poll():
            if self._pipe.recv() == _CANCEL:
                raise CancelledError
            self._wrap_up = True
        if news or time.monotonic() > self._sent_at + _REPORT_EVERY_S:
            self._sent, self._sent_at = self._now, time.monotonic()
            self._pipe.send(self._now)


def _attempt(work: Callable[..., Any], pipe: Connection) -> Finished | Failed:
    reporter = _Reporter(pipe)
    offered = {"progress": reporter.progress, "watch": reporter.watch}
    try:
        taken = inspect.signature(work).parameters
        return Finished(work(**{name: offered[name] for name in offered if name in taken}))
    except CancelledError:
        return _CANCELLED
    except Exception as error:
        if not isinstance(error, CropviewerError | OSError):
            traceback.print_exc()
        return Failed(explain(error))
