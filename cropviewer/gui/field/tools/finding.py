"""Shows the plots that a survey suggests, for the user to accept and then correct."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.tool import Desk, FormTool, count_box
from cropviewer.jobs.worker import Failed
from cropviewer.plots.layouts import same_land
from cropviewer.plots.naming import next_plot_id
from cropviewer.project import field_edits
from cropviewer.project.edits import Edit
from cropviewer.workflows.proposals import propose_plots

_LOOKING = "Looking for rows and alleys…"


class FindTool(FormTool):
    title = "Find plots"
    advice = (
        "Plots are proposed from the rows and alleys of this survey. Click one, such as a guard "
        "row, to leave it out. You can move and rename them afterwards."
    )

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.rows = self.ask("Rows in a plot", count_box(0, 50, 0, "find out"))
        self.count = self.ask("Number of plots", count_box(0, 100_000, 0, "find out"))
        self.replacing = self.ask("", QCheckBox("Replace the plots that are there"))
        self.replacing.setVisible(bool(self.session.project.plots))
        self._asked: object = None
        self._found: list[Plot] = []
        self._unwanted: set[Plot] = set()
        self._problem = _LOOKING

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        self._look()
        if self._problem:
            raise InputError(self._problem)
        plots, replacing = self.session.project.plots, self.replacing.isChecked()
        self.hidden = set(plots) if replacing else ()
        wanted = [plot for plot in self._found if plot not in self._unwanted]
        # A plot that is replaced hands on its ID, and with it its place in the field book.
        heirs = {new: old.id for old, new in same_land(list(plots.values()), wanted).items()}
        named, plot_id = [], "F0"
        for plot in wanted:
            if replacing and plot in heirs:
                named.append(replace(plot, id=heirs[plot]))
            elif replacing or not self.map.outlines.at(plot.middle):
                plot_id = next_plot_id(plot_id, plots)
                named.append(replace(plot, id=plot_id))
        if not named:
            raise InputError("Every plot that was found is there already, or left out.")
        return named

    def edit(self, plots: Sequence[Plot]) -> Edit:
        label = f"add {len(plots)} found plots"
        return field_edits.add_plots(self.session.project, plots, label, self.hidden)

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        self._unwanted ^= {plot for plot in self._found if plot.contains(place)}
        self.refresh()

    def close(self) -> None:
        super().close()
        self.session.background.drop("find")

    def _look(self) -> None:
        if (survey := self.surveyor.record) is None:
            raise InputError("Open a survey of the crop first.")
        crop = self.session.results.field.placed(survey)
        asked = crop, self.count.value() or None, self.rows.value() or None
        if asked != self._asked:
            self._asked, self._problem = asked, _LOOKING
            work, run = partial(propose_plots, *asked), self.session.background.run
            run("field", work, self._show, self._failed, slot="find", label="Finding plots")

    def _show(self, plots: list[Plot]) -> None:
        self._found, self._problem = plots, ""
        self.refresh()

    def _failed(self, failure: Failed) -> None:
        self._problem = failure.message
        self.refresh()
