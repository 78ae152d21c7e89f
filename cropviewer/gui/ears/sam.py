"""Gets SAM ready, and has photos encoded before they are clicked."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from cropviewer.core.ears import Prompt
from cropviewer.core.region import Region
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.workflows import clicks


class SamService(QObject):
    changed = Signal()  # a photo became ready, or SAM failed

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.unavailable = False
        self._checkpoint: str | None = None  # the setting that `weights` is for
        self.weights: Path | None = None
        self.wanted: Sequence[str] = ()
        self._encoding = ""
        self._unreadable: set[str] = set()
        session.opened.connect(self._forget)

    @property
    def is_encoding(self) -> bool:
        return self._session.background.is_running("encode")

    def embedding(self, weights: Path, capture: str) -> Path:
        project = self._session.project
        return clicks.embedding_path(project.cache, weights, project.captures[capture].photo_digest)

    def is_ready(self, capture: str) -> bool:
        if self.weights is None or capture not in self._session.project.captures:
            return False
        return self.embedding(self.weights, capture).exists()

    def want(self, captures: Sequence[str]) -> None:
        """The captures to encode, most urgent first."""
        shown = captures[:1] != self.wanted[:1]
        self.wanted = captures
        if captures and self._checkpoint != self._session.results.settings.sam_checkpoint:
            self._start()
        self._encode_next()
        if shown:
            self._preload()

    def retry(self) -> None:
        self._unreadable.clear()
        if self.unavailable:
            self._start()
        self._encode_next()

    def ask(
        self, capture: str, prompt: Prompt, slot: Hashable, done: Callable[[list[Region]], object]
    ) -> None:
        """Asks for masks, if the photo is ready. Otherwise ask again on `changed`."""
        if self.weights and self.is_ready(capture):
            path = self.embedding(self.weights, capture)
            work = partial(clicks.find_masks, self.weights, path, prompt)
            self._session.background.run("clicks", work, done, slot=slot, urgent=True)

    def _forget(self) -> None:
        self._checkpoint, self.weights, self.wanted = None, None, ()
        self._unreadable.clear()

    def _start(self) -> None:
        background = self._session.background
        self._checkpoint = self._session.results.settings.sam_checkpoint
        self.weights, self.unavailable = None, False
        background.drop("encode")
        work = partial(clicks.find_sam, Path(self._checkpoint) if self._checkpoint else None)
        background.run(None, work, self._found, self._failed, slot="sam", label="Starting SAM")
        for lane in ("encoder", "clicks"):
            background.run(lane, clicks.preload, rank=3)

    def _found(self, weights: Path) -> None:
        self.weights = weights
        work, known = partial(clicks.warm_up, weights), self._session.device_known.emit
        self._session.background.run("clicks", work, known, self._failed, slot="sam", rank=-1)
        self._encode_next()
        self._preload()
        self.changed.emit()

    def _failed(self, failure: Failed) -> None:
        self.weights, self.unavailable = None, True
        self._session.background.drop("encode")
        self._session.background.tell(failure)
        self.changed.emit()

    def _encode_next(self) -> None:
        project, background = self._session.project, self._session.background
        wanted = (c for c in self.wanted if c in project.captures and c not in self._unreadable)
        capture = next((c for c in wanted if not self.is_ready(c)), None)
        if self.weights is None or capture is None:
            return
        on_screen = capture == self.wanted[0]
        if background.is_running("encode") and (capture == self._encoding or not on_screen):
            return
        self._encoding = capture
        files = project.captures[capture].files(project.folder)
        path = self.embedding(self.weights, capture)
        background.run(
            "encoder",
            partial(clicks.encode_photo, self.weights, files, path),
            lambda _: self._encoded(capture),
            partial(self._not_encoded, capture),
            slot="encode",
            label="SAM is reading the photo" if on_screen else "",
        )

    def _encoded(self, capture: str) -> None:
        self._encode_next()
        self.changed.emit()
        if capture in self.wanted[:1]:
            self._preload()

    def _not_encoded(self, capture: str, failure: Failed) -> None:
        self._unreadable.add(capture)
        if capture in self.wanted[:1]:
            self._session.background.tell(failure)
        self._encode_next()
        self.changed.emit()

    def _preload(self) -> None:
        if self.weights and self.wanted and self.is_ready(self.wanted[0]):
            work = partial(clicks.load_embedding, self.embedding(self.weights, self.wanted[0]))
            self._session.background.run("clicks", work, slot="embedding", rank=1)
