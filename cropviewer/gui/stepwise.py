"""Reads a large trial over several turns of the event loop, so that the window never freezes."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer

from cropviewer.gui.session import Session
from cropviewer.project.ledger import UnfinishedError

Value = TypeVar("Value")


class Stepwise(QObject):
    def __init__(self, session: Session, again: Callable[[], object], parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._again = session, again
        self._work: Callable[[], object] = tuple
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._go_on)
        session.leaving.connect(self._soon.stop)

    @property
    def is_busy(self) -> bool:
        return self._soon.isActive()

    def read(self, work: Callable[[], Value]) -> Value | None:
        """None if that takes more than one step. `again` is then called when it takes no more.

        `work` must read the session's results anew each time, and change nothing.
        """
        try:
            with self._session.project.ledger.rationed():
                return work()
        except UnfinishedError:
            self._work = work
            self._soon.start()
            return None

    def _go_on(self) -> None:
        self.read(self._work)
        if not self.is_busy:
            self._again()
