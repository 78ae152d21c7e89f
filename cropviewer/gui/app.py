"""Starts the window."""

import gc
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication

from cropviewer.core.errors import explain
from cropviewer.gui.window import MainWindow


def open_window(path: Path | None) -> None:
    """`path` is a project, captures or a survey. An empty or absent folder becomes a project."""
    application = QApplication(["cropviewer"])
    application.setStyle("Fusion")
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
