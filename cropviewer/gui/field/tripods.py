"""Where a survey's tripod stood, on the map."""

import math

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPolygonF

from cropviewer.core.errors import InputError
from cropviewer.gui.canvas import Canvas, Place
from cropviewer.gui.theme import draw_outline
from cropviewer.project.records import SurveyRecord
from cropviewer.workflows.field import Field

_MARK = QPolygonF([QPointF(0, -8), QPointF(7, 4), QPointF(-7, 4)])


def tripod_place(field: Field, survey: SurveyRecord, position: tuple[float, ...]) -> Place | None:
    """The position is in the survey's own coordinates. None if the map has no such place."""
    try:
        metric = survey.site.native.convert(np.array([position[:2]]), field.site.metric)
    except InputError:
        return None
    [[x, y]] = field.placed(survey).shift.of_points(metric).tolist()
    return (x, y) if math.isfinite(x + y) else None


def draw_tripod(painter: QPainter, canvas: Canvas, place: Place, color: str) -> None:
    at = canvas.point(place)
    if canvas.rect().toRectF().contains(at):
        draw_outline(painter, _MARK.translated(at), color, 2)
        canvas.draw_tag(painter, at + QPointF(0, 17), "tripod", color)
