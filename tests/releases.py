"""Projects as released versions stored them, and how to tell that nothing of one was lost."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from cropviewer.project.database import FILE_NAME
from cropviewer.project.migrations import format_of


def released(version, folder):
    """The file of a released project. Its captures and survey are those of `ears` and `field`."""
    (folder / "old").mkdir(parents=True)
    dump = Path(__file__).parent / f"released/project_format_{version}.sql"
    with closing(sqlite3.connect(folder / "old" / FILE_NAME)) as database:
        database.executescript(dump.read_text(encoding="utf-8"))
    return folder / "old" / FILE_NAME


def stored(file):
    with closing(sqlite3.connect(file)) as database:
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = {name: database.execute(f"SELECT * FROM {name}").fetchall() for [name] in names}
        return format_of(database), {n: {k: json.loads(r) for k, r in rows[n]} for n in rows}


def holds(new, old):
    """Whether all of `old` is there. A record may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old
