"""Asks for files, folders and consent."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget


def choose_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(start or ""))
    return Path(chosen) if chosen else None


def choose_file(parent: QWidget, title: str, suffixes: Sequence[str]) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, "", _filter(suffixes))
    return Path(chosen) if chosen else None


def choose_files(parent: QWidget, title: str, suffixes: Sequence[str]) -> list[Path]:
    chosen, _ = QFileDialog.getOpenFileNames(parent, title, "", _filter(suffixes))
    return [Path(name) for name in chosen]


def agrees(parent: QWidget, question: str) -> bool:
    return QMessageBox.question(parent, "cropviewer", question) == QMessageBox.StandardButton.Yes


def _filter(suffixes: Sequence[str]) -> str:
    return f"Usable files ({' '.join(f'*{suffix}' for suffix in suffixes)});;All files (*)"
