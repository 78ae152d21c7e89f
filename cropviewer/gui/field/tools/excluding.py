"""Leaves an area out of the traits from a date on, or takes one back."""

import datetime
from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLineEdit

from cropviewer.core.errors import InputError
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.plots import SHORTEST_SIDE_M, Plot
from cropviewer.formats.dates import parse_date
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.tool import Desk, FormTool, length_box
from cropviewer.plots.layouts import repeat_in
from cropviewer.project import field_edits
from cropviewer.project.edits import Edit


class ExcludeTool(FormTool):
    title = "Exclude an area"
    advice = (
        "Click the two ends of a hole that sampling left. It is left out of the traits from that "
        "date on. Right-click an excluded area to take it back."
    )
    clicks = "one end of the area", "its other end"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.since = self.ask("From", QLineEdit(placeholderText="the start"))
        plot = self.surveyor.plot
        width_m = plot.width_m if plot else self.session.results.settings.plot_width_m
        self.width = self.ask("Width", length_box(width_m, SHORTEST_SIDE_M))
        whose = "selected plot" if len(self.surveyor.selection) > 1 else "plot"
        self.everywhere = self.ask("", QCheckBox(f"The same place in every {whose}"))

    def refresh(self) -> None:
        """The date follows the survey on the map until the user types one."""
        survey = self.surveyor.record
        if not self.since.isModified():
            with QSignalBlocker(self.since):
                self.since.setText(survey.date.isoformat() if survey and survey.date else "")
        super().refresh()

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        area = Plot("", points[0], points[1], self.width.value())
        if not self.everywhere.isChecked():
            return [area]
        if (home := self.map.outlines.at(area.middle)) is None:
            raise InputError("To repeat the area, draw it inside a plot.")
        selected = self.surveyor.plots
        return repeat_in(area, home, selected if len(selected) > 1 else self.map.outlines.plots)

    def edit(self, plots: Sequence[Plot]) -> Edit:
        since = self._since()
        return field_edits.exclude(self.session.project, (Exclusion(one, since) for one in plots))

    def summary(self, plots: Sequence[Plot]) -> str:
        areas = "1 area" if len(plots) == 1 else f"{len(plots)} areas"
        return f"{areas} of {plots[0].area_m2:.2f} m², from {self._since() or 'the start'}."

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        project, shown = self.session.project, self.map.exclusions.at(place)
        if alternate and shown and not self.points:
            keys = [key for key, one in project.exclusions.items() if one.area == shown]
            self.session.do(field_edits.restore(project, keys))
        else:
            super().clicked(place, alternate, anew)

    def _since(self) -> datetime.date | None:
        return parse_date(self.since.text()) if self.since.text().strip() else None
