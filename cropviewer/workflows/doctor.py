"""Checks that this computer can run cropviewer."""

import os
import platform
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from cropviewer import __version__
from cropviewer.core.errors import explain
from cropviewer.ears.recipes import RECIPES
from cropviewer.formats.zed import HOW_TO_GET, has_sdk
from cropviewer.learning.cards import shipped_model
from cropviewer.workflows.ear_tasks import load_model

Verdict = Literal["ok", "note", "problem"]

_HOW_TO_FETCH = "run `cropviewer fetch`, or choose Download SAM in the Help menu"


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    detail: str


def diagnose() -> list[Finding]:
    findings = []
    for subject, check in _CHECKS.items():
        try:
            findings.append(Finding(subject, *check()))
        except Exception as error:
            findings.append(Finding(subject, "problem", explain(error)))
    return findings


def _versions() -> tuple[Verdict, str]:
    return "ok", f"{__version__} on Python {platform.python_version()}, {platform.platform()}"


def _device() -> tuple[Verdict, str]:
    import torch

    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU"
    return "ok", f"torch {torch.__version__} on the {device}, {torch.get_num_threads()} threads"


def _models() -> tuple[Verdict, str]:
    return "ok", ", ".join(load_model(shipped_model(shape)).id for shape in RECIPES)


def _sam() -> tuple[Verdict, str]:
    from cropviewer.ears.sam_download import damaged_files, holds_sam, sam_folder

    if damaged := damaged_files(folder := sam_folder()):
        return "problem", f"{damaged[0]} is damaged; to get it again, {_HOW_TO_FETCH}"
    if holds_sam(folder):
        return "ok", f"ready to work offline, in {folder}"
    return "note", f"not here yet; before going offline, {_HOW_TO_FETCH}"


def _laz() -> tuple[Verdict, str]:
    import laspy

    if laspy.LazBackend.detect_available():
        return "ok", f"laspy {laspy.__version__}"
    return "problem", "no LAZ decoder; install lazrs"


def _window() -> tuple[Verdict, str]:
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        return "note", "no display; the commands work without one"
    works, words = _probe("cropviewer.gui.probe")
    if works:
        return "ok", words
    return "problem", f"cannot open ({words}); packaging/launch.py installs what it needs"


def _zed() -> tuple[Verdict, str]:
    if not has_sdk():
        return "note", f"not installed. {HOW_TO_GET}"
    works, words = _probe("cropviewer.formats.zed.probe")
    return "ok" if works else "problem", words


def _probe(module: str) -> tuple[bool, str]:
    """Whether it ran, and what it said. A missing native library aborts the process that asks."""
    trial = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-m", module],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=120,
    )
    if trial.returncode:
        return False, (trial.stderr.strip().splitlines() or ["it crashed"])[-1]
    return True, trial.stdout.strip()


_CHECKS: dict[str, Callable[[], tuple[Verdict, str]]] = {
    "cropviewer": _versions,
    "Device": _device,
    "Ear models": _models,
    "SAM 2.1": _sam,
    "LAZ files": _laz,
    "ZED SDK": _zed,
    "Window": _window,
}
