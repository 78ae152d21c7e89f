"""Assembles the Field workspace."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from cropviewer.core.plots import LONGEST_SIDE_M, SHORTEST_SIDE_M
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.field.map_view import MapView
from cropviewer.gui.field.plot_panel import PlotPanel
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.field.surveys import SurveysPanel
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable, with_truth
from cropviewer.gui.widgets import column, label, metres_box, row, show_value, tool_button
from cropviewer.gui.workspace import Workspace
from cropviewer.project import edits

_COLUMNS = (
    Column("plot_id", "Plot", 80),
    Column("points", "Points", 80, ",d"),
    Column("area_m2", "Area (m²)", number=".2f"),
    Column("height_m", "Height (m)", number=".3f"),
    Column("true_height_m", "True height", number=".3f"),
    Column("height_mean_m", "Mean (m)", number=".3f"),
    Column("height_top_m", "Top (m)", number=".3f"),
    Column("cover", "Cover", number=".0%"),
    Column("volume_m3", "Volume (m³)", number=".2f"),
    Column("flags", "Notes"),
)


class FieldWorkspace(Workspace):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self.surveyor = surveyor = Surveyor(session)
        self.map = MapView(session, surveyor)
        self.panel = PlotPanel(session, surveyor, then=self.map)
        add = partial(actions.add, "Field")
        add(
            Command(
                "rename", "Rename the plot", self.panel.start_renaming, ("F2",), "pencil", "Rename"
            ),
            Command(
                "delete_plot",
                "Delete the plot",
                surveyor.delete,
                ("Del", "Backspace"),
                "delete",
                "Delete",
            ),
            Command("abandon", "Stop drawing, or deselect", self._escape, ("Esc",)),
            Command("fit_map", "Whole survey", self.map.fit, ("F",), "fit-to-screen"),
        )
        add(Command("remove_survey", "Remove this survey from the project", self._remove))
        self.surveys = SurveysPanel(session, surveyor, actions, then=self.map)
        self.table = RowsTable(
            "Plots appear here. Click a plot's two ends on the map, or import a layout."
        )
        self.table.chosen.connect(self._choose)
        self.count = label(bold=True)
        self.plot_width = metres_box(
            SHORTEST_SIDE_M, LONGEST_SIDE_M, self._set_width, then=self.map
        )
        self.plot_width.setToolTip("The width of the selected plot, and of those drawn next.")
        self.coloring = QComboBox()
        self.coloring.addItems(["Height", "Colour"])
        self.coloring.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.coloring.activated.connect(lambda index: self.map.show_color(index == 1))

        tools = (tool_button(actions[name]) for name in ("layout", "fit_map"))
        above = row(label("Plot width"), self.plot_width, *tools, None, self.coloring)
        others = (tool_button(actions[name]) for name in ("rename", "delete_plot", "export"))
        below = column(row(self.count, None, *others), self.table)
        self.arrange(self.surveys, column(above, self.map, grow=self.map), self.panel, below)
        self.setFocusProxy(self.map)
        surveyor.changed.connect(self._fill)
        self.map.drawing_changed.connect(self.hinted)

    def hint(self) -> str:
        if self.surveyor.summary is None:
            return "" if self.surveyor.survey else "Open a survey to begin."
        if self.map.first_end:
            return "Click the plot's other end. Esc gives it up."
        if self.surveyor.plot:
            return "Drag the plot or its handles, or click the next plot's first end."
        return "Click a plot's two ends to draw it. Click a plot to select it. The wheel zooms."

    def undo_unsaved(self) -> bool:
        return self.map.abandon()

    def _fill(self) -> None:
        results, surveyor = self._session.results, self.surveyor
        plots, survey = results.project.plots, results.project.surveys.get(surveyor.survey)
        known = results.truth_columns(of_ears=False)
        columns = with_truth(_COLUMNS, known)
        if survey and survey in results.crop_surveys:
            self.table.fill(columns, list(plots), lambda key: results.plot_row(survey, plots[key]))
            where = f" in {survey.name}" + " (simulated)" * bool(known)
        else:
            self.table.fill(columns, list(plots), lambda key: {"plot_id": key, "flags": ""})
            where = "; select a survey of the crop to see their traits"
        self.table.select(surveyor.selected)
        self.count.setText(
            f"{len(plots)} plot{'s' * (len(plots) > 1)}{where}" if plots else "Results"
        )
        plot = surveyor.plot
        show_value(self.plot_width, plot.width_m if plot else results.settings.plot_width_m)
        self.coloring.setVisible(bool(surveyor.summary and surveyor.summary.has_color))
        self.hinted.emit()

    def _choose(self, plot_id: str) -> None:
        self.surveyor.select(plot_id)
        self.map.reveal(self._session.project.plots[plot_id])

    def _escape(self) -> None:
        if not self.map.abandon():
            self.surveyor.select("")

    def _set_width(self, width_m: float) -> None:
        if plot := self.surveyor.plot:
            self.surveyor.reshape(replace(plot, width_m=width_m))
        else:
            self._session.store([self._session.project.options.put("plot_width_m", width_m)])

    def _remove(self) -> None:
        if self.surveyor.survey:
            self._session.do(edits.remove_survey(self._session.project, self.surveyor.survey))
