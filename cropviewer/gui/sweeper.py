"""Drops the results that are of no more use, a few at a time."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from cropviewer.gui.session import Session
from cropviewer.workflows.outdated import failed_alignments, find_outdated

_AT_ONCE = 1000


class Sweeper(QObject):
    """One that has come back into use meanwhile is only computed again."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._outdated: list[tuple[str, str]] = []
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._drop)
        session.leaving.connect(self.stop)

    def start(self) -> None:
        session = self._session
        session.store(failed_alignments(session.project))
        if not session.is_read_only:
            work = partial(find_outdated, session.project.folder)
            session.background.run("batch", work, self._found, slot="sweep", rank=3)

    def stop(self) -> None:
        self._session.background.drop("sweep")
        self._outdated = []

    def _found(self, outdated: list[tuple[str, str]]) -> None:
        self._outdated = outdated
        self._drop()

    def _drop(self) -> None:
        project, some = self._session.project, self._outdated[-_AT_ONCE:]
        del self._outdated[-_AT_ONCE:]
        changes = (getattr(project, table).remove(key) for table, key in some)
        if self._session.store(changes) and self._outdated:
            self._soon.start()
