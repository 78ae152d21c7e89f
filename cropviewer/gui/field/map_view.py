"""The north-up map, where plots are drawn and dragged."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds, MapTile, Plot
from cropviewer.gui.canvas import Canvas, Place
from cropviewer.gui.field.backdrop import Backdrop
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.theme import ON_BACKDROP, SELECTED, draw_outline

_HANDLE_PX = 8
_SHARPEN_AFTER_MS = 150
_NO_SURVEY = "Drop a LAS or LAZ survey here, or choose File > Open surveys."


class MapView(Canvas):
    drawing_changed = Signal()

    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__(y_up=True)
        self._session, self._surveyor = session, surveyor
        self.first_end: Place | None = None
        self.backdrop: Backdrop | None = None
        self._in_color = False
        self._grip = ""  # the part of the selected plot that is being dragged
        self._dragged: Plot | None = None
        self._sharpening = QTimer(self, singleShot=True, interval=_SHARPEN_AFTER_MS)
        self._sharpening.timeout.connect(self._sharpen)
        self.message = _NO_SURVEY
        surveyor.survey_changed.connect(self._show_survey)
        surveyor.detail_drawn.connect(self._show_detail)
        surveyor.changed.connect(self.update)

    def show_color(self, in_color: bool) -> None:
        self._in_color = in_color
        self._show_survey()

    def reveal(self, plot: Plot) -> None:
        if not self.rect().contains(self.point(plot.middle).toPoint()):
            self.center_on(plot.middle)

    def abandon(self) -> bool:
        """Forgets a plot's first end. False if there was none."""
        had, self.first_end = self.first_end is not None, None
        self.drawing_changed.emit()
        self.update()
        return had

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        place = _to_mm(place)
        if alternate:
            self.first_end = None
        elif start := self.first_end:
            if math.dist(start, place) * self.scale < 3:  # a double click
                return
            self.first_end = None
            self._surveyor.draw_plot(start, place)
        elif not anew and (plot := self._plot_at(place)):
            self._surveyor.select(plot.id)
        else:
            self.first_end = place
        self.drawing_changed.emit()

    def dragged(self, start: Place, place: Place) -> bool:
        self._grip = self._grip or self._grip_at(start)
        if not self._grip or (plot := self._surveyor.plot) is None:
            return False
        shift = np.subtract(place, start)
        ends = {name: _to_mm(getattr(plot, name) + shift) for name in ("start", "end")}
        with suppress(InputError):  # too small: keep the last shape that was not
            if self._grip == "side":
                across_m = abs(float(plot.to_local(np.array(place))[1]))
                self._dragged = replace(plot, width_m=round(2 * across_m, 2))
            else:
                start_at = plot.start if self._grip == "end" else ends["start"]
                end_at = plot.end if self._grip == "start" else ends["end"]
                self._dragged = replace(plot, start=start_at, end=end_at)
        return True

    def dropped(self) -> None:
        plot, self._dragged, self._grip = self._dragged, None, ""
        if plot and plot.id in self._session.project.plots:
            self._surveyor.reshape(plot)

    def view_changed(self) -> None:
        self._sharpening.start()
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self.backdrop is None:
            return
        self.backdrop.draw(painter, self)
        self._draw_plots(painter)
        if selected := self._dragged or self._surveyor.plot:
            draw_outline(painter, self.polygon(selected.corners()), SELECTED, 2)
            self._draw_handles(painter, [place for _, place in _handles(selected)])
            if self._has_room(selected):
                self.draw_tag(painter, self.point(selected.middle), selected.id, SELECTED)
        if self.first_end:
            with suppress(InputError):
                width_m = self._session.results.settings.plot_width_m
                coming = Plot("", self.first_end, self.pointer or self.first_end, width_m)
                draw_outline(painter, self.polygon(coming.corners()), SELECTED, 1)
                self.draw_tag(painter, self.point(coming.middle), f"{coming.length_m:.2f} m")
            self._draw_handles(painter, [self.first_end])
        self.backdrop.draw_legends(painter, self)

    def _draw_plots(self, painter: QPainter) -> None:
        plots = [p for p in self._session.project.plots.values() if p.id != self._surveyor.selected]
        if not plots:
            return
        corners = self.to_screen(np.array([_corners(plot) for plot in plots]))
        size = self.width(), self.height()
        seen = np.flatnonzero(
            (corners.max(axis=1) > 0).all(axis=1) & (corners.min(axis=1) < size).all(axis=1)
        )
        painter.setPen(QPen(QColor(ON_BACKDROP), 0))
        for outline in corners[seen].tolist():
            painter.drawPolyline([QPointF(x, y) for x, y in [*outline, outline[0]]])
        for index in seen:
            if self._has_room(plots[index]):
                self.draw_tag(
                    painter, QPointF(*corners[index].mean(axis=0).tolist()), plots[index].id
                )

    def _has_room(self, plot: Plot) -> bool:
        return plot.width_m * self.scale > 7 * len(plot.id) + 4

    def _draw_handles(self, painter: QPainter, places: list[Place]) -> None:
        painter.setPen(QColor("black"))
        painter.setBrush(QColor(SELECTED))
        for place in places:
            painter.drawEllipse(self.point(place), 4, 4)

    def _plot_at(self, place: Place) -> Plot | None:
        plots = self._session.project.plots.values()
        near = (
            plot for plot in plots if math.dist(plot.middle, place) < plot.length_m + plot.width_m
        )
        return next((plot for plot in near if plot.contains(place)), None)

    def _grip_at(self, place: Place) -> str:
        """Only the selected plot moves, so that dragging the map never shifts one by accident."""
        plot = self._surveyor.plot
        if plot is None or self.first_end:
            return ""
        grips = [*_handles(plot), ("body", plot.middle)]
        name, nearest = min(grips, key=lambda grip: math.dist(grip[1], place))
        if math.dist(nearest, place) * self.scale <= _HANDLE_PX:
            return name
        return "body" if plot.contains(place) else ""

    def _show_survey(self) -> None:
        surveyor = self._surveyor
        waiting = f"Opening {surveyor.survey}…" if surveyor.survey else _NO_SURVEY
        self.message = surveyor.problem or waiting
        self.backdrop = Backdrop(surveyor.overview, self._in_color) if surveyor.overview else None
        self.first_end = None
        if surveyor.summary:
            bounds = surveyor.summary.bounds
            self.set_extent(((bounds.west, bounds.south), (bounds.east, bounds.north)))
            self._sharpening.start()
        else:
            self.set_extent(None)

    def _sharpen(self) -> None:
        summary = self._surveyor.summary
        if summary and self.backdrop:
            wanted_m = max(1 / (self.scale * self.devicePixelRatioF()), summary.spacing_m)
            if wanted_m < 0.8 * self.backdrop.cell_m:
                corners = QPointF(0, 0), QPointF(self.width(), self.height())
                view = Bounds.around(np.array([self.place(corner) for corner in corners]))
                pixels = max(self.width(), self.height()) * self.devicePixelRatioF()
                self._surveyor.ask_detail(view, round(pixels))

    def _show_detail(self, tile: MapTile) -> None:
        if self.backdrop:
            self.backdrop.sharpen(tile)
            self.update()


@lru_cache(20_000)
def _corners(plot: Plot) -> Floats:
    return plot.corners()


def _handles(plot: Plot) -> list[tuple[str, Place]]:
    sides = plot.corners().reshape(2, 2, 2).mean(axis=1)
    return [("start", plot.start), ("end", plot.end), *(("side", _to_mm(side)) for side in sides)]


def _to_mm(place: Place | Floats) -> Place:
    return round(float(place[0]), 3), round(float(place[1]), 3)
