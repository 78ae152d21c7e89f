"""Brings a table of clicks, or a folder of masks, into the project as its ears."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from cropviewer.gui import dialogs
from cropviewer.gui.session import Session
from cropviewer.project import edits
from cropviewer.workflows.imports import Inventory
from cropviewer.workflows.marked_ears import Marked, ears_of_clicks, ears_of_masks

IMPORTING = "marks"  # the slot of its work
_MOST_TOLD = 3


class MarksImporter(QObject):
    imported = Signal(str, str)  # the first ear's capture and key

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window

    def choose_masks(self) -> None:
        if folder := dialogs.choose_folder(self._window, "A folder with a NAME.png per capture"):
            self.read_masks(folder)

    def read_masks(self, folder: Path) -> None:
        self._read(folder, partial(ears_of_masks, Inventory.of(self._session.project), folder))

    def read_clicks(self, table: Path) -> None:
        project = self._session.project
        own = project.settings.sam_checkpoint
        work = partial(ears_of_clicks, Inventory.of(project), table, Path(own) if own else None)
        self._read(table, work)

    def _read(self, path: Path, work: Callable[..., Marked]) -> None:
        background = self._session.background
        if background.is_running(IMPORTING):
            self._session.problem.emit(f"Other ears are being imported. Import {path.name} after.")
        else:
            done = partial(self._store, path)
            background.run(None, work, done, slot=IMPORTING, label=f"Reading {path.name}")

    def _store(self, path: Path, marked: Marked) -> None:
        session, project = self._session, self._session.project
        ears = [ear for ear in marked.ears if ear.capture in project.captures]
        # Adding to what is marked there would count the same ear twice, under two numbers.
        begun = marked.captures & edits.marked_captures(project)
        question = (
            f"You have marked {len(begun)} of these {len(marked.captures)} captures already. "
            f"Replace their ears, and any reference ball, with those of {path.name}? "
            "No imports only the other captures."
        )
        if begun and not dialogs.agrees(self._window, question):
            ears = [ear for ear in ears if ear.capture not in begun]
        if not ears:
            session.news.emit(f"Nothing of {path.name} was imported.")
            return
        edit = edits.import_ears(project, ears, f"import {path.name}")
        if session.do(edit, [edits.note_import(project, path)] * path.is_file()):
            self.imported.emit(ears[0].capture, edits.ear_key(ears[0].capture, ears[0].number))
            words = f"Imported {len(ears)} ear{'s' * (len(ears) > 1)} of {path.name}."
            session.news.emit(f"{words} Ctrl+Z undoes it.")
            if marked.problems:
                more = len(marked.problems) - _MOST_TOLD
                rest = [f"{more} more were left out."] * (more > 0)
                session.problem.emit(" ".join([words, *marked.problems[:_MOST_TOLD], *rest]))
