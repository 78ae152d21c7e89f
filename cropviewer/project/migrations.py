"""Brings a project's database up to this version's format. A released step never changes."""

import sqlite3

# The tables that each format added.
_STEPS = (
    "settings captures ties passed drafts waiting ears surveys plots site alignments exclusions "
    "books imported truths ear_results plot_results",
    "rejected calipers balls ball_results announced",
    "lai_readings lai_results",
    "cuts biomass_results flights photo_sets photo_marks",
)
FORMAT = len(_STEPS)


def format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def tables_of(format_: int) -> list[str]:
    return " ".join(_STEPS[:format_]).split()


def migrate(database: sqlite3.Connection) -> None:
    """Takes every step that is due or, if one fails, none. A new database is at format 0."""
    if format_of(database) >= FORMAT:
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        # Asked again, since another process may have got here first.
        for step in range(format_of(database), FORMAT):
            for table in _STEPS[step].split():
                database.execute(f"CREATE TABLE {table} (key TEXT PRIMARY KEY, record TEXT)")
            database.execute(f"PRAGMA user_version = {step + 1}")
