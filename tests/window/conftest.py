import multiprocessing
from unittest import mock

import pytest
from PySide6.QtCore import QSettings

from tests.window.driver import App


@pytest.fixture
def app(qtbot, tmp_path):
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
