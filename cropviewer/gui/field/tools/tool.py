"""What every tool has, and the tool that previews its work beside a form before doing it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.map_view import MapView
from cropviewer.gui.field.outlines import Outlines
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.theme import SELECTED
from cropviewer.gui.widgets import NumberBox, button, column, label, row
from cropviewer.project.edits import Edit

HANDLE_PX = 8
Box = TypeVar("Box", bound=QSpinBox | QDoubleSpinBox | QLineEdit | QCheckBox | QComboBox)


@dataclass(frozen=True)
class Desk:
    session: Session
    surveyor: Surveyor
    map: MapView


class Tool(QObject):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.session, self.surveyor, self.map = desk.session, desk.surveyor, desk.map
        self.hidden: Collection[str] = ()  # plots that it draws in the map's place

    def hint(self) -> str:
        raise NotImplementedError

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        raise NotImplementedError

    def dragged(self, start: Place, place: Place) -> bool:
        raise NotImplementedError

    def dropped(self) -> None:
        raise NotImplementedError

    def hovered(self) -> None:
        """The pointer moved."""

    def take_back(self) -> bool:
        """Forgets the last click. False if there is none."""
        raise NotImplementedError

    def is_near(self, one: Place, other: Place) -> bool:
        return math.dist(one, other) * self.map.scale <= HANDLE_PX


class FormTool(Tool):
    """Subclasses ask for `clicks` and for fields, then `propose` plots and make an `edit`."""

    finished = Signal()
    title = ""
    advice = ""
    clicks: Sequence[str] = ()  # what each one is

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.points: list[Place] = []
        self.preview = Outlines()
        self._held: int | None = None
        fields = QWidget()
        self._fields = QFormLayout(fields)
        self._fields.setContentsMargins(0, 6, 0, 6)
        self.status = label(wrap=True)
        self.confirm = button("Apply", self.apply, "check")
        self.cancel = button("Cancel", self.finished.emit)
        for one in (self.confirm, self.cancel):
            one.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        heading = label(self.title, bold=True), label(self.advice, wrap=True)
        buttons = row(None, self.cancel, self.confirm)
        self.form = column(*heading, fields, self.status, buttons, None, margin=4)
        self.surveyor.changed.connect(self.refresh)

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        """The plots to show. It raises `InputError` when the form's values cannot be used."""
        raise NotImplementedError

    def edit(self, plots: Sequence[Plot]) -> Edit:
        raise NotImplementedError

    def check(self, plots: Sequence[Plot]) -> None:
        """Raises `InputError` if they cannot be applied."""
        self.edit(plots)

    def summary(self, plots: Sequence[Plot]) -> str:
        first = plots[0]
        size = f"{first.length_m:.2f} × {first.width_m:.2f} m"
        return (
            f"{len(plots)} plots; the first is {size}." if len(plots) > 1 else f"1 plot of {size}."
        )

    def ask(self, name: str, box: Box, tip: str = "") -> Box:
        """Adds a field to the form. The preview follows it."""
        if isinstance(box, QSpinBox | QDoubleSpinBox):
            box.valueChanged.connect(self.refresh)
            box.lineEdit().returnPressed.connect(self.map.setFocus)
        elif isinstance(box, QLineEdit):
            box.textChanged.connect(self.refresh)
            box.returnPressed.connect(self.map.setFocus)
        else:
            (box.toggled if isinstance(box, QCheckBox) else box.activated).connect(self.refresh)
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        box.setToolTip(tip)
        self._fields.addRow(name, box)
        return box

    def refresh(self) -> None:
        points, missing = self.points, len(self.clicks) - len(self.points)
        if missing == 1 and self.map.pointer:
            points = [*points, self.map.pointer]
        plots: Sequence[Plot] = ()
        words, ready, self.hidden = self.hint(), False, ()
        try:
            if len(points) >= len(self.clicks):
                plots = self.propose(points)
                if missing <= 0:
                    self.check(plots)
                    words, ready = self.summary(plots), True
        except InputError as error:
            words = words if missing > 0 else str(error)
        self.preview = Outlines(plots)
        self.status.setText(words)
        self.confirm.setEnabled(ready)
        self.map.update()

    def apply(self) -> None:
        if self.confirm.isEnabled():
            edit = self.edit(self.preview.plots)
            self.finished.emit()
            if self.session.do(edit):
                self.session.news.emit(f"Done: {edit.label}. Ctrl+Z undoes it.")

    def close(self) -> None:
        self.surveyor.changed.disconnect(self.refresh)

    def hint(self) -> str:
        if len(self.points) < len(self.clicks):
            return f"Click {self.clicks[len(self.points)]}."
        return "Drag a point to correct it. " * bool(self.clicks) + "Enter applies. Esc cancels."

    def draw(self, painter: QPainter) -> None:
        self.preview.draw(painter, self.map, SELECTED)
        self.map.draw_handles(painter, self.points)

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        if alternate:
            self.take_back()
        elif len(self.points) < len(self.clicks) and not any(
            self.is_near(place, p) for p in self.points
        ):
            self.points.append(place)
            self.refresh()

    def dragged(self, start: Place, place: Place) -> bool:
        if self._held is None:
            self._held = next(
                (n for n, p in enumerate(self.points) if self.is_near(p, start)), None
            )
        if self._held is not None and self._held < len(self.points):
            self.points[self._held] = place
            self.refresh()
        return self._held is not None

    def dropped(self) -> None:
        self._held = None

    def hovered(self) -> None:
        if len(self.points) == len(self.clicks) - 1:
            self.refresh()

    def take_back(self) -> bool:
        had, self.points = bool(self.points), self.points[:-1]
        self.refresh()
        return had


def count_box(value: int, most: int, least: int = 1, when_least: str = "") -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=most, value=value)
    box.setSpecialValueText(when_least)
    return box


def length_box(value: float, least: float = 0, when_least: str = "") -> QDoubleSpinBox:
    box = NumberBox(suffix=" m", minimum=least, maximum=1000, singleStep=0.05)
    box.setSpecialValueText(when_least)
    box.setValue(value)
    return box
