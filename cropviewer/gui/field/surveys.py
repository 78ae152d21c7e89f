"""The list of surveys, how each lies, and how their heights are taken."""

from statistics import median

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit, QVBoxLayout, QWidget

from cropviewer.formats.dates import parse_date
from cropviewer.gui.actions import Actions
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.field.tools.sensor import SENSOR_NAMES
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import (
    Choice,
    button,
    label,
    metres_box,
    row,
    show_value,
    text_panel,
    tool_button,
)
from cropviewer.project import edits, field_edits
from cropviewer.project.records import SurveyRecord
from cropviewer.workflows.aligning import describe_shift
from cropviewer.workflows.rows import Row

_COLUMNS = Column("survey", "Survey"), Column("date", "Date", 84)
_CROP_COVER = 0.15  # ridges and weeds give bare soil a little


class SurveysPanel(QWidget):
    def __init__(
        self, session: Session, surveyor: Surveyor, actions: Actions, then: QWidget
    ) -> None:
        """`then` gets the keys back after something is typed here."""
        super().__init__()
        self._session, self._surveyor = session, surveyor
        self.table = RowsTable("No surveys yet.", stretch=0)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # names differ at their ends
        self.table.chosen.connect(surveyor.show)
        self.facts = text_panel(5)
        self.date = QLineEdit(placeholderText="YYYY-MM-DD")
        self.date.editingFinished.connect(self._typed_date)
        self.date.returnPressed.connect(then.setFocus)
        self.flown = button("", lambda: self._set_date(self.flown.text().split()[1]))
        self.flown.setToolTip("The day of the flight, by the points' GPS time.")
        self.ground: Choice = Choice(lambda: self._use_as_ground(self.ground.chosen), letters=8)
        self.ground.setToolTip("Open a survey of the bare soil or a terrain raster to choose it.")
        self.cut = metres_box(0, 10, lambda m: self._set("the ground cut", ground_cut_m=m), then)
        self.cut.setToolTip("Points above this height count as canopy.")
        self.voxel = metres_box(0.01, 1, lambda m: self._set("the voxel size", voxel_m=m), then)
        self.voxel.setSingleStep(0.01)
        self.as_ground = button(
            "Use it as the bare soil", lambda: self._use_as_ground(surveyor.survey)
        )
        self.sensor = button("", actions["sensor"].trigger)
        self.sensor.setToolTip("What made this survey. LAI depends on it.")
        self._form = form = QFormLayout()
        form.setVerticalSpacing(3)
        form.addRow(self.as_ground)
        form.addRow("Date", self.date)
        form.addRow(self.flown)
        form.addRow("Sensor", self.sensor)
        form.setRowVisible(self.sensor, False)
        form.addRow("Ground", self.ground)
        form.addRow("Canopy from", self.cut)
        form.addRow("3DVI cubes", self.voxel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(label("Surveys", bold=True), None, tool_button(actions["surveys"])))
        layout.addWidget(self.table, 1)
        layout.addWidget(self.facts)
        layout.addWidget(row(tool_button(actions["units"]), tool_button(actions["match"]), None))
        layout.addLayout(form)
        surveyor.changed.connect(self._fill)
        surveyor.survey_changed.connect(self._fill)

    def _fill(self) -> None:
        field, survey, summary = (
            self._session.results.field,
            self._surveyor.record,
            self._surveyor.summary,
        )
        names, settings = [one.name for one in field.surveys], field.settings
        rows: dict[str, Row] = {
            one.name: {
                "survey": one.name,
                "date": "bare soil" if one is field.bare_soil else str(one.date or ""),
            }
            for one in field.surveys
        }
        self.table.fill(_COLUMNS, names, rows.__getitem__)
        self.table.select(self._surveyor.survey)
        self.ground.offer({"": "Soil around plots"} | {n: n for n in names}, settings.bare_soil)
        show_value(self.cut, settings.ground_cut_m)
        show_value(self.voxel, settings.voxel_m)
        self.date.setEnabled(survey is not None)
        if not self.date.isModified():
            self.date.setText(survey.date.isoformat() if survey and survey.date else "")
        flown = summary.header.flown if survey and summary and not survey.date else None
        self.flown.setText(f"Use {flown}")
        self.flown.setVisible(flown is not None)
        found = field.alignment(survey) if survey and not field.bare_soil else None
        unmatched = found is not None and found.shift is None and not found.problem
        self.as_ground.setVisible(unmatched and not self._shows_a_crop())
        self._show_sensor(survey)
        if (facts := self._facts(survey) if survey else "") != self.facts.toPlainText():
            self.facts.setPlainText(facts)

    def _shows_a_crop(self) -> bool:
        covers = self._session.results.trait_values(self._surveyor.survey, "cover")
        return bool(covers) and median(covers.values()) > _CROP_COVER

    def _show_sensor(self, survey: SurveyRecord | None) -> None:
        field = self._session.results.field
        self._form.setRowVisible(self.sensor, field.lai.is_on and survey in field.crops)
        if survey:
            found = field.lai.sample(survey.name)
            said = "tripod" if survey.sensing.position else survey.sensing.sensor
            sensor = found and found.sensor or said
            self.sensor.setText(f"{SENSOR_NAMES.get(sensor, 'Set it')}…")

    def _facts(self, survey: SurveyRecord) -> str:
        if (summary := self._surveyor.summary) is None:
            return ""
        bounds, header = summary.bounds, summary.header
        size = f"{summary.points:,} points, {bounds.width_m:.0f} × {bounds.height_m:.0f} m"
        return "\n".join(filter(None, [size, header.frame.name, self._lie(survey), *header.notes]))

    def _lie(self, survey: SurveyRecord) -> str:
        field = self._session.results.field
        alignment = field.alignment(survey)
        if alignment and alignment.shift:
            how = " by hand" * alignment.by_hand
            return f"Moved{how} {describe_shift(alignment.shift)}."
        if alignment is None or len(field.surveys) == 1:
            return ""
        if alignment.shift is None and survey is not field.bare_soil:
            return "Not moved: no match was found. If the plots miss their crop, press Align."
        return "Not moved."

    def _typed_date(self) -> None:
        if self.date.isModified():
            self.date.setModified(False)
            self._set_date(self.date.text().strip())

    def _set_date(self, text: str) -> None:
        session, name = self._session, self._surveyor.survey
        with session.guarded():
            date = parse_date(text) if text else None
            session.do(field_edits.change_survey(session.project, name, f"date {name}", date=date))
        self._fill()

    def _use_as_ground(self, name: str) -> None:
        self._set("the ground", bare_soil=name)
        if name == self._surveyor.survey and (crops := self._session.results.field.crops):
            self._surveyor.show(crops[-1].name)

    def _set(self, what: str, **values: str | float) -> None:
        self._session.do(edits.change_settings(self._session.project, f"change {what}", **values))
