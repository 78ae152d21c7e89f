"""The rule for which photos are a plot's. It holds for the whole project."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QDoubleSpinBox, QVBoxLayout, QWidget

from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice, label, metres_box, row, show_value
from cropviewer.project.photo_edits import set_photo_rule

_KINDS = {"view": "that show at least", "paper": "taken within"}
_HELP = (
    "Photos that show some share of the plot or, as in the paper, those whose camera is near the "
    "plot's centre."
)


class RuleForm(QWidget):
    def __init__(self, session: Session, then: QWidget) -> None:
        """`then` gets the keys back after a number is typed."""
        super().__init__()
        self._session, self._then = session, then
        self.kind = Choice(lambda: self._set(kind=self.kind.chosen), letters=12)
        self.kind.setToolTip(_HELP)
        self.most = self._box("most", " photos", 1, 1000, 0)
        self.share = self._box("least_share", "% of the plot", 0, 100, 0)
        self.along = self._box("along_m", " m along", 0.1, 1000, 1)
        self.across = self._box("across_m", " m across", 0.1, 1000, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(label("Up to"), self.most, self.kind, grow=self.kind))
        layout.addWidget(row(self.share, self.along, self.across))
        session.changed.connect(self._follow)
        self._follow()

    def _box(
        self, name: str, suffix: str, least: float, most: float, digits: int
    ) -> QDoubleSpinBox:
        def entered(value: float) -> None:
            self._set(**{name: {"most": round(value), "least_share": value / 100}.get(name, value)})

        box = metres_box(least, most, entered, self._then)
        box.setSuffix(suffix)
        box.setDecimals(digits)
        box.setSingleStep(0.5 if digits else 5)
        return box

    def _set(self, **values: Any) -> None:
        project = self._session.project
        self._session.do(
            set_photo_rule(project, replace(project.settings.rule_for_photos, **values))
        )

    def _follow(self) -> None:
        rule = self._session.results.settings.rule_for_photos
        self.kind.offer(_KINDS, rule.kind)
        show_value(self.most, rule.most)
        for box, value, kind in (
            (self.share, 100 * rule.least_share, "view"),
            (self.along, rule.along_m, "paper"),
            (self.across, rule.across_m, "paper"),
        ):
            show_value(box, value)
            box.setVisible(kind == rule.kind)
