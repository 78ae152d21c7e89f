"""Puts cropviewer among the computer's applications, so that it starts with no terminal."""

import os
import shutil
import sys
from pathlib import Path

from platformdirs import user_data_path

from cropviewer.formats.shortcuts import write_bundle, write_desktop_entry, write_link

ICONS = Path(__file__).parents[1] / "resources" / "icons"
# Without -P, a folder named cropviewer where it starts, such as that of the projects, would be
# taken for the package.
_ARGUMENTS = "-P", "-m", "cropviewer"


def add_shortcut() -> Path:
    """Makes it for this user and this installation, in place of an earlier one."""
    path, python = _shortcut_path(), Path(sys.executable)  # unresolved, or it would leave its venv
    if path.suffix == ".lnk":
        windowed = python.with_name("pythonw.exe")
        write_link(path, [str(windowed), *_ARGUMENTS], ICONS / "cropviewer.ico")
    elif path.suffix == ".app":
        write_bundle(path, [str(python), *_ARGUMENTS], ICONS / "cropviewer.icns")
    else:
        write_desktop_entry(path, [str(python), *_ARGUMENTS], ICONS / "cropviewer.svg")
    return path


def remove_shortcut() -> Path | None:
    """Where it was, if there was one."""
    if (path := _shortcut_path()).is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()
    else:
        return None
    return path


def _shortcut_path() -> Path:
    if sys.platform == "win32":
        return Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/cropviewer.lnk")
    if sys.platform == "darwin":
        return Path.home() / "Applications" / "cropviewer.app"
    return user_data_path() / "applications" / "cropviewer.desktop"
