"""What the Field menu does with a survey's cameras."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from cropviewer.gui import dialogs
from cropviewer.gui.actions import Command
from cropviewer.gui.field.photos.export_dialog import DataSetDialog
from cropviewer.gui.field.photos.import_dialog import IMPORTING, CamerasDialog
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.project.photo_edits import put_flight, remove_flight
from cropviewer.project.records import SurveyRecord
from cropviewer.project.sources import absolute
from cropviewer.workflows.field_photos import (
    export_data_set,
    photographs_of,
    relink,
    size_data_set,
)
from cropviewer.workflows.flights import Photographs, cameras_beside
from cropviewer.workflows.photo_split_set import TABLE
from cropviewer.workflows.rows import Report

Result = TypeVar("Result")

EXPORTING = "data set"
_NO_CAMERAS = "This survey has no cameras. Import them first."


class CameraCommands:
    def __init__(self, session: Session, surveyor: Surveyor, window: QWidget) -> None:
        self._session, self._surveyor, self._window = session, surveyor, window
        self.imported: Callable[[], object] = lambda: None

    def commands(self) -> list[Command]:
        return [
            Command("cameras", "Import cameras…", self.choose, icon="quadcopter"),
            Command("relink_photos", "Find photos that have moved…", self._relink),
            Command("remove_cameras", "Remove this survey's cameras", self._remove),
            Command(
                "export_views", "Export a multi-view data set…", self._export,
                icon="image-multiple-outline", short="Export data set…",
            ),
        ]  # fmt: skip

    def choose(self, cameras: Path | None = None) -> None:
        session, survey = self._session, self._surveyor.record
        if survey is None:
            session.problem.emit("Open the survey first, and then import its cameras.")
            return
        cameras = cameras or cameras_beside(absolute(survey.place, session.project.folder))
        dialog = CamerasDialog(session, survey, cameras, self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.imported.connect(partial(self._keep, survey))
        dialog.open()

    def _keep(self, survey: SurveyRecord, photos: Photographs) -> None:
        session, flight = self._session, photos.flight
        if survey.name not in session.project.surveys:
            return
        if session.do(put_flight(session.project, survey, flight, photos.folder)):
            words = f"{survey.name} has {len(flight.shots):,} cameras with photos."
            session.news.emit(words)
            self.imported()
            if flight.notes:
                session.problem.emit(" ".join([words, *flight.notes]))

    def _relink(self) -> None:
        session, survey = self._session, self._surveyor.record
        if not (survey and (photos := photographs_of(session.project, survey.name))):
            session.problem.emit(_NO_CAMERAS)
        elif folder := dialogs.choose_folder(self._window, "The folder of photos"):
            files = session.results.field.files[survey.name]
            work = partial(relink, Photographs(photos.flight, folder), files)
            session.background.run(
                "batch", work, partial(self._keep, survey), slot=IMPORTING, label="Checking photos"
            )

    def _remove(self) -> None:
        session, name = self._session, self._surveyor.survey
        if name not in session.project.flights:
            session.problem.emit(_NO_CAMERAS)
        elif session.do(remove_flight(session.project, name)):
            session.news.emit(f"The cameras of {name} left the project. Ctrl+Z undoes it.")

    def _export(self) -> None:
        session = self._session
        if not (session.project.flights and session.project.plots):
            session.problem.emit("A data set needs plots, and a survey with its cameras.")
            return
        asking = DataSetDialog(bool(session.project.cuts), self._window)
        asking.accepted.connect(
            lambda: self._size(asking.kind.chosen == "crops", int(asking.days.value()))
        )
        asking.open()

    def _size(self, crops: bool, days: int) -> None:
        home = self._session.project.folder
        if out := dialogs.choose_folder(self._window, "Export the data set to", home):
            size = partial(size_data_set, home, out, crops, within_days=days)
            export = partial(export_data_set, home, out, crops, within_days=days)
            self._run(size, partial(self._confirm, out, export), "Choosing photos")

    def _confirm(self, out: Path, export: "partial[Report]", size: str) -> None:
        replacing = ", in place of the one there" * (out / TABLE).exists()
        if dialogs.agrees(self._window, f"{size} Write it to {out}{replacing}?"):
            self._run(export, partial(self._exported, out), "Exporting")

    def _run(self, work: "partial[Result]", done: Callable[[Result], None], label: str) -> None:
        self._session.background.run(None, work, done, slot=EXPORTING, label=label)

    def _exported(self, out: Path, report: Report) -> None:
        self._session.news.emit(f"Exported to {out}")
        if report.problems:
            self._session.problem.emit(f"Exported to {out}. {' '.join(report.problems[:3])}")
