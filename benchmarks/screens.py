"""Looks at every screen, light and dark, and lists what is too large, cut off or too faint.

python -m benchmarks.screens FOLDER [--scale 100 150 200] [--tour NAME...]

It needs xvfb-run. FOLDER gets the pictures, contact sheets and findings of each scale, and keeps
the projects for the next run. Only what scrolls or is elided leaves the exit status at 0.
"""

import argparse
import os
import subprocess
import sys
import traceback
from pathlib import Path

from PIL import Image, ImageDraw
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from benchmarks.guide import guided
from benchmarks.tours import TOURS
from tests.window import looks

SCREENS = {100: (1366, 768), 150: (1920, 1080), 200: (2732, 1536)}
_TASK_BAR, _TITLE_BAR = 48, 32
_CELL, _ON_A_SHEET = (960, 500), 4


def on_screen(scale: int, *arguments: str | Path) -> int:
    """Runs Python on a virtual screen of its own, which lacks only the task bar's height."""
    width, height = SCREENS[scale]
    screen = f"-screen 0 {width}x{height - _TASK_BAR * scale // 100}x24 -dpi 96"
    command = "xvfb-run", "-a", "-s", screen, sys.executable, *arguments
    environment = os.environ | {"QT_SCALE_FACTOR": str(scale / 100), "QT_QPA_PLATFORM": "xcb"}
    return subprocess.run(command, env=environment, check=False).returncode


def tour(folder: Path, scale: int, names: list[str]) -> bool:
    """Returns whether all is well."""
    out, faults, notes, seen = folder / str(scale), [], [], []
    out.mkdir(parents=True, exist_ok=True)

    def look(name: str, window: QWidget) -> None:
        room = window.screen().availableSize() - QSize(0, _TITLE_BAR)
        found = looks.misfits(window, room)
        notes.extend(f"{name}: {note}" for note in looks.shortened(window))
        for theme in ("dark", "light"):
            looks.switch_theme(dark=theme == "dark")
            guide.app.pause(0.1)
            picture = window.screen().grabWindow(window.winId())
            picture.save(str(out / f"{name}.{theme}.png"), quality=80)  # packed quickly
            found += (f"{fault}, when {theme}" for fault in looks.faint(window, picture))
        for fault in found:
            faults.append(f"{name}: {fault}")
            print(faults[-1], flush=True)
        seen.append(name)

    try:
        with guided(folder / "projects", look) as guide:
            for name in names:
                try:
                    TOURS[name](guide)
                except Exception:  # the other tours are still worth their time
                    faults.append(f"{name} broke off: {guide.app.problem} {traceback.format_exc()}")
                    print(faults[-1], flush=True)
                    for dialog in guide.dialogs():
                        dialog.reject()
    finally:
        _make_sheets(out, seen)
        summary = f"{scale}%: {len(seen)} screens, {len(faults)} faults, {len(notes)} notes"
        (out / "findings.txt").write_text("\n".join([summary, *faults, "", *notes, ""]))
        print(summary)
    return not faults


def _make_sheets(out: Path, names: list[str]) -> None:
    """A row for each screen: light, then dark."""
    width, height = _CELL
    for number, first in enumerate(range(0, len(names), _ON_A_SHEET), start=1):
        sheet = Image.new("RGB", (2 * width, _ON_A_SHEET * height), "grey")
        for line, name in enumerate(names[first : first + _ON_A_SHEET]):
            ImageDraw.Draw(sheet).text((4, line * height + 2), name, "white")
            for side, theme in enumerate(("light", "dark")):
                with Image.open(out / f"{name}.{theme}.png") as picture:
                    picture.thumbnail((width - 4, height - 18))
                    sheet.paste(picture, (side * width, line * height + 16))
        sheet.save(out / f"sheet-{number:02}.png", compress_level=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=int, nargs="+", choices=SCREENS, default=[*SCREENS])
    parser.add_argument("--tour", nargs="+", choices=TOURS, default=[*TOURS])
    parser.add_argument("--here", action="store_true", help="use the screen that is there")
    asked = parser.parse_args()
    if asked.here:
        sys.exit(not tour(asked.folder.resolve(), asked.scale[0], asked.tour))
    again = "-m", "benchmarks.screens", asked.folder, "--here", "--tour", *asked.tour, "--scale"
    sys.exit(max(abs(on_screen(scale, *again, str(scale))) for scale in asked.scale))
