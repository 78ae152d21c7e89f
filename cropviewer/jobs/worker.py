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
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

from cropviewer.core.errors import CancelledError, CropviewerError, explain
from cropviewer.core.processes import exit_with_parent

_REPORT_EVERY_S = 0.1
_GRACE_S = 2.0
_START_AFTER_S = 0.1
_DIED = "A background worker stopped unexpectedly, perhaps for lack of memory. Nothing was lost."


@dataclass(frozen=True)
class Progressed:
    share: float
    doing: str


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

    It is given `progress` if it takes that. `report` is called on another thread, and its last
    event is always Finished or Failed.
    """

    work: Callable[..., Any]
    report: Callable[[Event], None]
    rank: int = 0  # the lowest waiting runs next
    cancelled_at: float | None = field(default=None, init=False)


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
            with suppress(psutil.Error):
                (psutil.Process.suspend if held else psutil.Process.resume)(psutil.Process(pid))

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
        self._pipe.send(job.work)
        told = False
        while not self._closed:
            if job.cancelled_at and not told:
                self._pipe.send(None)
                told = True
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
    """The worker's side. A None from the pipe cancels the running job, if there still is one."""
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(niceness)
    elif niceness:
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    with suppress(EOFError, ConnectionError):
        while True:
            if work := pipe.recv():
                pipe.send(_attempt(work, pipe))


def _attempt(work: Callable[..., Any], pipe: Connection) -> Finished | Failed:
    reported_at, reported = 0.0, ""

    def progress(share: float, doing: str) -> None:
        nonlocal reported_at, reported
        if pipe.poll():
            raise CancelledError
        if doing != reported or time.monotonic() > reported_at + _REPORT_EVERY_S:
            reported_at, reported = time.monotonic(), doing
            pipe.send(Progressed(share, doing))

    try:
        reports = "progress" in inspect.signature(work).parameters
        return Finished(work(progress=progress) if reports else work())
    except CancelledError:
        return _CANCELLED
    except Exception as error:
        if not isinstance(error, CropviewerError | OSError):
            traceback.print_exc()
        return Failed(explain(error))
