"""Has the capture on screen searched for ears, and then those that the user will come to."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from cropviewer.core.marking import Marking
from cropviewer.gui.ears.sam import SamService
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.workflows.suggesting import SuggestTask, cached_suggestions, run_suggest_task

_SLOT = "suggest"


class Scout(QObject):
    changed = Signal()  # a search ended
    cancelled = Signal()

    def __init__(self, session: Session, sam: SamService) -> None:
        super().__init__(session)
        self._session, self._sam = session, sam
        self._searching: tuple[Path, bool] | None = None  # what for, and whether it is on screen
        self._failed: set[Path] = set()
        self._read: dict[Path, list[Marking]] = {}

    def found(self, capture: str) -> list[Marking] | None:
        """None until the capture has been searched."""
        if not (task := self._task(capture)):
            return None
        if task.path not in self._read and (cached := cached_suggestions(task)) is not None:
            self._read[task.path] = cached
        return self._read.get(task.path)

    def has_failed(self, capture: str) -> bool:
        task = self._task(capture)
        return task is not None and task.path in self._failed

    def go_on(self) -> None:
        """A search shares the encoder's worker, and gives way to it, since clicks wait for that."""
        sam, background = self._sam, self._session.background
        todo = (c for c in sam.wanted if sam.is_ready(c) and self.found(c) is None)
        capture = next((c for c in todo if not self.has_failed(c)), "")
        if sam.is_encoding or not (task := self._task(capture)):
            background.drop(_SLOT)
            return
        on_screen = capture == sam.wanted[0]
        if not (background.is_running(_SLOT) and self._searching == (task.path, on_screen)):
            self._searching = task.path, on_screen
            background.run(
                "encoder",
                partial(run_suggest_task, task),
                partial(self._done, task.path),
                partial(self._not_done, task.path, on_screen),
                slot=_SLOT,
                rank=4,
                label="Looking for ears" * on_screen,
            )

    def rest(self) -> None:
        self._session.background.drop(_SLOT)
        self._failed.clear()
        self._read.clear()

    def _task(self, capture: str) -> SuggestTask | None:
        project, weights = self._session.project, self._sam.weights
        if weights is None or (record := project.captures.get(capture)) is None:
            return None
        shape, embedding = (
            self._session.results.settings.shape,
            self._sam.embedding(weights, capture),
        )
        return SuggestTask(record.files(project.folder), record.digest, shape, weights, embedding)

    def _done(self, path: Path, found: list[Marking]) -> None:
        self._read[path] = found
        self.changed.emit()

    def _not_done(self, path: Path, on_screen: bool, failure: Failed) -> None:
        self._failed.add(path)
        if on_screen:
            self._session.background.tell(failure)
        (self.cancelled if failure.cancelled else self.changed).emit()
