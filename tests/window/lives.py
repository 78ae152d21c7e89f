"""Lives of the real window, each a process of its own, which are there to be killed.

The window is built once, unseen, in a nursery that forks each life. A life's workers come from
the tests' fork server, and know only the life as their parent.
"""

import gc
import os
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import Pipe, forkserver, get_context, resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from unittest import mock

import psutil
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from cropviewer.gui.background import LANES
from cropviewer.gui.window import MainWindow
from cropviewer.jobs.worker import Worker
from tests.terraces import PLOTS
from tests.window import chores, forks
from tests.window.driver import App

_WRITES = "BEGIN", "REPLACE", "DELETE", "CREATE", "PRAGMA user_version =", "COMMIT"
_UNSEEN_AND_ONE_THREAD = {"QT_QPA_PLATFORM": "offscreen", "DISPLAY": ""} | dict.fromkeys(
    ("QT_NO_GLIB", "QT_NO_GUI_THREADPOOL", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Plan:
    project: Path
    steps: list  # each is the name of a method of `_User`, then its arguments
    halt_at: int = 0  # it stands still before that statement of those that write, counted from 1


@contextmanager
def nursery(folder, projects):
    """Send a `Plan` down the pipe. Its life answers with ("born", pid), its news and ("died",)."""
    ours, theirs = Pipe()
    server = {k: v for k, v in vars(forkserver._forkserver).items() if k.startswith("_forkserver")}
    with subprocess.Popen(
        [sys.executable, "-c", f"from {__name__} import nurse; nurse({theirs.fileno()})"],
        cwd=Path(__file__).parents[2],
        env=os.environ | _UNSEEN_AND_ONE_THREAD,
        pass_fds=[theirs.fileno(), server["_forkserver_alive_fd"]],
    ) as process:
        theirs.close()
        ours.send((folder, projects, server))
        first = get_context("forkserver").Process()  # it starts once the server is ready
        first.start()
        first.join()
        try:
            yield ours
        finally:
            process.kill()


def nurse(descriptor):
    pipe = Connection(descriptor)
    folder, projects, server = pipe.recv()
    vars(forkserver._forkserver).update(server, ensure_running=lambda: None)
    resource_tracker.ensure_running()
    forks.forking_workers(folder).start()
    preferences = QSettings(str(folder / "preferences.ini"), QSettings.IniFormat)
    mock.patch("cropviewer.gui.session._preferences", return_value=preferences).start()
    mock.patch.object(QMessageBox, "question", return_value=QMessageBox.Yes).start()
    application = QApplication([])
    user = _User()
    for project in projects:  # what is slow the first time is then not paid for in each life
        user.open(project)
        user.settle()
    user.window.session.close()  # threads do not survive a fork
    user.wait(lambda: psutil.Process().num_threads() == 1, 60)
    gc.freeze()
    while True:
        plan = pipe.recv()
        if not (pid := os.fork()):
            try:
                _live(user, plan, pipe)
                application.exec()
            except BaseException:
                pipe.send(("failed", traceback.format_exc()))
            os._exit(1)
        os.waitpid(pid, 0)
        pipe.send(("died",))


def _live(user, plan, pipe):
    session, talking = user.window.session, threading.Lock()
    written, edits, connect, run = 0, 0, sqlite3.connect, Worker._run

    def say(*news):
        with talking:
            pipe.send(news)

    def trace(statement):
        nonlocal written
        written += statement.startswith(_WRITES)
        if statement == "COMMIT":
            say("committing")
        if written == plan.halt_at > 0:
            say("halted")
            time.sleep(600)

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(trace)
        return database

    def reported(worker, job):
        say("begun", name := getattr(job.work, "func", job.work).__name__)
        try:
            return run(worker, job)
        finally:
            say("ended", name)

    def saved(succeeded):
        nonlocal edits
        assert succeeded, user.problem
        if edits != (edits := len(session.history.done)):
            say("confirmed")

    say("born", os.getpid())
    sqlite3.connect, Worker._run = traced, reported
    sys.excepthook = lambda *error: say("failed", "".join(traceback.format_exception(*error)))
    session.background.lanes = {name: Worker(niceness) for name, niceness in LANES.items()}
    session.saved.connect(saved)
    session.open(plan.project, create=True)
    say("opened")
    for name, *arguments in plan.steps:
        getattr(user, name)(*arguments)
    say("idle")


class _User(App):
    def start(self):
        self.window = MainWindow()
        self.window.show()
        self.activate()

    def pause(self, seconds):
        QApplication.processEvents()
        time.sleep(0.01)

    def undo(self):
        self.press("Ctrl+Z")

    def redo(self):
        self.press("Ctrl+Y")

    def draw(self, slot):
        for end in PLOTS[slot].start, PLOTS[slot].end:
            self.click(self._map(), end)

    def delete_plot(self, slot):
        self.click(self._map(), PLOTS[slot].middle)
        self.press("Del")

    def set_cut(self, cut_m):
        self.type(self.window.field.surveys.cut, str(cut_m))
        self.window.field.map.setFocus()

    def import_table(self, file):
        history = self.window.session.history
        edits = len(history.done)
        self.open(file)
        self.wait(lambda: len(history.done) > edits, 60)

    def open(self, path):
        self.window.files.open_paths([path])

    def import_survey(self, file):
        self.open(file)
        self.wait(lambda: self.project.surveys, 60)

    def accept_ear(self, capture, length_px):
        self.marker.show(capture)
        self.wait(lambda: self.marker.photo, 60)
        self.window.ears.photo.setFocus()
        self.paint((320, 150), (320, 150 + length_px))
        self.press("Return")

    def delete_ear(self, capture, number):
        self.marker.show(capture, f"{capture}#{number}")
        self.window.ears.photo.setFocus()
        self.press("Del")

    def tie(self, capture, plot_id):
        self.marker.show(capture)
        self.type(self.window.ears.captures.plot, plot_id)

    def export_to(self, folder):
        with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(folder)):
            self.press("Ctrl+E")

    def click_during_a_job(self):
        """The click is one that SAM never answers."""
        background = self.window.session.background
        for lane, urgent in ("batch", False), ("field", True):
            background.run(lane, chores.linger, slot=lane, label="Starting", urgent=urgent)
            self.wait(lambda lane=lane: background.activity(lane).share, 60)

    def spread_a_job(self):
        self.window.session.background.run(None, chores.linger_in_children)

    def _map(self):
        self.wait(lambda: self.window.field.surveyor.summary, 60)
        self.window.field.map.setFocus()
        return self.window.field.map
