"""The frame of a small dialog: what it is for, its questions, Advanced, and a button that acts."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from cropviewer.gui.models.advanced import Advanced
from cropviewer.gui.widgets import button, label, row

_WIDTH_IN_LINES = 30


class Asking(QDialog):
    """Make one, connect to `accepted` and `open` it. It deletes itself when it is closed."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.confirm = button(verb, self.accept)
        self.confirm.setDefault(True)

    def _arrange(
        self,
        about: str,
        questions: Mapping[str, QWidget],
        advanced: Mapping[str, QWidget] | None = None,
    ) -> None:
        form, words = QFormLayout(self), label(about, wrap=True)
        words.setFixedWidth(_WIDTH_IN_LINES * self.fontMetrics().height())
        form.setSizeConstraint(QFormLayout.SizeConstraint.SetFixedSize)  # it follows the fold
        form.addRow(words)
        for title, field in questions.items():
            field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            form.addRow(title, field)
        if advanced:
            self.advanced = Advanced(advanced)
            form.addRow(self.advanced)
        form.addRow(row(None, self.confirm, button("Cancel", self.reject)))
