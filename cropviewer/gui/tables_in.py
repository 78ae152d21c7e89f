"""Brings dropped tables, such as layouts and field books, into the project one at a time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from cropviewer.core.books import FieldBook, match_book
from cropviewer.core.checks import Calipers
from cropviewer.core.errors import InputError
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.shift import Shift
from cropviewer.formats.field_maps import read_field_map
from cropviewer.formats.layouts import Layout, read_exclusions
from cropviewer.formats.table_kinds import table_kind
from cropviewer.gui import dialogs
from cropviewer.gui.cuts.importing import CutsImporter
from cropviewer.gui.ears.marks_in import MarksImporter
from cropviewer.gui.readings_in import ReadingsImporter
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.plots.layouts import same_land
from cropviewer.project import check_edits, edits, field_edits
from cropviewer.project.edits import Edit
from cropviewer.project.records import SurveyRecord
from cropviewer.workflows.dropped_tables import Question, open_book, open_calipers, open_layout
from cropviewer.workflows.survey_imports import describe_surveys

# In working order.
KINDS = (
    *("table of surveys", "layout", "layout of excluded areas", "field map", "field book"),
    *("table of clicks", "table of caliper readings", "table of LAI readings", "table of cuts"),
)
SURVEYS, LAYOUT, EXCLUSIONS, FIELD_MAP, FIELD_BOOK, CLICKS, CALIPERS, READINGS, CUTS = KINDS


class TableImporter(QObject):
    laid_out = Signal()
    map_read = Signal(object, object)  # its path, and its lines of IDs
    joined = Signal(str)  # the book's name

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.readings = ReadingsImporter(session, window)
        self.cuts = CutsImporter(session, window)
        self.marks = MarksImporter(session, window)
        self._queue: list[tuple[str, Path, str | None]] = []
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._continue)
        self.cuts.closed.connect(self._soon.start)
        self.cuts.book_wanted.connect(lambda path: self.add(path, FIELD_BOOK))
        session.changed.connect(self._soon.start)
        session.background.activities_changed.connect(self._soon.start)
        session.leaving.connect(lambda: self._queue.clear())

    def add(self, path: Path, kind: str = "", id_column: str | None = None) -> None:
        lai = self._session.results.field.lai.is_on  # without it, a column of LAI is a field book's
        if not kind:
            kind = table_kind(path, with_ears=True, with_lai=lai, with_cuts=True)
            kind = CUTS if kind == FIELD_BOOK and self.cuts.are_awaited() else kind
        self._queue.append((kind, path, id_column))
        self._queue.sort(key=lambda waiting: KINDS.index(waiting[0]))
        self._soon.start()

    def _continue(self) -> None:
        session = self._session
        busy = self.cuts.dialog or any(map(session.background.is_running, ("scan", "table")))
        if busy or not self._queue:
            return
        kind, path, id_column = self._queue[0]
        if kind in (SURVEYS, LAYOUT, EXCLUSIONS) and not session.project.surveys:  # for the units
            done = "read" if kind == SURVEYS else "laid out"
            session.news.emit(f"{path.name} will be {done} as soon as you open a survey.")
        elif kind != LAYOUT or not session.results.field.pending_alignments():
            del self._queue[0]
            with session.guarded():
                self._read(kind, path, id_column)
            self._soon.start()

    def _read(self, kind: str, path: Path, id_column: str | None) -> None:
        project, field = self._session.project, self._session.results.field
        work: Callable[[], Any]
        if kind == READINGS:
            self.readings.read(path)
            return
        if kind == CLICKS:
            self.marks.read_clicks(path)
            return
        if kind == CUTS:
            self.cuts.read(path)
            return
        if kind == SURVEYS:
            _import_survey_table(self._session, path)
            return
        if kind == CALIPERS:
            if project.captures or not project.surveys:
                import_calipers(self._session, self._window, path)
                return
            kind = table_kind(path)  # only now is it known that no captures came with it
        if kind == FIELD_MAP:
            if not project.plots:
                raise InputError(f"{path.name} looks like a field map. Lay out its plots first.")
            self.map_read.emit(path, read_field_map(path))
            return
        if kind == LAYOUT:
            free = (
                [] if project.plots or project.exclusions else filter(field.is_aligned, field.crops)
            )
            surveys = list(field.files.values())
            work = partial(
                open_layout, path, id_column, field.site, list(map(field.placed, free)), surveys
            )
        elif kind == EXCLUSIONS:
            work = partial(read_exclusions, path, field.site)
        else:
            work = partial(open_book, path, id_column, field.plot_ids)
        done, label = partial(self._received, kind, path), f"Reading {path.name}"
        self._session.background.run("batch", work, done, self._failed, slot="table", label=label)

    def _received(
        self,
        kind: str,
        path: Path,
        found: tuple[Layout, Shift] | list[Exclusion] | FieldBook | Question,
    ) -> None:
        if isinstance(found, Question):
            if column := dialogs.choose_item(self._window, found.text, found.choices):
                self._read(kind, path, column)
        elif isinstance(found, FieldBook):
            self._join(path, found)
        elif isinstance(found, list):
            self._exclude(path, found)
        else:
            self._lay_out(path, *found)
        self._soon.start()

    def _failed(self, failure: Failed) -> None:
        self._session.background.tell(failure)
        self._soon.start()

    def _lay_out(self, path: Path, layout: Layout, shift: Shift) -> None:
        session, project = self._session, self._session.project
        replaced = {plot.id for plot in same_land(list(project.plots.values()), layout.plots)}
        replaced |= {plot.id for plot in layout.plots if plot.id in project.plots}
        changes = [*field_edits.put_plots(project, layout.plots, "", replaced).changes]
        changes += field_edits.join_book(project, layout.book).changes if layout.book else ()
        changes += field_edits.move_surveys(project, shift)
        if session.do(
            Edit(f"import {path.name}", tuple(changes)), [edits.note_import(project, path)]
        ):
            self.laid_out.emit()
            also = f", replacing {len(replaced)} of the same ID or land" if replaced else ""
            session.news.emit(f"Imported {len(layout.plots)} plots{also}.")
            if layout.notes:
                session.problem.emit(" ".join(layout.notes))

    def _exclude(self, path: Path, areas: list[Exclusion]) -> None:
        session, project = self._session, self._session.project
        if session.do(field_edits.exclude(project, areas), [edits.note_import(project, path)]):
            self.laid_out.emit()
            session.news.emit(f"Excluded the {len(areas)} areas of {path.name}.")

    def _join(self, path: Path, book: FieldBook) -> None:
        session, project = self._session, self._session.project
        if session.do(field_edits.join_book(project, book), [edits.note_import(project, path)]):
            self.joined.emit(book.name)
            matched = len(match_book(book, session.results.field.plot_ids).matched)
            session.news.emit(
                f"Joined {path.name} by {book.id_column}: {matched} of {len(book.ids)} match."
            )
            unmatched = [f"No plot of {path.name} is in the layout yet."] * (not matched)
            if notes := [*unmatched, *book.notes]:
                session.problem.emit(" ".join(notes))


def _import_survey_table(session: Session, path: Path) -> None:
    def received(described: list[SurveyRecord]) -> None:
        project = session.project
        kept = {survey.name: survey for survey in described if survey.name in project.surveys}
        with session.guarded():
            edit = field_edits.describe_surveys(project, kept.values(), f"import {path.name}")
            if session.do(edit, [edits.note_import(project, path)]):
                session.news.emit(f"{path.name} described {', '.join(kept)}.")
                if lacking := [name for name in project.surveys if name not in kept]:
                    session.problem.emit(f"{path.name} has no row for {', '.join(lacking)}.")

    surveys = list(session.project.surveys.values())
    work = partial(describe_surveys, session.project.folder, path, surveys)
    session.background.run("batch", work, received, slot="table", label=f"Reading {path.name}")


def import_calipers(session: Session, parent: QWidget, path: Path, unit: str = "") -> None:
    def received(found: Calipers | Question) -> None:
        project = session.project
        if isinstance(found, Question):
            if chosen := dialogs.choose_item(parent, found.text, found.choices):
                import_calipers(session, parent, path, chosen)
            return
        earlier = f", in place of {project.calipers[''].name}" if project.calipers else ""
        if session.do(check_edits.put_calipers(project, found), [edits.note_import(project, path)]):
            session.news.emit(f"Imported the caliper readings of {path.name}{earlier}.")

    work = partial(open_calipers, path, unit)
    session.background.run("batch", work, received, slot="table", label=f"Reading {path.name}")
