"""The File menu's work: opening whatever the user chooses or drops."""

import datetime
import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from cropviewer.core.errors import InputError
from cropviewer.formats import clouds
from cropviewer.formats.captures import CAMERA_FILE, RECORDING, SVO, capture_name, pictures_in
from cropviewer.formats.layouts import LAYOUT_SUFFIXES
from cropviewer.formats.poses import is_cameras
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.formats.zed import has_sdk
from cropviewer.gui import dialogs
from cropviewer.gui.ears.camera_dialog import CameraDialog
from cropviewer.gui.ears.zed_dialog import ZedDialog
from cropviewer.gui.ears.zed_link import ZedLink
from cropviewer.gui.recompute import CHORES, Recomputer
from cropviewer.gui.session import Session
from cropviewer.gui.sweeper import Sweeper
from cropviewer.gui.tables_in import EXCLUSIONS, LAYOUT, TableImporter
from cropviewer.jobs.worker import Failed
from cropviewer.learning.cards import SUFFIX as MODEL
from cropviewer.learning.cards import read_card
from cropviewer.project.database import FILE_NAME, is_project
from cropviewer.project.sources import absolute
from cropviewer.workflows.demo import make_demo, projects_folder
from cropviewer.workflows.imports import Inventory, described_camera, scan, zed_folder
from cropviewer.workflows.marked_ears import holds_masks
from cropviewer.workflows.photo_project import is_flight
from cropviewer.workflows.rescans import describe_missing, rescan

_LONG_JOBS = {
    "train": "A model is being trained.",
    "suggestions_out": "Suggested ears are being exported.",
    "tune": "A model is being improved.",
    "build": "A survey is being built, and can be resumed later.",
    "marks": "Ears are being imported.",
    "export": "The tables are being exported.",
    "report": "A report is being written.",
    "data set": "A data set is being exported.",
}


