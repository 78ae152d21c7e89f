"""Somewhere for a process to print."""

import io
import sys

from platformdirs import user_log_path


def ensure_output() -> None:
    """Started from Windows' menu there is no console, and libraries fail on its missing streams.

    What is printed then goes to cropviewer.log.
    """
    if sys.stdout is None or sys.stderr is None:
        path = user_log_path("cropviewer", appauthor=False, ensure_exists=True) / "cropviewer.log"
        log = path.open("a", buffering=1, encoding="utf-8", errors="backslashreplace")
        sys.stdout, sys.stderr = sys.stdout or log, sys.stderr or log
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not fail a finished command
        sys.stdout.reconfigure(errors="backslashreplace")
