"""Assembles the Field workspace."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from cropviewer.core.limits import PLOT_SIDE_M
from cropviewer.core.plots import SHORTEST_SIDE_M
from cropviewer.formats.csv_out import Cell
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.field.backdrop import COLOR, GREY, HEIGHT
from cropviewer.gui.field.biomass import BiomassNotice
from cropviewer.gui.field.columns import table_columns, traits
from cropviewer.gui.field.commands import field_commands
from cropviewer.gui.field.lai import LaiNotice, switch_lai
from cropviewer.gui.field.map_view import MapView
from cropviewer.gui.field.photos.assembly import FieldPhotos
from cropviewer.gui.field.plot_panel import PlotPanel
from cropviewer.gui.field.readings import CUTS, LAI_READINGS, ReadingsReview
from cropviewer.gui.field.reviews import Books, Outliers
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.field.surveys import SurveysPanel
from cropviewer.gui.field.toolbox import Toolbox
from cropviewer.gui.field.tools.next_cuts import NextCutsTool
from cropviewer.gui.field.tools.tool import Desk
from cropviewer.gui.field.views.assembly import FieldViews
from cropviewer.gui.session import Session
from cropviewer.gui.stepwise import Stepwise
from cropviewer.gui.table import RowsTable
from cropviewer.gui.tool_row import ToolRow
from cropviewer.gui.widgets import (
    Choice,
    column,
    label,
    metres_box,
    row,
    show_value,
    tabs,
    tool_button,
)
from cropviewer.gui.workspace import Workspace
from cropviewer.plots.layouts import Adjustment


class FieldWorkspace(Workspace):
    improving = Signal()  # the user wants a better LAI model
    fitting = Signal()  # or a model of biomass

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._steps = session, Stepwise(session, self._fill, self)
        self.surveyor = surveyor = Surveyor(session)
        self.map = MapView(session, surveyor)
        self.panel = PlotPanel(session, surveyor, then=self.map)
        self.tools = Toolbox(Desk(session, surveyor, self.map), self.panel)
        for menu, commands in field_commands(self.tools, lambda: self.surveys.table.hasFocus()):
            actions.add(menu, *commands)
        actions.add(
            "Field", Command("rename", "Rename the plot", self.panel.start_renaming, ("F2",))
        )
        actions.add(
            "Field",
            Command("lai", "Estimate leaf area index (maize only)", self._switch),
            Command("improve", "Improve LAI with my readings…", self.improving.emit),
        )
        actions.add(
            "Field",
            Command("next_cuts", "Suggest plots to cut", self.tools.starter(NextCutsTool)),
            Command("fit_biomass", "Estimate biomass from my cuts…", self.fitting.emit),
        )
        self.photos = FieldPhotos(session, surveyor, actions, self.map, self.panel)
        self.views = FieldViews(session, surveyor, actions, self.photos)
        self._biomass_model = ""  # when it changes, the map turns to biomass
        self._lai_action = actions["lai"]
        self._lai_action.setCheckable(True)
        self.notice = LaiNotice(session, surveyor, actions)
        self.biomass_notice = BiomassNotice(session, surveyor, actions)
        self.surveys: SurveysPanel = SurveysPanel(session, surveyor, actions, then=self.map)
        self.coloring = Choice(self._choose_coloring, letters=17)
        self.coloring.setToolTip("Colour the survey, or colour each plot by a trait.")
        names = "find", "grid", "line", "adjust", "snap", "exclude"
        whole = tool_button(actions["fit_map"], text=False)
        buttons = ToolRow(
            (actions[name] for name in names), whole, self.coloring, plain_first=False
        )
        notices = self.notice, self.biomass_notice, self.photos.notice
        middle = column(buttons, *notices, self.map, grow=self.map)
        self.arrange(self.surveys, middle, self.tools, self._make_tables(actions))
        self.setFocusProxy(self.map)
        surveyor.changed.connect(self._fill)
        session.opened.connect(self._opened)
        session.changed.connect(self._follow_model)
        self.map.used.connect(self.hinted)
        self.tools.switched.connect(self.hinted)

    def hint(self) -> str:
        if self.surveyor.summary is None:
            return "" if self.surveyor.survey else "Open a survey to begin."
        return self.tools.tool.hint()

    def undo_unsaved(self) -> bool:
        had = self.tools.tool.take_back()
        self.hinted.emit()
        return had

    def escape(self) -> None:
        self.tools.finish()

    def show_book(self, name: str) -> None:
        self.books.book.offer({name: name})
        self.books.fill()
        self.tables.setCurrentWidget(self.books)

    def show_readings(self) -> None:
        readings = self._session.results.field.lai.readings
        self.tables.setCurrentWidget(
            self.readings if readings.bad_rows or readings.problem else self.table
        )

    def want_lai(self) -> None:
        if not self._session.results.field.lai.is_on:
            self._switch()

    def show_cuts(self) -> None:
        self.tables.setCurrentWidget(self.cuts)

    def _make_tables(self, actions: Actions) -> QWidget:
        self.table = RowsTable(
            "Plots appear here. Press Find plots, lay out a grid, click a plot's two ends, "
            "or drop a layout.",
            many=True,
        )
        self.table.chosen_many.connect(self._choose)
        self.outliers = Outliers(self._session, self.surveyor, self.map)
        self.books = Books(self._session, self.surveyor)
        self.readings = ReadingsReview(self._session, self.surveyor, actions, LAI_READINGS)
        self.cuts = ReadingsReview(self._session, self.surveyor, actions, CUTS)
        self.tables: QTabWidget = tabs(
            {"Plots": self.table, "Outliers": self.outliers, "Field book": self.books}
        )
        self.tables.addTab(self.cuts, "Cuts")
        self.tables.setTabVisible(self.tables.addTab(self.readings, "LAI readings"), False)
        self.lai = QCheckBox("Leaf area index (maize only)")
        self.lai.setToolTip("Estimates each plot's LAI from LiDAR. The models know only maize.")
        self.lai.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.lai.clicked.connect(self._switch)
        self.count = label()
        self.plot_width = metres_box(SHORTEST_SIDE_M, PLOT_SIDE_M, self._set_width, self.map)
        self.plot_width.setToolTip("The width of the selected plots, and of those drawn next.")
        buttons = (tool_button(actions[name]) for name in ("delete_plot", "export"))
        self.tables.setCornerWidget(
            row(self.count, label(" "), self.lai, label("   Plot width"), self.plot_width, *buttons)
        )
        return self.tables

    def _fill(self) -> None:
        results, surveyor = self._session.results, self.surveyor
        plots, survey, columns = results.project.plots, surveyor.record, table_columns(results)
        if survey and survey is not results.field.bare_soil:
            self.table.fill(
                columns, list(plots), lambda key: results.plot_row(survey, plots[key]), self._values
            )
            name = self.fontMetrics().elidedText(survey.name, Qt.TextElideMode.ElideMiddle, 170)
            where = f" in {name}" + " (simulated)" * bool(results.truth_columns(False))
        else:
            self.table.fill(columns, list(plots), lambda key: {"plot_id": key, "flags": ""})
            where = "; select a survey of the crop to see their traits"
        self.table.select_many(surveyor.selection)
        some = f"{len(surveyor.selection)} of " * (len(surveyor.selection) > 1)
        self.count.setText(f"{some}{len(plots)} plot{'s' * (len(plots) > 1)}{where}" * bool(plots))
        plot = surveyor.plot
        show_value(self.plot_width, plot.width_m if plot else results.settings.plot_width_m)
        self._offer_colorings()
        self._show_switch()
        self.hinted.emit()

    def _values(self, name: str) -> Mapping[str, Cell] | None:
        return self._steps.read(lambda: self._session.results.values.of(self.surveyor.survey, name))

    def _switch(self) -> None:
        on = not self._session.results.field.lai.is_on
        if switch_lai(self._session, on) and on:
            self._show_estimate("lai")
        self._show_switch()

    def _opened(self) -> None:
        self.tables.setCurrentWidget(self.table)
        self._biomass_model = ""
        if self.map.look == GREY:
            self.map.set_look(HEIGHT)
        if self._session.results.field.lai.is_on:
            self._show_estimate("lai")

    def _follow_model(self) -> None:
        earlier, self._biomass_model = (
            self._biomass_model,
            self._session.results.settings.biomass_model,
        )
        if self._biomass_model not in (earlier, ""):
            self.tables.setCurrentWidget(self.table)
            self._show_estimate("biomass_g_m2")

    def _show_estimate(self, trait: str) -> None:
        """As a heat map, once there are plots. Laying them out needs the survey's colours."""
        if self._session.project.plots:
            self.map.set_look(GREY)
        self.surveyor.choose_trait(trait)

    def _show_switch(self) -> None:
        on = self._session.results.field.lai.is_on
        self.lai.setChecked(on)
        self._lai_action.setChecked(on)
        self.tables.setTabVisible(self.tables.indexOf(self.readings), on)

    def _offer_colorings(self) -> None:
        surveyor, looks = self.surveyor, {HEIGHT: "Survey: height"}
        if self.map.look == COLOR or surveyor.summary and surveyor.summary.has_color:
            looks[COLOR] = "Survey: colour"
        heat = {
            f"{GREY} {n}": f"Plots: {t.title}" for n, t in traits(self._session.results).items()
        }
        look = f"{GREY} {surveyor.trait}" if self.map.look == GREY else self.map.look
        self.coloring.offer(looks | heat, look)

    def _choose_coloring(self) -> None:
        look, _, trait = self.coloring.chosen.partition(" ")
        self.map.set_look(look)
        self.surveyor.choose_trait(trait or self.surveyor.trait)

    def _choose(self, plot_ids: list[str]) -> None:
        self.surveyor.select(plot_ids)
        if plot := self.surveyor.plot:
            self.map.reveal(plot)

    def _set_width(self, width_m: float) -> None:
        if self.surveyor.plot:
            self.tools.editing.adjust(Adjustment(width_m=width_m), "resize")
        else:
            self._session.store([self._session.project.options.put("plot_width_m", width_m)])
