"""`project.sqlite`: tables of records, changed only by whole transactions."""

import hashlib
import sqlite3
from collections.abc import Iterable
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from pydantic import ValidationError

from cropviewer.core.biomass import PlotBiomass
from cropviewer.core.books import FieldBook
from cropviewer.core.checks import BallResult, Calipers
from cropviewer.core.cuts import Cuts
from cropviewer.core.ears import EarResult, Tie
from cropviewer.core.errors import InputError
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.frames import Site
from cropviewer.core.lai import PlotLai
from cropviewer.core.marking import Marking
from cropviewer.core.plots import Plot, PlotTraits
from cropviewer.core.readings import Readings
from cropviewer.core.region import Region
from cropviewer.core.shift import Alignment
from cropviewer.formats.files import is_writable
from cropviewer.project import database
from cropviewer.project.ledger import Ledger
from cropviewer.project.migrations import migrate
from cropviewer.project.photo_sets import PhotoMarks, PhotoSet
from cropviewer.project.records import (
    Ball,
    CaptureRecord,
    Ear,
    FlightRecord,
    Settings,
    SurveyRecord,
    Truth,
)
from cropviewer.project.tables import RECORD, Change, Shelf, Table


class Project:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self._connection = connection
        self._seen: int | None = None  # SQLite's count of what other programs have written
        self.options: Table[str | float] = Table("settings", str | float)
        self.captures: Table[CaptureRecord] = Table("captures", CaptureRecord)
        self.ties: Table[Tie] = Table("ties", Tie)
        self.passed: Table[bool] = Table("passed", bool)  # reviewed, and found to have no ear
        self.drafts: Table[Marking] = Table("drafts", Marking)
        self.waiting: Table[Ear] = Table("waiting", Ear)  # accepted before SAM had answered
        self.ears: Table[Ear] = Table("ears", Ear)
        # The suggested ears that the user turned down, by the digest of their photo.
        self.rejected: Table[tuple[Region, ...]] = Table("rejected", tuple[Region, ...])
        self.calipers: Table[Calipers] = Table("calipers", Calipers)  # one record
        self.balls: Table[Ball] = Table("balls", Ball)
        # One record: the correction that the user was last told of, so that a change is noticed.
        self.announced: Table[str] = Table("announced", str)
        self.surveys: Table[SurveyRecord] = Table("surveys", SurveyRecord)
        self.flights: Table[FlightRecord] = Table("flights", FlightRecord)  # by survey
        self.photo_sets: Table[PhotoSet] = Table("photo_sets", PhotoSet)
        self.photo_marks: Table[PhotoMarks] = Table("photo_marks", PhotoMarks)  # by the same keys
        self.plots: Table[Plot] = Table("plots", Plot)
        self.site: Table[Site] = Table("site", Site)  # one record: the frames that plots are in
        self.alignments: Table[Alignment] = Table("alignments", Alignment)  # by survey key
        self.exclusions: Table[Exclusion] = Table("exclusions", Exclusion)
        self.books: Table[FieldBook] = Table("books", FieldBook)
        self.lai_readings: Table[Readings] = Table("lai_readings", Readings)  # by file name
        self.cuts: Table[Cuts] = Table("cuts", Cuts)  # by file name
        self.imported: Table[bool] = Table("imported", bool)  # the paths of the user's tables
        self.truths: Table[Truth] = Table("truths", Truth)
        # A result's key names all of its inputs, so a stale result is simply never found.
        self.ear_results: Table[EarResult] = Table("ear_results", EarResult)
        self.ball_results: Table[BallResult] = Table("ball_results", BallResult)
        self.plot_results: Shelf[PlotTraits] = Shelf("plot_results", PlotTraits, connection)
        self.lai_results: Shelf[PlotLai] = Shelf("lai_results", PlotLai, connection)
        self.biomass_results: Shelf[PlotBiomass] = Shelf("biomass_results", PlotBiomass, connection)
        self.ledger = Ledger(self.plots)
        try:
            with database.naming_damage(folder):
                self._load([table for table in vars(self).values() if isinstance(table, Table)])
        except BaseException:
            connection.close()
            raise

    @classmethod
    def open(cls, folder: Path, create: bool = False) -> "Project":
        folder = folder.resolve()
        return cls(folder, database.connect(folder, create))

    @classmethod
    def blank(cls) -> "Project":
        """An empty project with no folder, which stands in until one is opened."""
        return cls(Path(), sqlite3.connect(":memory:", isolation_level=None))

    @classmethod
    def snapshot(cls, folder: Path) -> "Project":
        """A copy in memory. It can be changed freely, and the file keeps even its format."""
        folder = folder.resolve()
        return cls(folder, database.in_memory(folder))

    @cached_property
    def cache(self) -> Path:
        """In the project or, if that is read-only, among the user's own caches."""
        if is_writable(own := self.folder / "cache"):
            return own
        mark = hashlib.sha256(bytes(self.folder)).hexdigest()[:12]
        return user_cache_path("cropviewer") / "read-only projects" / mark

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @property
    def settings(self) -> Settings:
        options: dict[str, Any] = self.options.records
        return Settings(**options)

    @property
    def current_site(self) -> Site:
        """The frames that the layout is in. Until there is one, they are a survey's."""
        if (self.plots or self.exclusions) and "" in self.site:
            return self.site[""]
        sites = [survey.site for survey in self.surveys.values()]
        return min(sites, key=lambda site: not site.native.crs, default=Site())

    def apply(self, changes: Iterable[Change]) -> None:
        """All of the changes or, if the disk refuses, none."""
        changes = list(changes)
        try:
            with database.naming_damage(self.folder), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                self.check_unchanged()
                for change in changes:
                    self._write(change)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_IOERR", "SQLITE_FULL")):
                self._seen = None  # SQLite counts its own recovery too
            raise
        for change in changes:
            if isinstance(change.table, Table):
                change.table.remember(change)
        self.ledger.notice(changes)

    def check_unchanged(self) -> None:
        """An edit that was made from outdated records could overwrite another program's."""
        [now] = self._connection.execute("PRAGMA data_version").fetchone()
        if self._seen not in (None, now):
            raise InputError(
                f"Another program has changed {self.folder.name}. Quit, and open it again."
            )
        self._seen = now

    def close(self) -> None:
        self._connection.close()

    def _write(self, change: Change) -> None:
        table, execute = change.table, self._connection.execute
        if change.after is None:
            execute(f"DELETE FROM {table.name} WHERE key = ?", (change.key,))
        else:
            record = table.codec.dump_json(change.after).decode()
            execute(f"REPLACE INTO {table.name} VALUES (?, ?)", (change.key, record))

    def _load(self, tables: list[Table[Any]]) -> None:
        migrate(self._connection)
        self.check_unchanged()
        for table in tables:
            self._read(table)
        # A later version may have gained a setting without a new format.
        if self.options.records.keys() - {field.name for field in fields(Settings)}:
            raise database.too_new(self.folder)

    def _read(self, table: Table[Any]) -> None:
        """A result that cannot be read is only computed again; a person's work is never dropped."""
        execute, is_work = self._connection.execute, not database.holds_results(table.name)
        if is_work and execute(f"PRAGMA integrity_check({table.name})").fetchall() != [("ok",)]:
            raise database.damaged(self.folder)
        for key, record in execute(f"SELECT key, {RECORD} FROM {table.name}").fetchall():
            try:
                table.records[key] = table.codec.validate_json(record)
            except ValidationError as error:
                if is_work:
                    raise database.damaged(self.folder) from error
