"""Moves, turns, resizes and trims plots by the numbers."""

from collections.abc import Sequence

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.tool import Desk, FormTool, length_box
from cropviewer.gui.widgets import NumberBox
from cropviewer.plots.layouts import Adjustment
from cropviewer.project import field_edits
from cropviewer.project.edits import Edit


class AdjustTool(FormTool):
    title = "Adjust plots"
    advice = "This changes the selected plots or, with none selected, all of them."

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.east = self.ask("Move east", length_box(0, -1000))
        self.north = self.ask("Move north", length_box(0, -1000))
        turn = NumberBox(suffix="°", minimum=-180, maximum=180, singleStep=0.1)
        self.turn = self.ask("Turn anticlockwise", turn)
        self.length = self.ask("Length", length_box(0, 0, "as it is"))
        self.width = self.ask("Width", length_box(0, 0, "as it is"))
        self.ends = self.ask("Trim each end", length_box(0, -100))
        self.sides = self.ask("Trim each side", length_box(0, -100))

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        if not (plots := self.surveyor.plots_or_all):
            raise InputError("There are no plots yet.")
        self.hidden, ends_m = {plot.id for plot in plots}, self.ends.value()
        moves = self.east.value(), self.north.value(), self.turn.value()
        sizes = self.length.value() or None, self.width.value() or None
        return Adjustment(*moves, *sizes, ends_m, ends_m, self.sides.value()).of(plots)

    def edit(self, plots: Sequence[Plot]) -> Edit:
        label = f"adjust {field_edits.naming([plot.id for plot in plots])}"
        return field_edits.put_plots(self.session.project, plots, label)
