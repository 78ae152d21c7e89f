"""Measured sizes against the user's calipers, and the correction that they support."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from cropviewer.core.checks import SIZES, Size
from cropviewer.core.ears import EarView
from cropviewer.ears.correction import Comparison
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.gui import dialogs
from cropviewer.gui.chart import Chart
from cropviewer.gui.ears.check_dialog import CheckDialog
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.tables_in import import_calipers
from cropviewer.gui.theme import EXCLUDED, INFERRED, MEASURED, ON_BACKDROP, tinted
from cropviewer.gui.widgets import Choice, button, label, row, shrinking_label, size_window
from cropviewer.project import check_edits
from cropviewer.project.edits import ear_key
from cropviewer.workflows import check_words

_LEFT_OUT = Column("line", "Line", number="d"), Column("reason", "Left out, and why")
_INVITATION = (
    "Import a table with capture and ear, or plot and plant, and length_mm or width_mm "
    "(or cm, or inches)."
)
_KEY = (
    f"<span style='color:{MEASURED}'>●</span> an ear before correction, with its interval; "
    "click to see it &nbsp; "
    f"<span style='color:{EXCLUDED}'>●</span> set aside (at the edge if far off) &nbsp; "
    "<span style='color:gray'>━</span> 1:1 &nbsp; "
    f"<span style='color:{INFERRED}'>━</span> the correction"
)


class CalipersDialog(CheckDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent, "Check against calipers")
        size_window(self, 940, 640)
        self.source, self.group = shrinking_label(), Choice(self.fill, 30)
        self.choose = button("Import readings…", self._choose, "table-arrow-left")
        self.remove = button("Remove", self._remove)
        self.sizes = {size: _SizePane(size, self._pick) for size in SIZES}
        self.left_out = RowsTable("No row was left out.")
        self.left_out.setFixedHeight(115)
        head = row(self.source, self.group, self.choose, self.remove, grow=self.source)
        charts = row(*self.sizes.values())
        self.arrange((head, 0), (QLabel(_KEY), 0), (charts, 1), (self.left_out, 0))

    def fill(self) -> None:
        checks = self.session.results.checks
        calipers, groups = checks.calipers, list(checks.comparisons)
        self.source.setText(calipers.name if calipers else _INVITATION)
        self.group.offer({str(n): check_words.group_name(checks, g) for n, g in enumerate(groups)})
        self.group.setVisible(bool(groups) and len(checks.groups) > 1)
        group = groups[int(self.group.chosen)] if groups else None
        for size, pane in self.sizes.items():
            if group and size in checks.comparisons[group]:
                views = [reading.view for reading in checks.readings[group][size]]
                pane.present(checks.comparisons[group][size], views)
            else:
                pane.clear(f"No ear has a reading of its {size}." if calipers else "")
        left_out = checks.left_out
        self.left_out.fill(_LEFT_OUT, range(len(left_out)), lambda n: asdict(left_out[n]))
        applied = bool(calipers and calipers.applied)
        self.apply.setEnabled(bool(checks.corrections) and not applied)
        self.take_back.setEnabled(applied)
        self.remove.setEnabled(bool(calipers))

    def switch(self, applied: bool) -> None:
        self.session.do(check_edits.apply_calipers(self.session.project, applied))

    def _choose(self) -> None:
        if path := dialogs.choose_file(self, "Choose a table of caliper readings", TABLE_SUFFIXES):
            import_calipers(self.session, self, path)

    def _remove(self) -> None:
        self.session.do(check_edits.remove_calipers(self.session.project))

    def _pick(self, view: EarView) -> None:
        self.picked.emit(view.capture, ear_key(view.capture, view.number or 0))
        self.hide()  # it covers the photo
        self.session.news.emit("K goes back to the calipers.")


class _SizePane(QWidget):
    def __init__(self, size: Size, pick: Callable[[EarView], None]) -> None:
        super().__init__()
        self._size, self._pick = size, pick
        self.chart = Chart()
        self.figures, self.advice = label(wrap=True), label(bold=True, wrap=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.chart, 1)
        # Fixed heights keep the two charts level.
        for words, lines in ((self.figures, 5), (self.advice, 3)):
            words.setFixedHeight(lines * words.fontMetrics().lineSpacing() + 4)
            words.setAlignment(Qt.AlignmentFlag.AlignTop)
            layout.addWidget(words)

    def clear(self, why: str) -> None:
        self.chart.begin(f"{self._size.title()} by calipers (mm)", f"Measured {self._size} (mm)")
        self.figures.setText(why)
        self.advice.setText("")

    def present(self, found: Comparison, views: Sequence[EarView]) -> None:
        self.clear(f"{check_words.agreement(found)}\n{check_words.trial(found)}")
        self.advice.setText(check_words.advice(found))
        chart, stray = self.chart, np.array(found.stray)
        sizes_m = [(p.true_m, p.measured_m, p.low_m, p.high_m) for p in found.pairs]
        true, measured, low, high = 1000 * np.array(sizes_m).T
        # A reading that is ten times too large stays at the edge, and leaves room for the rest.
        shown = np.concatenate([true[~stray], measured])
        ends = np.array([0.92 * shown.min(), 1.06 * shown.max()])
        true = true.clip(*ends)
        chart.line(ends, ends, tinted(ON_BACKDROP, 130))
        bars = np.column_stack([low, high, np.full(len(low), np.nan)]).ravel()
        chart.line(true.repeat(3), bars, tinted(MEASURED, 110))
        if found.correction.kind != "none":
            sizes = np.linspace(ends[0], ends[1], 50)
            chart.line(sizes * found.correction.factor(sizes / 1000), sizes, INFERRED, 1.5)
        for among, color in ((~stray, MEASURED), (stray, EXCLUDED)):
            dots = chart.dots(true[among], measured[among], color, 8, data=np.flatnonzero(among))
            dots.sigClicked.connect(lambda _, hit, *__: self._clicked(views, hit))
        chart.axes.setRange(xRange=ends, yRange=ends, padding=0.03)

    def _clicked(self, views: Sequence[EarView], hit: Any) -> None:
        self._pick(views[hit[0].data()])
