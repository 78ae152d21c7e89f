"""The file `project.sqlite`: whether it can be trusted, and its spare copy."""

import datetime
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import filterfalse
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.formats.files import whole_file
from cropviewer.project.migrations import FORMAT, format_of, migrate, tables_of

FILE_NAME = "project.sqlite"
BACKUP_NAME = "backup.sqlite"
_RESULTS_A_TURN = 5000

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


def in_memory(folder: Path) -> sqlite3.Connection:
    """The user's work is copied as of one moment. Results, which may be a gigabyte, follow in
    brief turns, so that the window can go on saving."""
    with closing(connect(folder)) as stored:
        tables = tables_of(format_of(stored))
    with ExitStack() as failing, naming_damage(folder):
        copy = failing.enter_context(closing(_new(":memory:")))
        _copy_work(folder, tables, copy)
        for name in filter(holds_results, tables):
            _copy_results(name, copy)
        copy.execute("DETACH stored")
        failing.pop_all()
    return copy


def back_up(folder: Path) -> None:
    """Copies the user's work to a file that can take the place of a damaged project."""
    with whole_file(folder / BACKUP_NAME) as draft, closing(_new(draft)) as copy:
        _copy_work(folder, tables_of(FORMAT), copy)


def _copy_work(folder: Path, tables: list[str], copy: sqlite3.Connection) -> None:
    copy.execute("ATTACH ? AS stored", (str(folder / FILE_NAME),))
    with copy:
        copy.execute("BEGIN")
        for name in filterfalse(holds_results, tables):
            if copy.execute(f"PRAGMA stored.integrity_check({name})").fetchall() != [("ok",)]:
                raise damaged(folder)
            copy.execute(f"INSERT INTO main.{name} SELECT * FROM stored.{name}")


def _copy_results(table: str, copy: sqlite3.Connection) -> None:
    """One that is missed, because the window rewrote it meanwhile, is only computed again."""
    rows, done = f"FROM stored.{table} WHERE rowid > ? ORDER BY rowid LIMIT {_RESULTS_A_TURN}", 0
    last = f"SELECT max(number) FROM (SELECT rowid AS number {rows})"
    while end := copy.execute(last, [done]).fetchone()[0]:
        copy.execute(f"REPLACE INTO main.{table} SELECT * {rows}", [done])
        done = end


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


def _new(draft: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(draft, isolation_level=None)
    # A draft is synced once it is whole, and thrown away if it is not.
    database.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")
    migrate(database)
    return database
