"""The open project, as the window's parts share it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from cropviewer.core.errors import CropviewerError, explain
from cropviewer.gui.background import Background
from cropviewer.project.database import is_project
from cropviewer.project.edits import Edit, History
from cropviewer.project.store import Project
from cropviewer.project.tables import Change
from cropviewer.project.tenancy import Tenancy
from cropviewer.workflows.results import Results

_RECENT_PROJECTS = 8
_READ_ONLY = (
    "This project is read-only: you can look at it and export it. To change it, copy it to a "
    "folder of your own."
)


class Session(QObject):
    leaving = Signal()  # the project is about to close
    opened = Signal()
    wanted = Signal(object)  # paths to open, as if they had been dropped
    changed = Signal()
    edited = Signal()  # by the user
    files_restored = Signal()  # by an undo, to what was known of them then
    problem = Signal(str)
    news = Signal(str)
    saved = Signal(bool)
    device_known = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.background = Background()
        self.background.problem.connect(self.problem)
        self._tenancy: Tenancy | None = None
        self._adopt(Project.blank())

    @property
    def is_open(self) -> bool:
        return self._tenancy is not None

    @property
    def is_read_only(self) -> bool:
        return self._tenancy is not None and self._tenancy.is_read_only

    def may_edit(self) -> bool:
        """If not, it tells the user why."""
        if self.is_read_only:
            self.problem.emit(f"That was not saved. {_READ_ONLY}")
        return not self.is_read_only

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Shows a failure that the user can act on, and leaves the rest of the block undone."""
        try:
            yield
        except (CropviewerError, OSError, sqlite3.Error) as error:
            self.problem.emit(explain(error))

    def open(self, folder: Path, create: bool = False) -> None:
        """Loads fully before it switches, so that a failure leaves the present project open."""
        if self.is_open and folder.resolve() == self.project.folder:
            return
        tenancy = Tenancy.begin(folder, create)
        self._leave()
        self._tenancy, project = tenancy, tenancy.project
        self._adopt(project)
        others = [str(path) for path in recent_projects() if path != project.folder]
        _preferences().setValue("recent", "\n".join([str(project.folder), *others]))
        self.opened.emit()
        if self.is_read_only:
            self.problem.emit(_READ_ONLY)
        self.changed.emit()

    def close(self) -> None:
        self._leave()
        self.background.close()

    def do(self, edit: Edit, also: Iterable[Change] = ()) -> bool:
        self.edited.emit()
        return self.may_edit() and self._write(lambda: self.history.do(edit, also))

    def resolve(self, promise: Change, edit: Edit) -> bool:
        return self._write(lambda: self.history.resolve(promise, edit))

    def store(self, changes: Iterable[Change]) -> bool:
        """Saves what is not the user's edit, and so is not undone. A read-only project keeps it
        only until it is closed."""
        changes = list(changes)
        return not changes or self._write(lambda: self.project.apply(changes))

    def refresh(self) -> None:
        """Looks anew at the project, and at the model files that it names."""
        self.results = Results(self.project)
        self.changed.emit()

    def undo(self) -> None:
        self._step(self.history.done, self.history.undo, "Undone", "undo")

    def redo(self) -> None:
        self._step(self.history.undone, self.history.redo, "Redone", "redo")

    def _step(self, edits: list[Edit], step: Callable[[], object], past: str, verb: str) -> None:
        if not edits:
            self.news.emit(f"There is nothing to {verb}.")
            return
        edit, of_files = edits[-1], (self.project.surveys, self.project.captures)
        if self._write(step):
            self.news.emit(f"{past}: {edit.label}.")
            if any(change.table in of_files and change.before for change in edit.changes):
                self.files_restored.emit()

    def _write(self, write: Callable[[], object]) -> bool:
        try:
            with self.background.thawed():  # a frozen worker may be half way through reading it
                write()
        except (CropviewerError, sqlite3.Error) as error:
            self.problem.emit(f"That was not saved. {explain(error)}")
            self.saved.emit(False)
            return False
        self.saved.emit(True)
        self.refresh()
        return True

    def _adopt(self, project: Project) -> None:
        self.project = project
        self.history = History(project)
        self.results = Results(project)

    def _leave(self) -> None:
        self.leaving.emit()
        self.background.drop_all()
        if tenancy := self._tenancy:
            self._tenancy = None
            tenancy.end(edited=bool(self.history.done or self.history.undone))
        else:
            self.project.close()


def recent_projects() -> list[Path]:
    folders = map(Path, str(_preferences().value("recent", "")).splitlines())
    return [folder for folder in folders if is_project(folder)][:_RECENT_PROJECTS]


def _preferences() -> QSettings:
    return QSettings("cropviewer", "cropviewer")