class Files(QObject):
    added = Signal(object)  # an Inventory
    rechecked = Signal()
    sdk_missing = Signal()
    flights_given = Signal(object)  # folders of drone photos
    model_given = Signal(Path)
    cameras_given = Signal(object)  # their file, once the surveys that came with it are in

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._queue: list[Path] = []
        self._cameras: Path | None = None
        self._stale = False
        self._zed, self._sweeper = ZedLink(session), Sweeper(session)
        self.shown_survey: Callable[[], str] = str
        self.tables = TableImporter(session, window)
        self.recomputers = [Recomputer(session, subject) for subject in CHORES]
        for recomputer in self.recomputers:
            self.rechecked.connect(recomputer.retry)
        session.opened.connect(self.check_again)
        session.files_restored.connect(self.check_again)
        session.wanted.connect(self.open_paths)
        session.leaving.connect(lambda: self._queue.clear())

    def may_leave(self) -> bool:
        """Asks first if leaving the project would cut a long job short."""
        running = self._session.background.is_running
        doing = [words for slot, words in _LONG_JOBS.items() if running(slot)]
        return not doing or dialogs.agrees(self._window, f"{doing[0]} Stop it and go on?")

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Projects open; captures, surveys and tables join the open project, or a new one."""
        session = self._session
        svos = [path for path in paths if path.suffix.lower() in SVO and path.is_file()]
        for path in dict.fromkeys(_meant_by(path) for path in paths if path not in svos):
            with session.guarded():
                if is_project(path):
                    self._switch(path)
                elif path.suffix.lower() == MODEL:
                    read_card(path)  # before a project is made for it
                    self._have_project(path)
                    self.model_given.emit(path)
                elif is_cameras(path):
                    self._cameras = path
                elif _is_table(path):
                    self._have_project(next(filterfalse(_is_table, map(_meant_by, paths)), path))
                    self.tables.add(path)
                elif path.is_dir() or path.suffix.lower() in (*clouds.SUFFIXES, RECORDING):
                    self._have_project(path)
                    if path.resolve() not in self._queue:
                        self._queue.append(path.resolve())
                else:
                    raise InputError(
                        f"{path.name} is not a project, a folder of captures, a survey, a layout, "
                        "a table or a model."
                    )
        if self._cameras and not session.is_open:
            self._cameras = None
            session.problem.emit("Open the survey first, and then import its cameras.")
        self._scan_next()
        if svos:
            self.open_zed(*svos)

    def open_zed(self, recording: Path | None = None, *later: Path) -> None:
        """Shows the camera, or the recordings one after another."""
        session = self._session
        if not has_sdk():
            self.sdk_missing.emit()
            return
        with session.guarded():
            self._have_project(recording or projects_folder() / f"zed-{datetime.date.today()}")
            dialog = ZedDialog(session, self._zed, recording, self._window)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.finished.connect(lambda: self._zed_closed(dialog.captures, later))
            dialog.open()

    def choose_svo(self) -> None:
        if not has_sdk():
            self.sdk_missing.emit()
        else:
            self.open_paths(dialogs.choose_files(self._window, "Open ZED recordings", SVO))

    def open_demo(self) -> None:
        self._make_demo(projects_folder() / "demo")

    def place_demo(self) -> None:
        if folder := dialogs.choose_folder(self._window, "An empty folder for the demo"):
            self._make_demo(folder)

    def _make_demo(self, folder: Path) -> None:
        work, run = partial(make_demo, folder), self._session.background.run
        run(None, work, lambda made: self.open_paths([made]), slot="demo", label="Making the demo")

    def choose_captures(self) -> None:
        if folder := dialogs.choose_folder(self._window, "Open a folder of captures"):
            self.open_paths([folder])

    def describe_camera(self, folder: Path) -> bool:
        """Asks for the camera and the files' names, if the folder has pictures to ask about."""
        if folder.is_relative_to(zed_folder(self._session.project.folder)):
            self._session.news.emit("Each capture from a ZED has the camera's own figures.")
            return False
        if not folder.is_dir() or clouds.is_survey(folder) or len(pictures_in(folder)) < 2:
            return False
        out = described_camera(self._session.project.folder, folder)
        dialog = CameraDialog(folder, out, self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(lambda: self.open_paths([folder]))
        dialog.open()
        return True

    def choose_surveys(self) -> None:
        self.open_paths(dialogs.choose_files(self._window, "Open surveys", clouds.SUFFIXES))

    def choose_photos(self) -> None:
        if folder := dialogs.choose_folder(self._window, "The folder of one flight's photos"):
            with self._session.guarded():
                self._have_project(folder)
                self.flights_given.emit([folder])

    def choose_tiles(self) -> None:
        if folder := dialogs.choose_folder(self._window, "Open a folder of tiles as one survey"):
            self.open_paths([folder])

    def choose_table(self, kind: str) -> None:
        suffixes = LAYOUT_SUFFIXES if kind in (LAYOUT, EXCLUSIONS) else TABLE_SUFFIXES
        if path := dialogs.choose_file(self._window, f"Choose a {kind}", suffixes):
            self.tables.add(path, kind)

    def choose_layout_by_column(self) -> None:
        path = dialogs.choose_file(self._window, f"Choose a {LAYOUT}", LAYOUT_SUFFIXES)
        question = f"Which column of {path and path.name} holds the plot IDs? Type its heading:"
        if path and (column := dialogs.ask_text(self._window, question)):
            self.tables.add(path, LAYOUT, column)

    def choose_project(self) -> None:
        if folder := dialogs.choose_folder(self._window, "Open a project", projects_folder()):
            with self._session.guarded():
                self._switch(folder)

    def new_project(self) -> None:
        if folder := dialogs.choose_folder(self._window, "Folder for the new project"):
            with self._session.guarded():
                self._switch(folder, create=True)

    def check_again(self) -> None:
        """Notices files that have changed, and measures whatever has no result."""
        self._stale = True
        self._session.project.ledger.clear()
        self._scan_next()

    def _zed_closed(self, names: Sequence[str], later: Sequence[Path]) -> None:
        project = self._session.project
        self.added.emit(Inventory(project.folder, {n: project.captures[n] for n in names}, {}))
        if later:  # once this dialog is gone, for it still hears the link
            QTimer.singleShot(0, self, partial(self.open_zed, *later))

    def _switch(self, folder: Path, create: bool = False) -> None:
        if folder.resolve() == self._session.project.folder or self.may_leave():
            self._session.open(folder, create)

    def _have_project(self, first: Path) -> None:
        """Nobody is asked where to save. Opening the same folder again finds the same project."""
        if not self._session.is_open:
            mark = hashlib.sha256(bytes(first.resolve())).hexdigest()[:6]
            self._session.open(projects_folder() / f"{first.stem}-{mark}", create=True)

    def _scan_next(self) -> None:
        """One scan at a time, since each must know what the one before it found."""
        session = self._session
        if session.background.is_running("scan") or not session.is_open:
            return
        known, paths = Inventory.of(session.project), self._queue
        if self._stale or paths:
            self._sweeper.stop()  # it has the same worker, and starts again after the scan
        run = partial(session.background.run, "batch", failed=self._failed, slot="scan")
        if self._stale:
            self._stale = False
            run(partial(rescan, known), partial(self._checked, known), label="Checking files")
        elif paths:
            self._queue = []
            run(
                partial(scan, known, paths, shown=self.shown_survey()),
                partial(self._scanned, paths),
                label="Opening",
            )
        elif cameras := self._cameras:
            self._cameras = None
            self.cameras_given.emit(cameras)

    def _checked(self, known: Inventory, found: Inventory) -> None:
        session = self._session
        session.store(found.without_removed(known, session.project).changes(session.project))
        if found.missing and not self._queue:  # or they may be about to be found
            session.problem.emit(describe_missing(found))
        self._settle()

    def _scanned(self, paths: Sequence[Path], outcome: tuple[Inventory, list[str]]) -> None:
        session, (found, problems) = self._session, outcome
        changes = found.changes(session.project)
        if (not changes or session.may_edit()) and session.store(changes):
            self.added.emit(found)
        cameras = (capture.camera for capture in found.captures.values())
        known = found.surveys or any(
            one and not one.path.lower().endswith(".conf") for one in cameras
        )
        if masks := self._masks_among(paths, found):
            for folder in masks:
                self.tables.marks.read_masks(folder)
            if problems[len(masks) :]:  # each of them was refused as holding no captures
                session.problem.emit(" ".join(problems))
        elif not (found.captures or found.surveys) and (flights := [*filter(is_flight, paths)]):
            self.flights_given.emit(flights)
        elif (known or len(paths) > 1 or not self.describe_camera(paths[0])) and problems:
            session.problem.emit(" ".join(problems))
        self._settle()

    def _masks_among(self, paths: Sequence[Path], found: Inventory) -> list[Path]:
        known = Inventory.of(self._session.project)
        roots = {absolute(capture.root, known.folder) for capture in found.captures.values()}
        return [path for path in paths if path not in roots and holds_masks(path, known)]

    def _settle(self) -> None:
        self._session.refresh()
        self._sweeper.start()
        self.rechecked.emit()
        self._scan_next()

    def _failed(self, failure: Failed) -> None:
        self._session.background.tell(failure)
        self._scan_next()


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in LAYOUT_SUFFIXES and path.is_file() and not clouds.is_survey(path)


def _meant_by(path: Path) -> Path:
    """One file of a project, a capture, a shapefile or a model stands for the whole."""
    if path.suffix.lower() == ".json" and path.with_suffix(MODEL).exists():
        return path.with_suffix(MODEL)
    if path.suffix.lower() in (".dbf", ".shx", ".prj") and path.with_suffix(".shp").exists():
        return path.with_suffix(".shp")
    stands_in = (
        path.name.lower() in (FILE_NAME, CAMERA_FILE)
        or path.suffix.lower() not in clouds.SUFFIXES
        and capture_name(path.name) != path.name
    )
    return path.parent if stands_in and path.is_file() else path
