"""Brings a table of LAI readings into the project, asking for what the table leaves open."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from cropviewer.core.readings import Readings
from cropviewer.formats.readings import CLUMPING
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.gui import dialogs
from cropviewer.gui.field.lai import switch_lai
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import typed_number
from cropviewer.project import edits, lai_edits
from cropviewer.workflows.dropped_tables import Question, open_readings

_TURN_ON = "Readings go with the estimates of LAI, whose models know maize only. Turn LAI on?"
_FACTOR = Question(
    "True LAI is effective LAI divided by a clumping factor. "
    f"Type yours, from {CLUMPING[0]} to {CLUMPING[1]}:",
    (),
)
_TO_GIVE_A_FACTOR = "To give one, choose File > Import > Effective LAI readings."
_WHICH = "Which column of {} holds the readings? Type its heading:"
_MOST_TOLD = 2


@dataclass(frozen=True)
class _Request:
    path: Path
    clumping: float | None = None
    column: str | None = None


class ReadingsImporter(QObject):
    imported = Signal()

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window

    def read(self, path: Path) -> None:
        self._read(_Request(path))

    def choose_effective(self) -> None:
        """For a table that does not itself say that its LAI is effective."""
        if path := dialogs.choose_file(self._window, "Choose effective LAI", TABLE_SUFFIXES):
            self._received(_Request(path), _FACTOR)

    def choose_column(self) -> None:
        """For a table in which another column than the usual one holds the readings."""
        path = dialogs.choose_file(self._window, "Choose LAI readings", TABLE_SUFFIXES)
        if path and (column := dialogs.ask_text(self._window, _WHICH.format(path.name))):
            self._read(_Request(path, column=column))

    def _read(self, request: _Request) -> None:
        work = partial(open_readings, request.path, request.clumping, request.column)
        done, label = partial(self._received, request), f"Reading {request.path.name}"
        self._session.background.run("batch", work, done, slot="table", label=label)

    def _received(self, request: _Request, found: Readings | Question) -> None:
        session = self._session
        if not isinstance(found, Question):
            if session.results.field.lai.is_on or (
                dialogs.agrees(self._window, _TURN_ON) and switch_lai(session, True)
            ):
                self._store(request.path, found)
        elif found.choices:
            if column := dialogs.choose_item(self._window, found.text, found.choices):
                self._read(replace(request, column=column))
        elif text := dialogs.ask_text(self._window, found.text):
            with session.guarded():
                self._read(replace(request, clumping=typed_number(text)))

    def _store(self, path: Path, readings: Readings) -> None:
        session, project = self._session, self._session.project
        edit, again = lai_edits.put_readings(project, readings), path.name in project.lai_readings
        if session.do(edit, [edits.note_import(project, path)]):
            self.imported.emit()
            earlier = f", in place of the earlier {path.name}" * again
            session.news.emit(f"Imported {len(readings.rows)} readings of {path.name}{earlier}.")
            matched = session.results.field.lai.readings
            bad = [str(row) for row in matched.bad_rows if row.file == readings.name]
            more = f"The tab LAI readings lists all {len(bad)} rows that are left out."
            told = [matched.problem, *bad[:_MOST_TOLD], more * (len(bad) > _MOST_TOLD)]
            doubt = any("need a clumping factor" in note for note in readings.notes)
            if words := " ".join(filter(None, [*told, *readings.notes, _TO_GIVE_A_FACTOR * doubt])):
                session.problem.emit(words)
