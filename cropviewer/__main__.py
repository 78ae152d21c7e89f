"""Picks a front end: the window, or a command."""

import sys
from pathlib import Path

from cropviewer.core.console import ensure_output


def main() -> None:
    ensure_output()
    from cropviewer.cli.app import run

    sys.exit(run(sys.argv[1:], _open_window))


def _open_window(path: Path | None) -> None:
    from cropviewer.gui.app import open_window

    open_window(path)


if __name__ == "__main__":
    main()
