"""The file `project.sqlite`: whether it can be trusted, and its spare copy."""

import datetime
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.formats.files import whole_file
from cropviewer.project.migrations import FORMAT, format_of, migrate

FILE_NAME = "project.sqlite"
BACKUP_NAME = "backup.sqlite"

# What SQLite says of a missing table is a plain error, and text that is not UTF-8 has no code.
_DAMAGE = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, None


def is_project(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def holds_results(table: str) -> bool:
    """Those can be computed again, where all else is a person's work."""
    return table.endswith("_results")


def connect(folder: Path, create: bool = False) -> sqlite3.Connection:
    """To a project that this version knows. One that is refused is not written to."""
    if not is_project(folder):
        if not create:
            raise InputError(f"{folder} is not a cropviewer project: it has no {FILE_NAME}.")
        with whole_file(folder / FILE_NAME) as draft, closing(_new(draft)):
            pass  # so a file with no format is never ours, but has been emptied or replaced
    database = sqlite3.connect(folder / FILE_NAME, isolation_level=None)
    try:
        with naming_damage(folder):
            if (found := format_of(database)) < 1:
                raise damaged(folder)
        if found > FORMAT:
            raise too_new(folder)
    except BaseException:
        database.close()
        raise
    return database


def in_memory(stored: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    stored.backup(copy)
    return copy


def back_up(folder: Path) -> None:
    """Copies the user's work to a file that can take the place of a damaged project."""
    with whole_file(folder / BACKUP_NAME) as draft, closing(_new(draft)) as copy:
        tables = copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        copy.execute("ATTACH ? AS stored", (str(folder / FILE_NAME),))
        for [name] in tables:
            if not holds_results(name):
                copy.execute(f"INSERT INTO main.{name} SELECT * FROM stored.{name}")


@contextmanager
def naming_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", None)
        if (code and code & 0xFF) not in _DAMAGE:
            raise
        raise damaged(folder) from error


def damaged(folder: Path) -> InputError:
    spare, remedy = folder / BACKUP_NAME, "Put back a copy from your own backups."
    if spare.is_file():
        saved = datetime.datetime.fromtimestamp(spare.stat().st_mtime)
        remedy = (
            f"{BACKUP_NAME} beside it has your work up to {saved:%Y-%m-%d %H:%M}. Move the damaged "
            f"file away, and rename a copy of that one to {FILE_NAME}."
        )
    return InputError(f"{folder / FILE_NAME} is damaged. {remedy}")


def too_new(folder: Path) -> InputError:
    return InputError(f"{folder.name} was saved by a newer cropviewer. Upgrade to open it.")


def _new(draft: Path) -> sqlite3.Connection:
    database = sqlite3.connect(draft, isolation_level=None)
    # A draft is synced once it is whole, and thrown away if it is not.
    database.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")
    migrate(database)
    return database
