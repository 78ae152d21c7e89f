"""Picks a front end: the window, or a command."""

import io
import sys
from pathlib import Path


def main() -> None:
    from cropviewer.cli.app import run

    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not fail a finished command
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:], _open_window))


def _open_window(path: Path | None) -> None:
    from cropviewer.gui.app import open_window

    open_window(path)


if __name__ == "__main__":
    main()
