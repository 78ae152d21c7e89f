"""Asks for files, folders and consent."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget


def choose_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(start or ""))
    return Path(chosen) if chosen else None


def choose_file(parent: QWidget, title: str, suffixes: Sequence[str]) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, "", _filter(suffixes))
    return Path(chosen) if chosen else None


def choose_files(parent: QWidget, title: str, suffixes: Sequence[str]) -> list[Path]:
    chosen, _ = QFileDialog.getOpenFileNames(parent, title, "", _filter(suffixes))
    return [Path(name) for name in chosen]


def choose_new_file(
    parent: QWidget, title: str, start: Path, kinds: Mapping[str, str]
) -> Path | None:
    """`kinds` gives each kind of file its ending."""
    dialog = QFileDialog(parent, title, str(start))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    endings = {f"{kind} (*{ending})": ending for kind, ending in kinds.items()}
    dialog.setNameFilters(list(endings))
    dialog.setDefaultSuffix(next(iter(endings.values())))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(endings[kind]))
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def choose_item(parent: QWidget, question: str, items: Sequence[str]) -> str:
    """Empty if the user cancels."""
    text = _sentence_a_line(question)
    item, accepted = QInputDialog.getItem(parent, "cropviewer", text, items, editable=False)
    return item if accepted else ""


def ask_text(parent: QWidget, question: str) -> str:
    """Empty if the user cancels."""
    text, accepted = QInputDialog.getText(parent, "cropviewer", _sentence_a_line(question))
    return text.strip() if accepted else ""


def agrees(parent: QWidget, question: str) -> bool:
    return QMessageBox.question(parent, "cropviewer", question) == QMessageBox.StandardButton.Yes


def may_replace(parent: QWidget, folder: Path, names: Sequence[str]) -> bool:
    """It asks only if some of the files are there."""
    present = ", ".join(name for name in names if (folder / name).exists())
    return not present or agrees(parent, f"Replace {present} in {folder}?")


def _sentence_a_line(question: str) -> str:
    return f"<p>{escape(question)}</p>".replace(". ", ".<br>")


def _filter(suffixes: Sequence[str]) -> str:
    return f"Usable files ({' '.join(f'*{suffix}' for suffix in suffixes)});;All files (*)"
