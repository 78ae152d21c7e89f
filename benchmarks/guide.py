"""What a tour of the window's screens is led with."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialog, QMenu, QTabWidget, QWidget

from benchmarks import scenery, stage
from benchmarks.scenery import rest
from cropviewer.gui.models.advanced import Advanced
from tests.window import forks
from tests.window.driver import App

Look = Callable[[str, QWidget], None]  # at a window, which it is given with a name


@dataclass(frozen=True)
class Guide:
    app: App
    cache: Path
    scratch: Path
    look: Look

    def visit(self, project: Callable[[App, Path], None]) -> None:
        scenery.visit(self.app, project, self.cache, self.scratch)

    def stop(self, name: str, window: QWidget | None = None) -> None:
        for _ in range(8):  # on a busy machine, one pause may be one round of laying out
            self.app.pause(0.025)
        self.look(re.sub(r"\W+", "-", name.lower()).strip("-"), window or self.app.window)

    def dialogs(self) -> list[QDialog]:
        return [one for one in self.app.window.findChildren(QDialog) if one.isVisible()]

    def dialog(self) -> QDialog:
        """The newest, once it has nothing more to wait for."""
        rest(self.app)
        return self.dialogs()[-1]

    def leave(self, name: str, dialog: QDialog | None = None) -> None:
        """Stops at a dialog, and closes it."""
        dialog = dialog or self.dialog()
        self.stop(name, dialog)
        dialog.reject()
        self.app.activate()

    def command(self, name: str) -> None:
        self.app.window.commands[name].trigger()

    def tabs(self, name: str, tabs: QTabWidget) -> None:
        """Stops at each of the others, and comes back."""
        first = tabs.currentIndex()
        for index in filter(tabs.isTabVisible, range(tabs.count())):
            if index != first:
                tabs.setCurrentIndex(index)
                self.stop(f"{name} {tabs.tabText(index)}")
        tabs.setCurrentIndex(first)

    def menu(self, name: str, menu: QMenu) -> None:
        menu.popup(QPoint(60, 0))
        self.stop(f"menu {name}", menu)
        menu.close()
        for inner in menu.findChildren(QMenu):
            self.menu(f"{name} {inner.title()}", inner)
        self.app.activate()

    def menus(self, *titles: str) -> None:
        for menu in self.app.window.menuBar().findChildren(QMenu):
            if (title := menu.title()[1:]) in titles:
                self.menu(title, menu)

    def forms(self, name: str) -> None:
        """Each form of the subject that Models shows, with its Advanced unfolded."""
        forms = self.app.window.models.forms.currentWidget()
        for index in range(forms.count()):
            forms.setCurrentIndex(index)
            folds = [one.fold for one in forms.currentWidget().findChildren(Advanced)]
            for fold in folds:
                fold.click()
            self.stop(f"{name} {forms.tabText(index)}")
            for fold in folds:
                fold.click()
        forms.setCurrentIndex(0)


@contextmanager
def guided(cache: Path, look: Look) -> Iterator[Guide]:
    cache.mkdir(parents=True, exist_ok=True)
    if forks.CAN_FORK:
        forks.start_server()
    workers = forks.forking_workers(cache) if forks.CAN_FORK else nullcontext()
    eager = mock.patch("cropviewer.gui.background._LONG_JOB_NICENESS", 0)
    with workers, eager, stage.window() as (app, scratch):
        yield Guide(app, cache, scratch, look)
