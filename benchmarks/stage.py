"""The real window kept apart from the user's projects and preferences."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from cropviewer.gui.app import set_up
from cropviewer.workflows.demo import make_demo
from tests.window.driver import App


@contextmanager
def window() -> Iterator[tuple[App, Path]]:
    """The window, and a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        application = QApplication([])
        set_up(application)
        preferences = QSettings(str(Path(scratch, "preferences.ini")), QSettings.Format.IniFormat)
        with mock.patch("cropviewer.gui.session._preferences", return_value=preferences):
            app = App()
            gc.freeze()  # as `open_window` does
            try:
                yield app, Path(scratch)
            finally:
                app.close()


@contextmanager
def window_and_demo() -> Iterator[tuple[App, Path]]:
    with tempfile.TemporaryDirectory() as scratch:
        demo = make_demo(Path(scratch, "demo"))  # first, since torch must load before Mesa draws
        with window() as (app, _):
            yield app, demo
