"""Takes a folder of photos through its dialog and its build, to a survey and its report."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from cropviewer.core.errors import InputError
from cropviewer.gui import dialogs
from cropviewer.gui.actions import Command
from cropviewer.gui.photos.build_dialog import BuildDialog
from cropviewer.gui.photos.notice import BuildNotice
from cropviewer.gui.photos.report import ReportDialog
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.project.sources import absolute
from cropviewer.workflows.photo_project import (
    Build,
    Built,
    discard_replaced,
    discard_work,
    end_build,
    put_built,
    run_build,
)

BUILDING = "build"  # the slot of its work
_ONE_FLIGHT = "Drop one flight at a time. If its photos are in several folders, drop their parent."
_GIVE_UP = "Give up the build of {}, and delete its working files? Your photos and marks stay."


class Builder(QObject):
    needs_map = Signal()
    added = Signal(str)  # a survey's name

    def __init__(self, session: Session, shown_survey: Callable[[], str], window: QWidget) -> None:
        super().__init__(window)
        self._session, self._shown_survey, self._window = session, shown_survey, window
        self._key = ""  # of the flight that the notice tells of
        self.notice = BuildNotice(self._stop, self._resume, self._change, self._discard)
        session.opened.connect(self._opened)

    def commands(self) -> list[Command]:
        return [
            Command("build_report", "Report of this survey's build", self._report_shown),
            Command("rebuild", "Build this survey again…", self._rebuild_shown),
        ]

    def offer(self, folders: Sequence[Path]) -> None:
        session = self._session
        if folders[1:]:
            session.problem.emit(_ONE_FLIGHT)
        elif session.background.is_running(BUILDING):
            session.problem.emit("A survey is being built. Let it finish, or stop it, first.")
        else:
            dialog = BuildDialog(session, folders[0].resolve(), self._window)
            dialog.ordered.connect(self._start)
            self.needs_map.emit()
            dialog.open()

    def _opened(self) -> None:
        discard_replaced(self._session.project)
        self._show_unfinished()

    def _show_unfinished(self) -> None:
        project = self._session.project
        self._key = next((key for key, one in project.photo_sets.items() if one.unfinished), "")
        if self._key:
            self.notice.show_stopped(Build.latest(project, self._key).order.name)
        else:
            self.notice.hide()

    def _start(self, key: str) -> None:
        self._key, build = key, Build.latest(self._session.project, key)
        work, done = partial(run_build, build), partial(self._built, build)
        self._session.background.run(
            None,
            work,
            done,
            partial(self._failed, build),
            slot=BUILDING,
            label="Starting the build",
        )
        self.notice.show_running(build.order.name)

    def _stop(self) -> None:
        # Not dropped, since its folder stays locked until its process has ended.
        if activity := self._session.background.activity(BUILDING):
            activity.cancel()

    def _resume(self) -> None:
        self._start(self._key)

    def _change(self) -> None:
        self.offer([Build.latest(self._session.project, self._key).photos])

    def _discard(self) -> None:
        session, build = self._session, Build.latest(self._session.project, self._key)
        if dialogs.agrees(self._window, _GIVE_UP.format(build.order.name)) and session.store(
            [end_build(session.project, self._key)]
        ):
            discard_work(build)
        self._show_unfinished()

    def _failed(self, build: Build, failure: Failed) -> None:
        self.notice.show_stopped(build.order.name, "" if failure.cancelled else failure.message)

    def _built(self, build: Build, built: Built) -> None:
        session = self._session
        with session.guarded():
            edit, name, notes = put_built(session.project, build, built)
            if session.do(edit, also=[end_build(session.project, build.key)]):
                self.added.emit(name)
                self._report(name, notes)
        self._show_unfinished()

    def _report_shown(self) -> None:
        with self._session.guarded():
            self._report(self._shown_survey())

    def _rebuild_shown(self) -> None:
        self._rebuild(self._shown_survey())

    def _report(self, name: str, notes: Sequence[str] = ()) -> None:
        project = self._session.project
        if name not in project.surveys:
            raise InputError("Select a survey that was built from photos.")
        folder = absolute(project.surveys[name].place, project.folder).parent
        again = partial(self._rebuild, name) if Build.of(project, project.surveys[name]) else None
        dialog = ReportDialog(name, folder, notes, again, self._window)
        for over in self._session.leaving, self.added:
            over.connect(dialog.reject)
        dialog.show()

    def _rebuild(self, name: str) -> None:
        project = self._session.project
        if not (name in project.surveys and (build := Build.of(project, project.surveys[name]))):
            self._session.problem.emit("Select a survey that this project built from photos.")
        elif not build.photos.is_dir() and (relinked := project.flights.get(name)):
            self.offer([absolute(relinked.photos, project.folder)])
        else:
            self.offer([build.photos])
