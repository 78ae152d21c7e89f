"""Tools that lay out many plots from a few clicks."""

import re
from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QLineEdit

from cropviewer.core.errors import InputError
from cropviewer.core.plots import SHORTEST_SIDE_M, Plot
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.tool import Desk, FormTool, count_box, length_box
from cropviewer.plots.layouts import Division, grid_between, same_land, split_line
from cropviewer.plots.naming import next_plot_id, numbered
from cropviewer.project import field_edits
from cropviewer.project.edits import Edit

_MOST_AT_ONCE = 20_000
_PATTERN = "Metres. Several, such as 0 0 0.5, repeat: a wheel track after every third plot."


class _Numbering(FormTool):
    def ask_first_id(self) -> QLineEdit:
        plots = self.session.project.plots
        return self.ask("First ID", QLineEdit(next_plot_id(next(reversed(list(plots)), ""), plots)))

    def edit(self, plots: Sequence[Plot]) -> Edit:
        self.hidden = {plot.id for plot in same_land(self.map.outlines.plots, plots)}
        label = f"lay out {len(plots)} plots"
        return field_edits.add_plots(self.session.project, plots, label, self.hidden)

    def summary(self, plots: Sequence[Plot]) -> str:
        replaced = f" They replace {len(self.hidden)} that lie there." * bool(self.hidden)
        return super().summary(plots) + replaced


class LineTool(_Numbering):
    title = "Split a line into plots"
    advice = "Click the two ends of one long row. It is cut into equal plots."
    clicks = "the start of the first plot", "the end of the last plot"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.count = self.ask("Plots", count_box(4, 2000))
        self.alleys = self.ask("Alleys (m)", QLineEdit("0"), _PATTERN)
        width_m = self.session.results.settings.plot_width_m
        self.width = self.ask("Width", length_box(width_m, SHORTEST_SIDE_M))
        self.first = self.ask_first_id()

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        parts = Division(self.count.value(), _lengths(self.alleys.text()))
        ranges = split_line(points[0], points[1], parts, self.width.value())
        return numbered(ranges, self.first.text().strip(), serpentine=False)


class GridTool(_Numbering):
    title = "Lay out a grid"
    advice = (
        "Click the trial's four outer corners. Start at the first plot, and go across the rows "
        "to the other end of its range."
    )
    clicks = (
        "the outer corner of the first plot",
        "the corner at the other end of the first range, across the rows",
        "a corner of the last range",
        "the last corner",
    )

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.ranges = self.ask("Ranges", count_box(3, 1000), "Plots end to end, along the rows.")
        self.columns = self.ask("Plots in a range", count_box(8, 1000), "Plots side by side.")
        self.alleys = self.ask("Alleys (m)", QLineEdit("1"), f"Between ranges. {_PATTERN}")
        self.gaps = self.ask("Side gaps (m)", QLineEdit("0"), f"Between neighbours. {_PATTERN}")
        self.first = self.ask_first_id()
        self.serpentine = self.ask("", QCheckBox("Serpentine numbering"))
        self.hundreds = self.ask("", QCheckBox("Each range starts a new hundred"))
        self.crosswise = self.ask("", QCheckBox("The rows run the other way"))

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        ranges = Division(self.ranges.value(), _lengths(self.alleys.text()))
        columns = Division(self.columns.value(), _lengths(self.gaps.text()))
        if ranges.count * columns.count > _MOST_AT_ONCE:
            raise InputError(f"Lay out at most {_MOST_AT_ONCE:,} plots at a time.")
        plots = grid_between(points, ranges, columns, self.crosswise.isChecked())
        first = self.first.text().strip()
        return numbered(plots, first, self.serpentine.isChecked(), self.hundreds.isChecked())


def _lengths(text: str) -> tuple[float, ...]:
    words = re.split(r",?\s+|\s*;\s*", text.strip(" ,;m")) if text.strip() else ["0"]
    if not all(re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", word) for word in words):
        raise InputError(f"'{text}' is not a list of metres. Part them with spaces, as in 0 0 0.5.")
    return tuple(float(word.replace(",", ".")) for word in words)
