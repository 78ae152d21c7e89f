"""Asks where a survey's cameras and photos are, and for what the cameras' files leave out."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from cropviewer.core.errors import InputError
from cropviewer.formats.poses import Georeference
from cropviewer.formats.poses.sources import CameraSource
from cropviewer.gui import dialogs
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button, label, row, text_panel, typed_number
from cropviewer.jobs.worker import Failed
from cropviewer.project.records import SurveyRecord
from cropviewer.workflows.field_photos import Glance, glance_at, import_cameras
from cropviewer.workflows.flights import Photographs

IMPORTING = "cameras"
_SUFFIXES = ".csv", ".bin", ".txt", ".geojson", ".json", ".psx", ".xml", ".zip"
_WHICH = (
    "Choose cameras.csv from a build, COLMAP's images.bin or images.txt, ODM's shots.geojson, "
    "OpenSfM's reconstruction.json, Metashape's .psx or cameras XML, or Pix4D's "
    "calibrated_camera_parameters.txt."
)
_UNPLACED = (
    "They name no coordinate system. If they are not in the survey's coordinates, give theirs, "
    "and any offset that was taken off them."
)


class CamerasDialog(QDialog):
    imported = Signal(object)  # Photographs

    def __init__(
        self, session: Session, survey: SurveyRecord, cameras: Path | None, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._survey = session, survey
        self.setWindowTitle(f"Import the cameras of {survey.name}")
        self.setMinimumWidth(620)
        self.cameras, self.photos = QLineEdit(), QLineEdit()
        self.crs = QLineEdit(placeholderText="the survey's; or as in EPSG:32617")
        self.offset = [QLineEdit(placeholderText=f"{axis}: 0") for axis in "xyz"]
        self.raise_m = QLineEdit(placeholderText="0, unless their heights have another datum")
        self.words = text_panel(5)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        self.confirm = buttons.button(standard.Ok)
        self.confirm.setText("Import")
        self.browse_cameras = button("Choose…", self._choose_cameras)
        self.browse_photos = button("Choose…", self._choose_photos)
        self._offsets, self._form = row(*self.offset), QFormLayout(self)
        for title, widget in (
            ("Cameras", row(self.cameras, self.browse_cameras)),
            ("Folder of photos", row(self.photos, self.browse_photos)),
            ("Coordinate system", self.crs),
            ("Offset to add", self._offsets),
            ("Raise by (m)", self.raise_m),
        ):
            self._form.addRow(label(title), widget)
        self._form.addRow(self.words)
        self._form.addRow(buttons)
        for other in self.browse_cameras, self.browse_photos, buttons.button(standard.Cancel):
            other.setAutoDefault(False)
        self.confirm.setDefault(True)
        self.cameras.editingFinished.connect(self._typed)
        buttons.accepted.connect(self._import)
        buttons.rejected.connect(self.reject)
        self.finished.connect(lambda: session.background.drop(IMPORTING))
        self.cameras.setText(str(cameras or ""))
        self._glance()

    def _typed(self) -> None:
        if self.cameras.isModified():
            self._glance()

    def _choose_cameras(self) -> None:
        if path := dialogs.choose_file(self, "Choose the cameras", _SUFFIXES):
            self.cameras.setText(str(path))
            self._glance()

    def _choose_photos(self) -> None:
        start = _typed_path(self.cameras)
        if folder := dialogs.choose_folder(self, "The folder of photos", start and start.parent):
            self.photos.setText(str(folder))

    def _glance(self) -> None:
        self.cameras.setModified(False)
        self._ask_place(False)
        self._session.background.drop(IMPORTING)
        path = _typed_path(self.cameras)
        self._say("Reading the cameras…" if path else _WHICH, ready=False)
        if path:
            run = self._session.background.run
            run("batch", partial(glance_at, path), self._glanced, self._failed, slot=IMPORTING)

    def _glanced(self, found: Glance) -> None:
        if found.photos and not self.photos.text():
            self.photos.setText(str(found.photos))
        self._ask_place(not found.frame)
        where = f", in {found.frame}." if found.frame else f". {_UNPLACED}"
        self._say(" ".join([f"{found.cameras:,} cameras{where}", *found.notes]), ready=True)

    def _ask_place(self, asking: bool) -> None:
        for widget in self.crs, self._offsets:
            self._form.setRowVisible(widget, asking)

    def _import(self) -> None:
        try:
            if not (photos := _typed_path(self.photos)):
                raise InputError("Choose the folder of photos.")
            source = CameraSource(_typed_path(self.cameras), photos, self._said())
        except InputError as error:
            self._say(str(error), ready=True)
            return
        files = self._session.results.field.files[self._survey.name]
        work = partial(import_cameras, source, files, self._survey.coordinates)
        self._say("Checking the cameras against the photos and the survey…", ready=False)
        self._session.background.run("batch", work, self._done, self._failed, slot=IMPORTING)

    def _said(self) -> Georeference:
        def number(box: QLineEdit) -> float:
            return typed_number(box.text().strip() or "0")

        if not self._form.isRowVisible(self.crs):
            return Georeference(raise_m=number(self.raise_m))
        x, y, z = map(number, self.offset)
        return Georeference(self.crs.text().strip(), (x, y, z), number(self.raise_m))

    def _done(self, imported: Photographs) -> None:
        self.accept()
        self.imported.emit(imported)

    def _failed(self, failure: Failed) -> None:
        self._say(failure.message, ready=True)

    def _say(self, words: str, ready: bool) -> None:
        self.words.setPlainText(words)
        self.confirm.setEnabled(ready)


def _typed_path(box: QLineEdit) -> Path | None:
    text = box.text().strip().strip('"')  # Windows copies a path in quotes
    return Path(text).expanduser().absolute() if text else None
