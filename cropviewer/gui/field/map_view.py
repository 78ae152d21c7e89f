"""The north-up map. It draws the survey and the layout, and hands the mouse to a tool."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from cropviewer.core.plots import MapTile, Plot
from cropviewer.gui.canvas import Canvas, Place
from cropviewer.gui.field.backdrop import GREY, HEIGHT, Backdrop
from cropviewer.gui.field.columns import traits
from cropviewer.gui.field.cut_marks import CutMarks
from cropviewer.gui.field.heat import Heat
from cropviewer.gui.field.legend import LEGEND_PX, draw_legend
from cropviewer.gui.field.outlines import Outlines
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.field.tripods import draw_tripod, tripod_place
from cropviewer.gui.session import Session
from cropviewer.gui.stepwise import Stepwise
from cropviewer.gui.theme import EXCLUDED, ON_BACKDROP, SELECTED, tinted

if TYPE_CHECKING:
    from cropviewer.gui.field.tools.tool import Tool

_SHARPEN_AFTER_MS = 150
_NO_SURVEY = "Drop a survey here: a point cloud, a folder of tiles or a surface model."


class MapView(Canvas):
    used = Signal()  # a tool took a click or a drag

    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__(y_up=True, footer_px=LEGEND_PX)
        self._session, self._surveyor = session, surveyor
        self.tool: Tool | None = None
        self.backdrop: Backdrop | None = None
        self.look = HEIGHT  # on grey, the plots are coloured by the trait
        self.outlines, self.exclusions = Outlines(), Outlines()
        self._layout: object = None
        self.tripod: Place | None = None
        self.cuts = CutMarks({}, set(), set())
        self.overlays: list[Callable[[QPainter], None]] = []
        self._heat: Heat | None = None
        self._heated: object = None
        self._steps = Stepwise(session, self.update, self)
        self._sharpening = QTimer(self, singleShot=True, interval=_SHARPEN_AFTER_MS)
        self._sharpening.timeout.connect(self._sharpen)
        self.message = _NO_SURVEY
        surveyor.survey_changed.connect(self._show_survey)
        surveyor.detail_drawn.connect(self._show_detail)
        surveyor.changed.connect(self._follow_layout)

    @property
    def heat(self) -> Heat | None:
        results, surveyor = self._session.results, self._surveyor
        trait = traits(results).get(surveyor.trait) if self.look == GREY else None
        if (wanted := (results, surveyor.survey, trait)) != self._heated:
            values = self._steps.read(self._heat_values) if trait else {}
            self._heated = None if values is None else wanted
            self._heat = Heat.of(trait, values or {}) if trait else None
        return self._heat

    def set_look(self, look: str) -> None:
        if look != self.look:
            self.look = look
            self._show_survey()

    def reveal(self, plot: Plot) -> None:
        if not self.rect().contains(self.point(plot.middle).toPoint()):
            self.center_on(plot.middle)

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        if self.tool and self.backdrop:
            self.tool.clicked(_to_mm(place), alternate, anew)
            self.used.emit()

    def dragged(self, start: Place, place: Place) -> bool:
        return bool(self.tool and self.backdrop and self.tool.dragged(_to_mm(start), _to_mm(place)))

    def dropped(self) -> None:
        if self.tool:
            self.tool.dropped()
            self.used.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.tool:
            self.tool.hovered()

    def view_changed(self) -> None:
        self._sharpening.start()
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self.backdrop is None:
            self.draw_message(painter)
            return
        self.backdrop.draw(painter, self, self._surveyor.shift)
        heat, hidden = self.heat, self.tool.hidden if self.tool else ()
        fills, zooming = heat.colors if heat else None, self._sharpening.isActive()
        first = self._surveyor.selected
        self.outlines.draw(painter, self, ON_BACKDROP, fills, hidden, zooming=zooming, first=first)
        hatching = {area.id: tinted(EXCLUDED, 150) for area in self.exclusions.plots}
        self.exclusions.draw(painter, self, EXCLUDED, hatching, tags=False)
        for overlay in self.overlays:
            overlay(painter)
        if self.tripod:
            draw_tripod(painter, self, self.tripod, ON_BACKDROP)
        if self.tool:
            self.tool.draw(painter)
        self.cuts.draw(painter, self)
        site = self._session.results.field.site
        where = site.describe(self.pointer) if self.pointer else ""
        draw_legend(painter, self, heat.scale if heat else self.backdrop.scale, where)

    def draw_handles(self, painter: QPainter, places: list[Place]) -> None:
        painter.setPen(QColor(Qt.GlobalColor.black))
        painter.setBrush(QColor(SELECTED))
        for place in places:
            painter.drawEllipse(self.point(place), 4, 4)

    def _heat_values(self) -> dict[str, float]:
        return self._session.results.trait_values(self._surveyor.survey, self._surveyor.trait)

    def _follow_layout(self) -> None:
        project, survey = self._session.project, self._surveyor.record
        if (layout := (project.plots, project.plots.version)) != self._layout:
            self._layout = layout
            self.outlines = Outlines(list(project.plots.values()), self.outlines)
        date = survey.date if survey else None
        areas = [one.area for one in project.exclusions.values() if one.applies_on(date)]
        if areas != self.exclusions.plots:
            self.exclusions = Outlines(areas)
        field, position = self._session.results.field, survey.sensing.position if survey else None
        self.tripod = tripod_place(field, survey, position) if survey and position else None
        self.cuts = CutMarks(
            project.plots.records.copy(), *field.biomass.plots_cut(self._surveyor.survey)
        )
        self.update()

    def _show_survey(self) -> None:
        surveyor = self._surveyor
        waiting = f"Opening {surveyor.survey}…" if surveyor.survey else _NO_SURVEY
        self.message = surveyor.problem or waiting
        self.backdrop = Backdrop(surveyor.overview, self.look) if surveyor.overview else None
        if surveyor.summary:
            bounds = surveyor.summary.bounds
            self.set_extent(((bounds.west, bounds.south), (bounds.east, bounds.north)))
            self._sharpening.start()
        elif not surveyor.survey:  # between two surveys, the view is kept
            self.set_extent(None)
        self.update()

    def _sharpen(self) -> None:
        self.update()
        summary = self._surveyor.summary
        if summary and self.backdrop:
            wanted_m = max(1 / (self.scale * self.devicePixelRatioF()), summary.spacing_m)
            if wanted_m < 0.8 * self.backdrop.cell_m:
                corners = QPointF(0, 0), QPointF(self.width(), self.height())
                pixels = max(self.width(), self.height()) * self.devicePixelRatioF()
                self._surveyor.ask_detail(np.array(list(map(self.place, corners))), round(pixels))

    def _show_detail(self, tile: MapTile) -> None:
        if self.backdrop:
            self.backdrop.sharpen(tile)
            self.update()


def _to_mm(place: Place) -> Place:
    return round(place[0], 3), round(place[1], 3)
