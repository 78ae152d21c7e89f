import multiprocessing
from contextlib import nullcontext
from unittest import mock

import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from tests.window import forks
from tests.window.driver import App


class PatientApp(App):
    def settle(self):
        """A quiet moment may be only the gap between a job and the one that its answer starts."""
        while True:
            super().settle()
            if not any(self._starts_a_job() for _ in range(3)):
                return

    def _starts_a_job(self):
        requests = self.window.session.background._requests
        before = set(requests.values())
        QApplication.processEvents()
        return bool(set(requests.values()) - before)


@pytest.fixture(scope="session")
def _fork_server():
    if forks.CAN_FORK:
        forks.start_server()


@pytest.fixture
def spawned():
    """A test that asks for this gets workers that start from nothing, just as a user's do."""


@pytest.fixture
def _workers(request, _fork_server, shared_folder):
    forked = forks.CAN_FORK and "spawned" not in request.fixturenames
    with forks.forking_workers(shared_folder) if forked else nullcontext():
        yield


@pytest.fixture
def app(qtbot, tmp_path, _workers):
    """The real window, with the user's own projects and preferences out of its reach."""
    preferences = QSettings(str(tmp_path / "preferences.ini"), QSettings.IniFormat)
    with (
        mock.patch("cropviewer.gui.session._preferences", return_value=preferences),
        mock.patch("cropviewer.workflows.demo.user_documents_path", return_value=tmp_path),
    ):
        before = set(multiprocessing.active_children())
        driver = PatientApp()
        yield driver
        driver.close()
    assert set(multiprocessing.active_children()) <= before
