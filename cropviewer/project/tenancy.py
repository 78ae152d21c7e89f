"""A window's hold on a project, which keeps other windows out."""

import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from cropviewer.core.errors import InputError
from cropviewer.formats.drafts import discard_abandoned
from cropviewer.formats.files import is_writable
from cropviewer.project.database import FILE_NAME, back_up, connect
from cropviewer.project.store import Project

LOCK_NAME = "project.lock"


@dataclass(frozen=True)
class Tenancy:
    project: Project
    # The system holds it, and the file means nothing: a kill frees it, and a copy is never locked.
    lock: BaseFileLock | None

    @classmethod
    def begin(cls, folder: Path, create: bool = False) -> "Tenancy":
        """A project that cannot be written is copied to memory, where results can still be kept."""
        folder = folder.resolve()
        connect(folder, create).close()  # a folder that is refused does not even gain a lock
        if not (is_writable(folder) and is_writable(folder / FILE_NAME)):
            return cls(Project.snapshot(folder), None)
        lock = _locked(folder)
        try:
            _tidy(folder)
            return cls(Project.open(folder), lock)
        except BaseException:
            lock.release()
            raise

    @property
    def is_read_only(self) -> bool:
        return self.lock is None

    def end(self, edited: bool) -> None:
        # With no room for a new backup, the one before it stays.
        with suppress(InputError, OSError, sqlite3.Error):
            if edited:
                self.project.check_unchanged()
                back_up(self.project.folder)
        self.project.close()
        if self.lock:
            self.lock.release()


def _locked(folder: Path) -> BaseFileLock:
    lock = FileLock(folder / LOCK_NAME)
    # Some network drives have no locks. A second writer is then noticed at the next edit.
    with suppress(OSError):
        try:
            lock.acquire(timeout=0)
        except Timeout as error:
            raise InputError(f"{folder.name} is open in another window. Use that one.") from error
    return lock


def _tidy(folder: Path) -> None:
    discard_abandoned(folder)
    for depth in ("", "*/", "*/*/"):
        for name in ("cache", "models", "data"):
            for subfolder in list(folder.glob(f"{name}/{depth}")):
                discard_abandoned(subfolder)
