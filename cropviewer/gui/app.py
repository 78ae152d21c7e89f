"""Starts the window."""

import ctypes
import gc
import locale
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QLocale
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from cropviewer.core.errors import explain
from cropviewer.gui.window import MainWindow
from cropviewer.workflows.shortcut import ICONS


def open_window(path: Path | None) -> None:
    """`path` is a project, captures or a survey. An empty or absent folder becomes a project."""
    application = QApplication(["cropviewer"])
    set_up(application)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow()

    def tell(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(kind, error, trace)
        window.banner.tell(explain(error))

    sys.excepthook = tell
    window.present()
    gc.freeze()  # or every full collection walks all of Qt's and VTK's objects, which is a stall
    if path and (
        not path.exists() and not path.suffix or path.is_dir() and not any(path.iterdir())
    ):
        with window.session.guarded():
            window.session.open(path, create=True)
    elif path:
        window.files.open_paths([path])
    try:
        application.exec()
    finally:
        window.session.background.close()  # or Python would wait for the workers for ever


def set_up(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(ICONS / "cropviewer.png")))
    application.setDesktopFileName("cropviewer")
    if sys.platform == "win32":  # or the taskbar shows Python's icon
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("cropviewer")
    # Qt has just given the C library the user's locale, in which 0.75 may be read as 0. Numbers
    # and dates are to be the same here as in the workers, and in boxes as in tables.
    for category in (locale.LC_NUMERIC, locale.LC_TIME):
        locale.setlocale(category, "C")
    QLocale.setDefault(QLocale.c())
