"""The usual tool: two clicks draw a plot, and selected plots are dragged, turned and resized."""

import math
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PySide6.QtGui import QPainter

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.outlines import Outlines
from cropviewer.gui.field.tools.tool import Desk, Tool
from cropviewer.gui.theme import SELECTED, draw_outline, tinted
from cropviewer.plots.layouts import Adjustment, middle_of, plot_between, row_direction
from cropviewer.plots.naming import next_plot_id
from cropviewer.project import field_edits

_TURNING_HANDLE_PX = 24  # beyond the plot's end
_ROOM_PX = 28
_VERBS = {"body": "move", "turn": "turn", "start": "resize", "end": "resize", "side": "resize"}


class Editing(Tool):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.first_end: Place | None = None
        self._grip = ""  # what is being dragged: a key of _VERBS, or "box"
        self._box: Plot | None = None
        self._shown = Outlines()
        self.surveyor.changed.connect(self._follow_selection)
        self.surveyor.survey_changed.connect(self.take_back)

    def hint(self) -> str:
        if self.first_end:
            return "Click the plot's other end. Esc gives it up."
        if self.surveyor.plot:
            return "Drag the plots or a handle. Arrows nudge; [ and ] turn; Shift selects more."
        return (
            "Click a plot's two ends to draw it. Click a plot to select it, or Shift+drag for many."
        )

    def take_back(self) -> bool:
        had = bool(self.first_end or self._grip)
        if self._grip:
            self.map.abandon_drag()
        self.first_end, self._grip, self._box = None, "", None
        self._follow_selection()
        self.map.update()
        return had

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        surveyor, plot = self.surveyor, self.map.outlines.at(place)
        if alternate:
            if not self.take_back() and plot:
                others = [one for one in surveyor.selection if one != plot.id]
                surveyor.select(others if plot.id in surveyor.selection else [*others, plot.id])
        elif start := self.first_end:
            if math.dist(start, place) * self.map.scale >= 3:  # or it is a double click
                self.first_end = None
                self._draw_plot(start, place)
        elif plot and not anew:
            surveyor.select([plot.id])
        else:
            self.first_end = place

    def dragged(self, start: Place, place: Place) -> bool:
        self._grip = self._grip or self._grip_at(start)
        with suppress(InputError):  # too small: keep the last shape that was not
            if self._grip == "box":
                self._box = self._box_between(start, place)
            elif self._grip and (plot := self.surveyor.plot):
                self._shown = Outlines(self._moved(plot, start, place))
        return bool(self._grip)

    def dropped(self) -> None:
        grip, box, self._grip, self._box = self._grip, self._box, "", None
        if box:
            inside = (plot.id for plot in self.map.outlines.plots if box.contains(plot.middle))
            self.surveyor.select([*self.surveyor.selection, *inside])
        elif grip in _VERBS:
            plots = self.session.project.plots
            self.reshape([plot for plot in self._shown.plots if plot.id in plots], _VERBS[grip])
        self._follow_selection()

    def adjust(self, change: Adjustment, verb: str) -> None:
        if plots := self.surveyor.plots:
            with self.session.guarded():
                self.reshape(change.of(plots), verb)

    def reshape(self, plots: list[Plot], verb: str) -> None:
        """A new width is also the width of the plots drawn from now on."""
        project, also = self.session.project, []
        if plots and plots[-1].width_m != project.plots[plots[-1].id].width_m:
            also.append(project.options.put("plot_width_m", plots[-1].width_m))
        label = f"{verb} {field_edits.naming([plot.id for plot in plots])}"
        self.session.do(field_edits.put_plots(project, plots, label), also)

    def draw(self, painter: QPainter) -> None:
        view = self.map
        self.draw_selection(painter)
        if self._shown.plots:
            shown = self._shown.plots[-1]
            draw_outline(painter, view.polygon(shown.corners()), SELECTED, 2)
            handles = self._handles(shown)
            painter.drawLine(view.point(shown.end), view.point(handles[-1][1]))
            view.draw_handles(painter, [place for _, place in handles])
        if self.first_end:
            with suppress(InputError):
                width_m = self.session.results.settings.plot_width_m
                coming = Plot("", self.first_end, view.pointer or self.first_end, width_m)
                draw_outline(painter, view.polygon(coming.corners()), SELECTED, 1)
                view.draw_tag(painter, view.point(coming.middle), f"{coming.length_m:.2f} m")
            view.draw_handles(painter, [self.first_end])

    def draw_selection(self, painter: QPainter, without: Container[str] = ()) -> None:
        tinting = [] if self.map.heat else self._shown.plots[:-1]  # it would falsify the colours
        tint = {plot.id: tinted(SELECTED, 60) for plot in tinting}
        self._shown.draw(painter, self.map, SELECTED, tint, without)
        if self._box:
            draw_outline(painter, self.map.polygon(self._box.corners()), SELECTED, 1)

    def _follow_selection(self) -> None:
        if not self._grip and (plots := self.surveyor.plots) != self._shown.plots:
            self._shown = Outlines(plots)

    def _draw_plot(self, start: Place, end: Place) -> None:
        session, plots = self.session, self.session.project.plots
        plot_id = next_plot_id(self.surveyor.selected or next(reversed(list(plots)), ""), plots)
        with session.guarded():
            plot = Plot(plot_id, start, end, session.results.settings.plot_width_m)
            if session.do(field_edits.put_plots(session.project, [plot], f"draw plot {plot_id}")):
                self.surveyor.select([plot_id])

    def _moved(self, plot: Plot, start: Place, place: Place) -> list[Plot]:
        """The selected plots, when the grip on `plot` has been dragged from `start` to `place`."""
        plots, step = self.surveyor.plots, np.subtract(place, start)
        if self._grip == "body":
            return Adjustment(*step.tolist()).of(plots)
        if self._grip == "turn":
            before, after = (complex(*np.subtract(at, middle_of(plots))) for at in (start, place))
            return Adjustment(turn_deg=float(np.angle(after * before.conjugate(), True))).of(plots)
        (along, _), (along_now, across_now) = plot.to_local(np.array([start, place])).tolist()
        if self._grip == "side":
            return [replace(one, width_m=round(2 * abs(across_now), 2)) for one in plots]
        if len(plots) == 1:  # one plot's end goes anywhere; those of many only along their rows
            first, last = (step * (self._grip == end) for end in ("start", "end"))
            return [plot_between(plot.id, plot.start + first, plot.end + last, plot.width_m)]
        heading = np.subtract(plot.end, plot.start)
        outward_m = (along_now - along) * (1 if self._grip == "end" else -1)
        trims = Adjustment(trim_start_m=-outward_m), Adjustment(trim_end_m=-outward_m)
        alike = (np.subtract(one.end, one.start) @ heading > 0 for one in plots)
        return [
            trims[same == (self._grip == "end")].of([one])[0]
            for one, same in zip(plots, map(bool, alike), strict=True)
        ]

    def _box_between(self, start: Place, place: Place) -> Plot:
        """It lies square to the rows, so that it takes whole ranges of a trial at any angle."""
        along, step = row_direction(self.map.outlines.plots), np.subtract(place, start)
        ahead = along * (step @ along)
        side = np.add(start, (step - ahead) / 2)
        return plot_between("", side, side + ahead, float(np.linalg.norm(step - ahead)))

    def _handles(self, plot: Plot) -> list[tuple[str, Place]]:
        """On a plot that is small on the screen, handles would leave no room to drag it by."""
        length, side, scale = plot.length_m, plot.width_m / 2, self.map.scale
        ends = [("start", 0, 0), ("end", length, 0)] * (length * scale > _ROOM_PX)
        sides = [("side", length / 2, side), ("side", length / 2, -side)] * (
            2 * side * scale > _ROOM_PX
        )
        names, *local = zip(
            *ends, *sides, ("turn", length + _TURNING_HANDLE_PX / scale, 0), strict=True
        )
        places = plot.to_world(np.transpose(local)).tolist()
        return [(name, (x, y)) for name, (x, y) in zip(names, places, strict=True)]

    def _grip_at(self, place: Place) -> str:
        """Only selected plots move, so that dragging the map never shifts one by accident."""
        if self.map.shift_held and self.map.outlines.plots:
            return "box"
        plot = self.surveyor.plot
        if plot is None or self.first_end:
            return ""
        grips = [*self._handles(plot), ("body", plot.middle)]
        name, nearest = min(grips, key=lambda grip: math.dist(grip[1], place))
        return name if self.is_near(nearest, place) else "body" if self._shown.at(place) else ""
