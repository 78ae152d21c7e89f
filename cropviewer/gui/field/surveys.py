"""The list of surveys, and how their heights are taken."""

import datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from cropviewer.gui.actions import Actions
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import label, metres_box, row, show_value, tool_button
from cropviewer.project import edits
from cropviewer.workflows.rows import Row

_COLUMNS = Column("survey", "Survey"), Column("date", "Date", 84)


class SurveysPanel(QWidget):
    def __init__(
        self, session: Session, surveyor: Surveyor, actions: Actions, then: QWidget
    ) -> None:
        """`then` gets the keys back after something is typed here."""
        super().__init__()
        self._session, self._surveyor = session, surveyor
        self.table = RowsTable("No surveys yet.", stretch=0)
        self.table.chosen.connect(surveyor.show)
        self.facts = label(wrap=True)
        self.date = QLineEdit(placeholderText="YYYY-MM-DD")
        self.date.editingFinished.connect(self._dated)
        self.date.returnPressed.connect(then.setFocus)
        self.ground = QComboBox(minimumContentsLength=8)
        self.ground.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.ground.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ground.setToolTip("If you have a survey of the bare soil, open it and choose it here.")
        self.ground.activated.connect(self._choose_ground)
        self.cut = metres_box(0, 10, self._set_cut, then)
        self.cut.setToolTip("Points above this height count as canopy.")
        form = QFormLayout()
        for name, box in (("Date", self.date), ("Ground", self.ground), ("Canopy from", self.cut)):
            form.addRow(name, box)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(label("Surveys", bold=True), None, tool_button(actions["surveys"])))
        layout.addWidget(self.table, 1)
        layout.addWidget(self.facts)
        layout.addLayout(form)
        surveyor.changed.connect(self._fill)
        surveyor.survey_changed.connect(self._fill)

    def _fill(self) -> None:
        surveys, settings = self._session.project.surveys, self._session.results.settings
        self.table.fill(_COLUMNS, list(surveys), self._row)
        self.table.select(self._surveyor.survey)
        choices = ["Soil around plots", *surveys]
        if choices != [self.ground.itemText(index) for index in range(self.ground.count())]:
            self.ground.clear()
            self.ground.addItems(choices)
        bare = settings.bare_soil
        self.ground.setCurrentIndex(list(surveys).index(bare) + 1 if bare in surveys else 0)
        show_value(self.cut, settings.ground_cut_m)
        survey, summary = surveys.get(self._surveyor.survey), self._surveyor.summary
        self.date.setEnabled(survey is not None)
        if not self.date.isModified():
            self.date.setText(survey.date.isoformat() if survey and survey.date else "")
        self.facts.setText(
            f"{summary.points:,} points, "
            f"{summary.bounds.width_m:.0f} × {summary.bounds.height_m:.0f} m\n"
            f"{summary.crs or 'No coordinate system: taken as metres'}"
            if summary
            else ""
        )

    def _row(self, name: str) -> Row:
        date = self._session.project.surveys[name].date
        bare = name == self._session.results.settings.bare_soil
        return {"survey": name, "date": "bare soil" if bare else date.isoformat() if date else None}

    def _dated(self) -> None:
        session, text = self._session, self.date.text().strip()
        if not self.date.isModified():
            return
        self.date.setModified(False)
        try:
            date = datetime.date.fromisoformat(text) if text else None
        except ValueError:
            session.problem.emit(f"'{text}' is not a date. Write it year first, as in 2026-07-14.")
        else:
            session.do(edits.date_survey(session.project, self._surveyor.survey, date))
        self._fill()

    def _choose_ground(self, index: int) -> None:
        session = self._session
        name = ["", *session.project.surveys][index]
        session.do(edits.change_settings(session.project, "choose the ground", bare_soil=name))
        if name == self._surveyor.survey and session.results.crop_surveys:
            self._surveyor.show(session.results.crop_surveys[0].name)

    def _set_cut(self, cut_m: float) -> None:
        session = self._session
        session.do(
            edits.change_settings(session.project, "change the ground cut", ground_cut_m=cut_m)
        )
