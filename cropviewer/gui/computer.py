"""The Help menu's ways to get this computer ready: weights for working offline, and a shortcut."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from cropviewer.gui import dialogs
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.session import Session
from cropviewer.workflows.offline import fetch_weights
from cropviewer.workflows.shortcut import add_shortcut, remove_shortcut

_TAKE = "Take SAM from a folder"
_READY = "SAM 2.1 is on this computer, so cropviewer needs no network here."
_COPIED = f"SAM 2.1 is in {{}}.\n\nOn the other computer, choose Help > {_TAKE}."
_ADDED = "cropviewer is now among your applications.\n\n{}"


class Computer(QObject):
    sam_fetched = Signal()

    def __init__(self, session: Session, actions: Actions, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        actions.add(
            "Help",
            Command("fetch", "Download SAM, to work offline", self._fetch),
            Command("fetch_to", "Copy SAM for another computer…", self._copy_out),
            Command("fetch_from", f"{_TAKE}…", self._copy_in),
        )
        actions.add(
            "Help",
            Command("shortcut", "Add cropviewer to the applications", self._add),
            Command("no_shortcut", "Remove it from the applications", self._remove),
        )

    def _copy_out(self) -> None:
        if folder := dialogs.choose_folder(self._window, "Where to copy SAM, such as a USB stick"):
            self._fetch(copy_to=folder)

    def _copy_in(self) -> None:
        if folder := dialogs.choose_folder(self._window, "The folder that SAM was copied to"):
            self._fetch(source=folder)

    def _fetch(self, source: Path | None = None, copy_to: Path | None = None) -> None:
        def fetched(folder: Path) -> None:
            self.sam_fetched.emit()
            self._say(_COPIED.format(folder) if copy_to else _READY)

        self._run("Getting SAM", partial(fetch_weights, source, copy_to), fetched)

    def _add(self) -> None:
        self._run("Adding the shortcut", add_shortcut, lambda path: self._say(_ADDED.format(path)))

    def _remove(self) -> None:
        with self._session.guarded():
            path = remove_shortcut()
            self._say(f"Removed {path}." if path else "There was no shortcut.")

    def _run(self, doing: str, work: Callable[..., Path], done: Callable[[Path], object]) -> None:
        self._session.background.run(None, work, done, slot=doing, label=doing)

    def _say(self, words: str) -> None:
        """These end when the user may be looking elsewhere, so the answer waits to be read."""
        box = QMessageBox(QMessageBox.Icon.Information, "cropviewer", words, parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setModal(False)
        box.show()
