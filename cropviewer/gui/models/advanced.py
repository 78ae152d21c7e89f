"""Hyper-parameters, folded away."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from cropviewer.gui.widgets import NumberBox

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")


def number_box(most: float, step: float, decimals: int = 0) -> QDoubleSpinBox:
    """Zero stands for the workflow's own choice."""
    box = NumberBox(decimals=decimals, maximum=most, singleStep=step)
    box.setSpecialValueText("Usual")
    return box


def value_box(
    least: float, most: float, value: float = 0, step: float = 1, decimals: int = 0, unit: str = ""
) -> QDoubleSpinBox:
    box = NumberBox(decimals=decimals, minimum=least, maximum=most, singleStep=step, suffix=unit)
    box.setValue(value)
    return box


def seed_box() -> QDoubleSpinBox:
    box = value_box(0, 999_999)
    box.setToolTip("Another number gives other random draws. The same one repeats them.")
    return box


def with_given(usual: Settings, **counts: QDoubleSpinBox) -> Settings:
    """Each box that is not at zero takes the place of the field of its name."""
    return replace(usual, **{name: int(box.value()) for name, box in counts.items() if box.value()})


class Ticks(QWidget):
    """Some of several options, each given by its key and words. None is ticked at first."""

    changed = Signal()

    def __init__(self, options: Mapping[str, str], across: int) -> None:
        super().__init__()
        self.boxes = {key: QCheckBox(words) for key, words in options.items()}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        for number, box in enumerate(self.boxes.values()):
            grid.addWidget(box, *divmod(number, across))
            box.toggled.connect(self.changed)

    @property
    def chosen(self) -> list[str]:
        return [key for key, box in self.boxes.items() if box.isChecked()]

    def outrank(self, simpler: QWidget) -> None:
        """While any is ticked, `simpler` has no say."""
        self.changed.connect(lambda: simpler.setEnabled(not self.chosen))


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
