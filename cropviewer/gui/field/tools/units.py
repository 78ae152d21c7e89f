"""Says what a survey's coordinates mean, where its file says nothing or is wrong."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit

from cropviewer.core.errors import InputError
from cropviewer.core.frames import DEGREES, METRES_IN, Frame, Units, unit_in_words
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.tool import Desk, FormTool
from cropviewer.gui.session import Session
from cropviewer.project import field_edits
from cropviewer.project.edits import Edit
from cropviewer.project.records import SurveyRecord
from cropviewer.workflows.survey_imports import change_units


class UnitsTool(FormTool):
    title = "Units and coordinate system"
    advice = "What you choose here outranks the survey's file, which is not changed."

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._survey = survey = self.surveyor.record
        units = survey.coordinates.units if survey else Units()
        self.horizontal = self.ask("x and y", _unit_box(units.horizontal, {DEGREES: "degrees"}))
        self.vertical = self.ask("z", _unit_box(units.vertical, {}))
        hint = "as in the file, or EPSG:32616"
        self.crs = self.ask("System", QLineEdit(units.crs, placeholderText=hint))
        self.alike = self.ask("", QCheckBox("Every survey read like this one"))
        self.alike.setChecked(True)

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        if not self._surveys():
            raise InputError("Open a survey first.")
        if crs := self._units().crs:
            Frame.of(crs)
        return ()

    def edit(self, plots: Sequence[Plot]) -> Edit:
        return Edit("", ())  # the real one needs the files, which a worker reads

    def summary(self, plots: Sequence[Plot]) -> str:
        return f"This changes {', '.join(survey.name for survey in self._surveys())}."

    def apply(self) -> None:
        if self.confirm.isEnabled():
            session = self.session
            work = partial(change_units, session.project.folder, self._surveys(), self._units())
            session.background.run("batch", work, partial(_store, session), slot="units")
            self.finished.emit()

    def _units(self) -> Units:
        return Units(
            self.horizontal.currentData(), self.vertical.currentData(), self.crs.text().strip()
        )

    def _surveys(self) -> list[SurveyRecord]:
        own, alike = self._survey, self.alike.isChecked()
        return [
            survey
            for survey in self.session.project.surveys.values()
            if own and (survey.name == own.name or alike and survey.coordinates == own.coordinates)
        ]


def _store(session: Session, surveys: list[SurveyRecord]) -> None:
    with session.guarded():
        kept = [survey for survey in surveys if survey.name in session.project.surveys]
        session.do(field_edits.set_units(session.project, kept))


def _unit_box(chosen: str, more: dict[str, str]) -> QComboBox:
    box, names = QComboBox(), {unit: unit_in_words(size_m) for unit, size_m in METRES_IN.items()}
    for unit, words in ({"": "as in the file"} | names | more).items():
        box.addItem(words, unit)
    box.setCurrentIndex(box.findData(chosen))
    return box
