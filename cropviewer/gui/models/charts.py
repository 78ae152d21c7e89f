"""The charts that every subject's models share."""

from collections.abc import Sequence
from html import escape
from itertools import product

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from cropviewer.core.arrays import Floats
from cropviewer.core.progress import Check, Curves
from cropviewer.core.readings import Sample
from cropviewer.gui.chart import Chart
from cropviewer.gui.theme import BACKDROP, GROUPS, INFERRED, MEASURED, ON_BACKDROP, SELECTED

_SHAPES = {"o": "●", "s": "■", "t": "▼", "d": "◆"}
_MARKS = list(product(_SHAPES, GROUPS))  # the colours run out first


class LossChart(Chart):
    def __init__(self) -> None:
        super().__init__()
        self.checks: tuple[Check, ...] = ()  # that are drawn
        self.add_legend()

    def draw(self, curves: Curves | None) -> None:
        self.checks = curves.checks if curves else ()
        self.begin("Step", "Loss (lower is better)")
        if not curves:
            self.axes.setRange(xRange=(0, 100), yRange=(0, 1))
            return
        steps, training, validation = np.array(
            [(check.step, check.training, check.validation) for check in curves.checks], float
        ).T
        self.line(steps[1:], training[1:], INFERRED, 2, "Training")
        self.line(steps, validation, MEASURED, 2, "Validation")
        self.dots([curves.best.step], [curves.best.validation], SELECTED, 9, name="Best")
        self.axes.setXRange(0, curves.steps, padding=0.02)


class HeldOutChart(Chart):
    """Estimates against what the user measured, with a colour for each date."""

    def __init__(self, form: str) -> None:
        """`form` is the format of a value."""
        super().__init__()
        self._form = form
        # Under the chart, since a season's dates would cover its dots.
        self.key = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText, margin=4)
        self.key.setStyleSheet(f"background: {BACKDROP}; color: {ON_BACKDROP}")
        if layout := self.layout():
            layout.setSpacing(0)
            layout.addWidget(self.key)

    def draw(self, samples: Sequence[Sample], estimates: Floats, only: str | None) -> None:
        """`only` is a date, or None for all of them."""
        measured = np.array([sample.value for sample in samples])
        plots = np.array([sample.plot_id for sample in samples])
        dates = np.array([str(sample.date or "") for sample in samples])
        marks = []
        for number, date in enumerate(sorted(set(dates.tolist()))):
            if only in (None, date):
                own, (symbol, color) = dates == date, _MARKS[number % len(_MARKS)]
                self.dots(
                    measured[own], estimates[own], color, 8, symbol=symbol,
                    data=plots[own], hoverable=True, tip=self._tip,
                )  # fmt: skip
                day = date.replace("-", "\N{NON-BREAKING HYPHEN}")
                marks += [f"<font color={color}>{_SHAPES[symbol]}</font>&nbsp;{day}"] * bool(date)
        self.key.setText("&nbsp; ".join(marks))
        self.key.setVisible(bool(marks))

    def _tip(self, x: float, y: float, data: str) -> str:
        return f"<p>Plot {escape(data)}: measured {x:{self._form}}, estimated {y:{self._form}}</p>"
