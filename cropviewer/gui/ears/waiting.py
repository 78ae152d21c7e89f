"""Gives their masks to ears that the user accepted before SAM had answered."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from cropviewer.core.region import Region
from cropviewer.gui.ears.sam import SamService
from cropviewer.gui.session import Session
from cropviewer.project import edits


class WaitingEars(QObject):
    stored = Signal(str, str)  # the ear's capture, and its key

    def __init__(self, session: Session, sam: SamService) -> None:
        super().__init__(session)
        self._session, self._sam = session, sam

    def ask(self) -> None:
        """For one ear at a time, whose photo SAM has read."""
        waiting = self._session.project.waiting
        key = next((key for key, ear in waiting.items() if self._sam.is_ready(ear.capture)), None)
        if key and not self._session.background.is_running("waiting"):
            ear = waiting[key]
            self._sam.ask(ear.capture, ear.marking.prompt, "waiting", partial(self._answered, key))

    def _answered(self, key: str, options: list[Region]) -> None:
        session = self._session
        if (ear := session.project.waiting.get(key)) is None:  # it was undone meanwhile
            self.ask()
            return
        marking = ear.marking.with_answer(ear.marking.prompt, options)
        edit = edits.accept_ear(session.project, ear.capture, marking, husk=ear.husk)
        if session.resolve(session.project.waiting.remove(key).inverse(), edit):
            self.stored.emit(ear.capture, edit.changes[0].key)
