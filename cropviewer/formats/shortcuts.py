"""Starts a program from the desktop: an entry on Linux, a bundle on macOS, a link on Windows."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cropviewer import __version__
from cropviewer.core.errors import CropviewerError
from cropviewer.formats.files import whole_file, whole_files

# GLib looks for the program before it undoes %%, and the format allows no = in it. Neither holds
# for an argument.
_RUN_ARGUMENTS = "/bin/sh", "-c", 'exec "$0" "$@"'
_DESKTOP_ENTRY = """\
[Desktop Entry]
Type=Application
Name=cropviewer
Comment=Measure ears and plots in field captures
Keywords=maize;phenotyping;LiDAR;drone;
Categories=Science;Biology;
Icon={icon}
Exec={command} %f
Terminal=false
StartupWMClass=cropviewer
"""
# Paths reach it as variables, so that nothing in them is read as PowerShell.
_MAKE_LINK = (
    "$ErrorActionPreference = 'Stop';"
    "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK_PATH);"
    "$link.TargetPath = $env:LINK_PROGRAM;"
    "$link.Arguments = $env:LINK_ARGUMENTS;"
    "$link.IconLocation = $env:LINK_ICON + ',0';"
    "$link.Save()"
)


def write_desktop_entry(path: Path, command: Sequence[str], icon: Path) -> None:
    words = " ".join(map(_argument, (*_RUN_ARGUMENTS, *command)))
    with whole_file(path) as draft:
        entry = _DESKTOP_ENTRY.format(icon=_value(str(icon)), command=_value(words))
        draft.write_text(entry, "utf-8", newline="\n")


def write_bundle(path: Path, command: Sequence[str], icon: Path) -> None:
    about = {
        "CFBundleName": "cropviewer",
        "CFBundleIdentifier": "local.cropviewer",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": __version__,
        "CFBundleExecutable": "cropviewer",
        "CFBundleIconFile": icon.name,
        # A script has no architecture, and would be run, with its Python, as an Intel program.
        "LSArchitecturePriority": ["arm64"],
        "LSRequiresNativeExecution": True,
    }
    with whole_files(path / "Contents") as draft:
        for folder in ("MacOS", "Resources"):
            (draft / folder).mkdir()
        (draft / "Info.plist").write_bytes(plistlib.dumps(about))
        shutil.copyfile(icon, draft / "Resources" / icon.name)
        script = draft / "MacOS" / "cropviewer"
        script.write_text(f"#!/bin/sh\nexec {shlex.join(command)}\n", "utf-8", newline="\n")
        script.chmod(0o755)


def write_link(path: Path, command: Sequence[str], icon: Path) -> None:
    with whole_file(path) as draft:
        draft.unlink(missing_ok=True)  # or Windows would try to read it as a link
        given = {
            "LINK_PATH": str(draft),
            "LINK_PROGRAM": command[0],
            "LINK_ARGUMENTS": subprocess.list2cmdline(command[1:]),
            "LINK_ICON": str(icon),
        }
        ended = subprocess.run(
            ["powershell", "-NoProfile", "-NonInteractive", "-Command", _MAKE_LINK],
            env=os.environ | given,
            capture_output=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if ended.returncode:
            raise CropviewerError(
                "Windows would not make the shortcut. Make one yourself, to: "
                + subprocess.list2cmdline(command)
            )


def _argument(word: str) -> str:
    if re.fullmatch(r"[\w/.-]+", word):
        return word
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%")
    return f'"{escaped}"'


def _value(text: str) -> str:
    return text.replace("\\", r"\\").replace("\n", r"\n").replace("\r", r"\r").replace("\t", r"\t")
