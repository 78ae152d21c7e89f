"""Hyper-parameters, folded away."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QToolButton, QVBoxLayout, QWidget

from cropviewer.gui.widgets import NumberBox


def number_box(most: float, step: float, decimals: int = 0, usual: bool = True) -> QDoubleSpinBox:
    """With `usual`, zero stands for the workflow's own choice."""
    box = NumberBox(decimals=decimals, maximum=most, singleStep=step)
    box.setSpecialValueText("Usual" if usual else "")
    return box


class Advanced(QWidget):
    def __init__(self, fields: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.fold = QToolButton(autoRaise=True)
        self.fold.setText("Advanced")
        self.fold.setCheckable(True)
        self.fold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._fields = QWidget()
        form = QFormLayout(self._fields)
        form.setContentsMargins(18, 0, 0, 0)
        form.setVerticalSpacing(2)
        for title, field in fields.items():
            form.addRow(title, field)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.fold)
        layout.addWidget(self._fields)
        self.fold.toggled.connect(self._unfold)
        self._unfold(False)

    def _unfold(self, shown: bool) -> None:
        self.fold.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)
        self._fields.setVisible(shown)
