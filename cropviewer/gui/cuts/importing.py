"""Brings tables of cuts into the project, and takes them out again."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from cropviewer.core.cuts import Cuts
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.gui import dialogs
from cropviewer.gui.cuts.dialog import CutsDialog
from cropviewer.gui.session import Session
from cropviewer.project import biomass_edits, edits

_WHICH = "Which cuts are to be removed from the project?"


class CutsImporter(QObject):
    imported = Signal()
    closed = Signal()  # the dialog, whatever came of it
    book_wanted = Signal(object)  # the path of a table that is a field book after all

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.dialog: CutsDialog | None = None
        # A table that is dropped then is taken for cuts, whatever its headings.
        self.are_awaited: Callable[[], bool] = lambda: False
        session.leaving.connect(lambda: self.dialog and self.dialog.reject())

    def choose(self) -> None:
        if path := dialogs.choose_file(self._window, "Choose a table of cuts", TABLE_SUFFIXES):
            self.read(path)

    def read(self, path: Path) -> None:
        self.dialog = dialog = CutsDialog(self._session, path, self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.finished.connect(partial(self._finished, dialog))
        dialog.open()

    def remove(self) -> None:
        session, names = self._session, list(self._session.project.cuts)
        if not names:
            session.news.emit("The project has no cuts.")
            return
        name = names[0] if len(names) == 1 else dialogs.choose_item(self._window, _WHICH, names)
        if name and session.do(biomass_edits.remove_cuts(session.project, name)):
            session.news.emit(f"Removed the cuts of {name}. Ctrl+Z brings them back.")

    def _finished(self, dialog: CutsDialog, result: int) -> None:
        self.dialog = None
        if result == CutsDialog.AS_A_BOOK:
            self.book_wanted.emit(dialog.path)
        elif result and dialog.cuts:
            with self._session.guarded():
                self._store(dialog.path, dialog.cuts)
        self.closed.emit()

    def _store(self, path: Path, cuts: Cuts) -> None:
        session, project = self._session, self._session.project
        earlier = ", in place of the earlier ones" * (cuts.name in project.cuts)
        if session.do(biomass_edits.put_cuts(project, cuts), [edits.note_import(project, path)]):
            self.imported.emit()
            count = len(cuts.readings.rows)
            session.news.emit(f"Imported {count} {cuts.weight} cuts of {cuts.name}{earlier}.")
