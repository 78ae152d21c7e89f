"""Aligns a survey by clicks on marks that it shares with another."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QComboBox

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.shift import Shift
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.tool import Desk, FormTool
from cropviewer.project import field_edits
from cropviewer.project.edits import Edit
from cropviewer.workflows.aligning import describe_shift

_FAR_ENOUGH_TO_TURN_M = 10.0  # between marks; any closer, a click's error would pass for a turn


class MatchTool(FormTool):
    title = "Align by matching points"
    advice = (
        "Click a mark in this survey, such as a stake or a corner of the trial. The other survey "
        "then appears: click the same mark there. One pair moves the survey; pairs over 10 m "
        "apart also turn it."
    )

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._moving, field = self.surveyor.survey, self.session.results.field
        others = [survey for survey in field.surveys if survey.name != self._moving]
        others.sort(key=lambda survey: (survey is field.bare_soil, not field.is_aligned(survey)))
        self.other = self.ask("Match to", QComboBox())
        self.other.addItems([survey.name for survey in others])
        self.other.activated.connect(self._show_due)

    def hint(self) -> str:
        if len(self.points) % 2:
            return f"Click the same mark in {self.other.currentText()}."
        return f"Click a mark in {self._moving}." + " Or press Enter to apply." * bool(self.points)

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        if not {self._moving, self.other.currentText()} <= self.session.project.surveys.keys():
            raise InputError("This needs two surveys that are in the project. Press Esc.")
        if not points or len(points) % 2:
            raise InputError(self.hint())
        return ()

    def edit(self, plots: Sequence[Plot]) -> Edit:
        return field_edits.align_survey(self.session.project, self._moving, self._fit()[0])

    def summary(self, plots: Sequence[Plot]) -> str:
        shift, miss_m = self._fit()
        misses = f" The pairs then miss by {miss_m:.2f} m at most." * (len(self.points) > 2)
        return f"{self._moving} will lie {describe_shift(shift)} of where its file has it.{misses}"

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        if alternate:
            self.take_back()
        elif self.surveyor.survey == self._due():  # the user may have looked at another
            x, y = self.surveyor.shift.inverse().of_points(np.array(place)).tolist()
            self.points.append(place if len(self.points) % 2 else (x, y))
        self._show_due()

    def dragged(self, start: Place, place: Place) -> bool:
        return False

    def take_back(self) -> bool:
        had = super().take_back()
        self._show_due()
        return had

    def draw(self, painter: QPainter) -> None:
        own = self.surveyor.shift.of_points(np.reshape(self.points[::2], (-1, 2))).tolist()
        self.map.draw_handles(
            painter, own if self.surveyor.survey == self._moving else self.points[1::2]
        )

    def _due(self) -> str:
        return self.other.currentText() if len(self.points) % 2 else self._moving

    def _show_due(self) -> None:
        self.surveyor.show(self._due())
        self.refresh()

    def _fit(self) -> tuple[Shift, float]:
        before, after = np.array(self.points[::2]), np.array(self.points[1::2])
        turning = np.linalg.norm(np.ptp(before, axis=0)) > _FAR_ENOUGH_TO_TURN_M
        shift = Shift.between(before, after, bool(turning))
        return shift, float(np.linalg.norm(shift.of_points(before) - after, axis=1).max())
