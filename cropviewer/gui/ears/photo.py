"""The photo, with masks, clicks and completed outlines, and the tools that mark it."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from cropviewer.core.arrays import Floats
from cropviewer.core.ears import Box, Click, EarResult, Stroke
from cropviewer.core.marking import Marking
from cropviewer.core.region import Region
from cropviewer.gui.canvas import Canvas, Place, pixmap
from cropviewer.gui.ears.marker import Marker
from cropviewer.gui.session import Session
from cropviewer.gui.theme import (
    EXCLUDED,
    INFERRED,
    MASK,
    MEASURED,
    ON_BACKDROP,
    SELECTED,
    draw_outline,
    tinted,
)

_NO_CAPTURES = "Drop a folder of captures here, or choose File > Open captures."
_LEGIBLE_PX = 60  # on the screen, for a suggestion under review


class PhotoView(Canvas):
    def __init__(self, session: Session, marker: Marker) -> None:
        super().__init__(y_up=False)
        self._session, self._marker = session, marker
        self._photo = QPixmap()
        self._path: list[Place] = []
        self._suggestions: Sequence[Marking] = ()
        self._framed: Marking | None = None
        self._zoomed = False  # by a suggestion, not by the user
        self.tool = "click"  # or "brush", or "eraser"
        self.brush_px = 12.0  # its radius on the screen
        self.message = _NO_CAPTURES
        marker.photo_changed.connect(self._show_photo)
        marker.changed.connect(self._follow_marker)

    def show_suggestions(self, suggestions: Sequence[Marking]) -> None:
        if suggestions is self._suggestions:  # drawing again would hold up a click
            return
        self._suggestions = suggestions
        if self._zoomed and not suggestions:
            self._zoomed = False
            self.fit()
        self.update()

    def resize_brush(self, factor: float) -> None:
        self.brush_px = min(max(self.brush_px * factor, 2), 100)
        self.update()

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        marker = self._marker
        if not self._photo.rect().contains(round(place[0]), round(place[1])):
            return
        others = {k: ear for k, ear in marker.ears.items() if ear.number != marker.marking.number}
        under = [key for key, ear in others.items() if ear.marking.mask.contains(*place)]
        suggested = [each for each in self._waiting() if each.mask.contains(*place)]
        selects = not (marker.has_own_marks or alternate or anew)
        if self.tool != "click":
            self._stroke([place])
        elif under and selects:
            marker.show(marker.capture, under[0])
        elif suggested and selects:
            marker.offer(suggested[0])
        else:
            marker.mark(Click(round(place[0], 1), round(place[1], 1), include=not alternate), anew)

    def dragged(self, start: Place, place: Place) -> bool:
        self._path = [*(self._path or [start]), place]
        return True

    def dropped(self) -> None:
        path, self._path = self._path, []
        if self.tool != "click":
            self._stroke(path)
            return
        size = self._photo.width() - 1, self._photo.height() - 1
        corners = np.sort(np.clip([path[0], path[-1]], 0, size), axis=0).round(1)
        if np.ptp(corners, axis=0).min() * self.scale >= 6:
            self._marker.mark(Box(*corners.ravel().tolist()))
        else:  # a click by an unsteady hand
            self.clicked(path[0], alternate=False, anew=False)

    def draw(self, painter: QPainter) -> None:
        marker, results = self._marker, self._session.results
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.scale < 4)
        self._draw_pixels(painter, self._photo, 0, 0)
        for ball in self._session.project.balls.values():
            if ball.marked.capture == marker.capture:
                self._draw_ball(painter, ball.marked.marking.mask, ball.diameter_m)
        for key, ear in marker.ears.items():
            if ear.number != marker.marking.number:
                self._draw_mask(painter, ear.marking.mask, 0.7 if key == marker.selected else 0.45)
                result = results.project.ear_results.get(results.ear_key(ear))
                result = result and results.corrected(result, ear.capture, ear.number)
                self._draw_result(
                    painter, ear.marking.mask, result, f"{ear.number}", key == marker.selected
                )
        for suggestion in self._waiting():
            self._draw_dashed(painter, suggestion.mask, "white")
        if marker.offered and self._in_view(marker.offered.mask):
            marker.offer_drawn()
        if marker.marking.marks:
            # What a suggestion covers has to be judged, so more of it shows through.
            self._draw_mask(painter, marker.marking.mask, 0.55 if marker.is_reviewing else 1)
            result = marker.scene.result if marker.scene else None
            result = result and results.corrected(result, marker.capture, marker.marking.number)
            name = "Suggested" * marker.is_reviewing
            if name:
                self._draw_dashed(painter, marker.marking.mask, SELECTED)
            self._draw_result(painter, marker.marking.mask, result, name, True)
        if marker.has_own_marks:
            self._draw_prompt(painter)
        self._draw_tool(painter)

    def _waiting(self) -> list[Marking]:
        return [each for each in self._suggestions if each is not self._marker.offered]

    def _in_view(self, mask: Region) -> bool:
        return self.rect().contains(self.point(mask.middle).toPoint())

    def _follow_marker(self) -> None:
        offered, framed, self._framed = self._marker.offered, self._framed, self._marker.offered
        if offered and offered is not framed and not self._path:
            self._bring_into_view(offered.mask)
        self.update()

    def _bring_into_view(self, mask: Region) -> None:
        side = max(mask.width, mask.height)
        box = self.rectangle(
            (mask.left, mask.top), (mask.left + mask.width, mask.top + mask.height)
        )
        if side * self.scale < _LEGIBLE_PX or not self.rect().contains(box.toRect()):
            legible = max(self.scale, _LEGIBLE_PX / side)
            self.scale, self._zoomed = min(legible, min(self.width(), self.height()) / side), True
            self.center_on(mask.middle)

    def _show_photo(self) -> None:
        marker = self._marker
        self.message = marker.problem or ("" if marker.capture else _NO_CAPTURES)
        self._path = []
        self.show_suggestions(())
        if marker.photo is None:
            self.set_extent(None)
        else:
            self._photo = pixmap(marker.photo.pixels)
            self.set_extent(((-0.5, -0.5), (self._photo.width() - 0.5, self._photo.height() - 0.5)))

    def _stroke(self, path: list[Place]) -> None:
        # With an accepted ear selected, the eraser can only mean "correct this one".
        if self.tool == "eraser":
            self._marker.correct()
        pixels = tuple((round(x, 1), round(y, 1)) for x, y in path)
        self._marker.mark(Stroke(pixels, self.brush_px / self.scale, self.tool == "brush"))

    def _draw_pixels(self, painter: QPainter, pixels: QPixmap, left: int, top: int) -> None:
        corner = left - 0.5, top - 0.5
        area = self.rectangle(corner, (corner[0] + pixels.width(), corner[1] + pixels.height()))
        painter.drawPixmap(area, pixels, pixels.rect())

    def _draw_mask(self, painter: QPainter, mask: Region, opacity: float) -> None:
        if mask:
            painter.setOpacity(opacity)
            self._draw_pixels(painter, _tint(mask), mask.left, mask.top)
            painter.setOpacity(1)

    def _draw_ball(self, painter: QPainter, mask: Region, diameter_m: float) -> None:
        self._draw_mask(painter, mask, 0.45)
        for outline in _outlines(mask):
            draw_outline(painter, self.polygon(outline), ON_BACKDROP, 1.5)
        self._draw_result(painter, mask, None, f"{1000 * diameter_m:g} mm ball", False)

    def _draw_dashed(self, painter: QPainter, mask: Region, color: str) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (
            QPen(tinted("black", 150), 3),
            QPen(QColor(color), 1.5, Qt.PenStyle.DashLine),
        ):
            painter.setPen(pen)
            for outline in _outlines(mask):
                painter.drawPolygon(self.polygon(outline))

    def _draw_result(
        self, painter: QPainter, mask: Region, result: EarResult | None, name: str, current: bool
    ) -> None:
        top = self.point((mask.left + mask.width / 2, mask.top))
        words = [name] if name else []
        if result and (ear := result.measurement):
            outline = self.polygon(np.array(ear.outline))
            draw_outline(painter, outline, INFERRED, 2 if current else 1.2)
            top = QPointF(outline.boundingRect().center().x(), outline.boundingRect().top())
            if current:
                words.append(f"{1000 * ear.length_m:.0f} × {1000 * ear.width_m:.0f} mm")
        if words:
            color = SELECTED if current else ON_BACKDROP
            self.draw_tag(painter, top - QPointF(0, 12), ": ".join(words), color)

    def _draw_prompt(self, painter: QPainter) -> None:
        prompt = self._marker.marking.prompt
        if box := prompt.box:
            self._draw_box(painter, (box.left, box.top), (box.right, box.bottom))
        for click in prompt.clicks:
            at = self.point((click.x, click.y))
            painter.setPen(QPen(QColor("white"), 1.5))
            painter.setBrush(QColor(MEASURED if click.include else EXCLUDED).darker(140))
            painter.drawEllipse(at, 6, 6)
            for arm in (QPointF(3, 0), QPointF(0, 3))[: 1 + click.include]:
                painter.drawLine(at - arm, at + arm)

    def _draw_box(self, painter: QPainter, one: Place, other: Place) -> None:
        painter.setPen(QPen(QColor("white"), 1.2, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(self.rectangle(one, other))

    def _draw_tool(self, painter: QPainter) -> None:
        if self.tool == "click":
            if self._path:
                self._draw_box(painter, self._path[0], self._path[-1])
            return
        if self._path:
            pen = QPen(tinted(MASK if self.tool == "brush" else EXCLUDED, 130), 2 * self.brush_px)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            painter.drawPolyline(self.polygon(np.array(self._path)))
        if self.pointer:
            painter.setPen(QColor("white"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self.point(self.pointer), self.brush_px, self.brush_px)


@lru_cache(256)
def _outlines(mask: Region) -> list[Floats]:
    pixels = mask.box_mask().view(np.uint8)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    corner = np.array([mask.left, mask.top], float)
    return [cv2.approxPolyDP(contour, 0.8, closed=True)[:, 0] + corner for contour in contours]


@lru_cache(128)
def _tint(mask: Region) -> QPixmap:
    color = QColor(MASK)
    shades = np.array([(0, 0, 0, 0), (color.red(), color.green(), color.blue(), 165)], np.uint8)
    return pixmap(shades[mask.box_mask().view(np.uint8)])
