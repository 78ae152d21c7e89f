import multiprocessing
from contextlib import nullcontext
from unittest import mock

import pytest
from PySide6.QtCore import QSettings

from tests.window import forks
from tests.window.driver import App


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
    roughly = "real_data" not in request.fixturenames
    with forks.forking_workers(shared_folder, roughly) if forked else nullcontext():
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
        driver = App()
        yield driver
        driver.close()
    assert set(multiprocessing.active_children()) <= before
