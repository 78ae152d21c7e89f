"""Starting from the desktop, with no terminal."""

import json
import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image

from cropviewer.__main__ import main
from cropviewer.formats.shortcuts import write_bundle
from cropviewer.workflows.shortcut import ICONS
from tests.abroad import AWKWARD

HARD_TO_QUOTE = f'{AWKWARD} %f a=b "$HOME" `x` \\n'


@pytest.fixture
def program(tmp_path):
    """Prints the arguments that it is started with."""
    path = tmp_path / HARD_TO_QUOTE / "python"
    path.parent.mkdir()
    path.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    path.chmod(0o755)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are Linux's")
def test_the_desktop_entry_is_valid_and_starts_this_python(cli, program, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / AWKWARD))
    with mock.patch("sys.executable", str(program)):
        assert cli("shortcut") == (0, "")
    entry = tmp_path / AWKWARD / "applications/cropviewer.desktop"
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    [icon] = [line[5:] for line in entry.read_text("utf-8").splitlines() if line[:5] == "Icon="]
    assert Path(icon).read_bytes().startswith(b"<svg")

    dropped = str(tmp_path / "été 1.laz")
    started = subprocess.check_output(["gio", "launch", entry, dropped], encoding="utf-8")
    assert started.splitlines() == ["-P", "-m", "cropviewer", dropped]
    assert [cli("shortcut", "--remove") for _ in range(2)] == [(0, "")] * 2
    assert not list(entry.parent.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="it runs a shell script")
def test_the_mac_bundle_names_its_script_and_its_icon(program, tmp_path):
    write_bundle(tmp_path / "c.app", [str(program), "-m", "été 1"], ICONS / "cropviewer.icns")
    contents = tmp_path / "c.app/Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    started = subprocess.check_output([contents / "MacOS" / about["CFBundleExecutable"]])
    assert started.decode().splitlines() == ["-m", "été 1"]
    with Image.open(contents / "Resources" / about["CFBundleIconFile"]) as icon:
        assert icon.format == "ICNS"


@pytest.mark.skipif(not shutil.which("powershell"), reason="links are made by Windows' PowerShell")
def test_the_start_menus_link_opens_no_console(cli, tmp_path):
    with mock.patch.dict(os.environ, APPDATA=str(tmp_path)):
        assert cli("shortcut") == (0, "")
    [link] = tmp_path.rglob("*.lnk")
    asking = "(New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK) | ConvertTo-Json"
    command = "powershell", "-NoProfile", "-Command", asking
    found = json.loads(subprocess.check_output(command, env=os.environ | {"LINK": str(link)}))
    assert (Path(found["TargetPath"]).name, found["Arguments"]) == (
        "pythonw.exe",
        "-P -m cropviewer",
    )


def test_with_no_console_a_failure_goes_to_the_log(tmp_path):
    arguments = ["cropviewer", "fetch", "--from", str(tmp_path / AWKWARD)]  # which shows a bar
    with (
        mock.patch.multiple(sys, stdout=None, stderr=None, argv=arguments),
        mock.patch("cropviewer.core.console.user_log_path", return_value=tmp_path),
    ):
        with pytest.raises(SystemExit, match="1"):
            main()
        sys.stderr.close()
    assert f"{AWKWARD} holds no sam2.1" in (tmp_path / "cropviewer.log").read_text("utf-8")
