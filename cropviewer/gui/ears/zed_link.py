"""The window's line to a ZED, whose SDK runs in a worker of its own."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from cropviewer.core.ears import Tie
from cropviewer.formats.zed import NoFrameError
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Event, Finished, Job, Progressed, Worker
from cropviewer.project.edits import Edit
from cropviewer.workflows import viewfinder
from cropviewer.workflows.imports import Inventory
from cropviewer.workflows.viewfinder import Preview, Shot
from cropviewer.workflows.zed import CRASHED

_BETWEEN_FRAMES_MS, _AFTER_NO_FRAME_MS = 30, 300
_SILENT_MS = 30_000
_CLOSING_MS = 3000


class ZedLink(QObject):
    """Asks one thing at a time, so pictures never pile up and a capture waits for at most one."""

    opened = Signal(int)  # with this many frames; 0 for a camera
    seen = Signal(object)  # a Preview, or why there is none
    shot = Signal(object, bool)  # a Shot that is in the project, and whether it is new there
    missed = Signal(str)  # why a capture was not made
    lost = Signal(str)  # the link has stopped
    _reported = Signal(object, object, object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._worker: Worker | None = None
        self._retired: list[Worker] = []
        self._live = self._busy = False
        self._wanted: int | None = None  # the frame to look at next
        self.waiting: deque[tuple[int, Tie]] = deque()  # each capture's frame, plot and plant
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(lambda: self.look(0))
        self._silence = QTimer(self, singleShot=True, interval=_SILENT_MS)
        self._silence.timeout.connect(lambda: self._lose("The ZED SDK has stopped answering."))
        self._reported.connect(self._receive)
        session.leaving.connect(self._shut)

    def start(self, recording: Path | None) -> None:
        self.stop()
        self._worker, self._live = Worker(), recording is None
        self._ask(partial(viewfinder.open_zed, recording), self._opened)
        self._silence.stop()  # the SDK takes minutes to prepare its model the first time

    def stop(self) -> None:
        """Lets the SDK release the camera, but does not count on it."""
        worker, self._worker = self._worker, None
        self._busy, self._wanted = False, None
        self.waiting.clear()
        self._pause.stop()
        self._silence.stop()
        if worker:
            self._retired.append(worker)
            if worker.pid:
                worker.submit(Job(viewfinder.close_zed, lambda _: worker.close(wait=False)))
            QTimer.singleShot(_CLOSING_MS, self, partial(worker.close, wait=False))

    def look(self, frame: int) -> None:
        self._wanted = frame
        self._continue()

    def shoot(self, frames: Iterable[int], tie: Tie) -> None:
        self.waiting.extend((frame, tie) for frame in frames)
        self._continue()

    def skip_waiting(self) -> None:
        """All but the capture that is being saved."""
        while len(self.waiting) > 1:
            self.waiting.pop()

    def _continue(self) -> None:
        if self._busy:
            return
        if self.waiting:
            known = Inventory.of(self._session.project)
            self._ask(partial(viewfinder.shoot, known, self.waiting[0][0]), self._shot)
        elif (frame := self._wanted) is not None:
            self._wanted = None
            self._ask(partial(viewfinder.look, frame), self._looked)

    def _ask(self, work: Callable[[], object], done: Callable[[Any], None]) -> None:
        if worker := self._worker:
            self._busy = True
            self._silence.start()
            worker.submit(Job(work, partial(self._reported.emit, worker, done)))

    def _receive(self, worker: Worker, done: Callable[[Any], None], event: Event) -> None:
        if worker is not self._worker or isinstance(event, Progressed):
            return
        self._silence.stop()
        if isinstance(event, Finished):
            done(event.result)
            self._busy = False
            self._continue()
        else:
            self._lose(event.message if worker.pid else CRASHED)

    def _opened(self, frames: int) -> None:
        self._wanted = 0
        self.opened.emit(frames)

    def _looked(self, sight: Preview | NoFrameError) -> None:
        if self._live:
            found = isinstance(sight, Preview)
            self._pause.start(_BETWEEN_FRAMES_MS if found else _AFTER_NO_FRAME_MS)
        self.seen.emit(sight)

    def _shot(self, shot: Shot | NoFrameError) -> None:
        (frame, tie), project = self.waiting.popleft(), self._session.project
        if isinstance(shot, NoFrameError):
            self.missed.emit(f"{'That' if self._live else f'Frame {frame}'} was not saved. {shot}")
            return
        name = shot.record.name
        is_new, changes = name not in project.captures, [project.captures.put(name, shot.record)]
        if tie.plot_id and (tie.plant_id or project.ties.get(name, Tie("")).plot_id != tie.plot_id):
            changes.append(project.ties.put(name, tie))
        if self._session.do(Edit(f"capture {name}", tuple(changes))):
            self.shot.emit(shot, is_new)
        else:
            self.missed.emit(f"{name} is in {shot.record.root}, but the project cannot be saved.")

    def _lose(self, cause: str) -> None:
        unsaved = " The last capture that you asked for was not made." * bool(self.waiting)
        self.stop()
        self.lost.emit(cause + unsaved)

    def _shut(self) -> None:
        self.stop()
        while self._retired:
            self._retired.pop().close()
