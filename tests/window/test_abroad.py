"""The window on a German desktop that is never online, in folders with awkward names."""

import locale
import shutil
import sys
from unittest import mock

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QAbstractSpinBox, QDoubleSpinBox, QFileDialog, QMessageBox

from cropviewer.gui.app import set_up
from cropviewer.gui.widgets import NumberBox
from cropviewer.workflows.offline import fetch_weights
from tests.abroad import AWKWARD, in_german
from tests.conftest import read_csv
from tests.window.driver import App


@pytest.fixture
def german(shared_folder):
    usual = QLocale()
    with in_german(shared_folder):
        QLocale.setDefault(QLocale("de_DE"))
        yield
    QLocale.setDefault(usual)


@pytest.fixture(scope="module")
def weights():
    return fetch_weights()  # before any test's hub refuses


def choose(app: App, command, folder=None):
    """Returns the answer that the user is given."""
    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(folder)):
        app.window.commands[command].trigger()
    app.wait(lambda: app.window.findChild(QMessageBox))
    box = app.window.findChild(QMessageBox)
    words = box.text()
    box.setParent(None)
    box.close()
    app.activate()
    return words


def test_the_app_takes_back_the_locale_that_qt_gave_the_libraries(german, qapp):
    with mock.patch.object(qapp, "setStyle"):
        set_up(qapp)
    assert locale.localeconv()["decimal_point"] == QLocale().decimalPoint() == "."
    assert not qapp.windowIcon().pixmap(32).isNull()


def test_plots_measure_as_on_the_command_line(german, app, cli, field, tmp_path):
    field = field.rename(tmp_path / AWKWARD)
    cloud, layout = field / "crop_2026-07-01.laz", field / "layout.csv"
    app.window.session.open(field / "projet à moi", create=True)
    app.drop(cloud)
    app.drop(layout)
    app.export(field / "résultats")
    locale.setlocale(locale.LC_ALL, "C")
    assert cli("plots", "measure", cloud, "--plots", layout, "--out", tmp_path / "c.csv")[0] == 0
    assert read_csv(field / "résultats/plots.csv") == read_csv(tmp_path / "c.csv")

    box = app.window.field.plot_width
    for spoken in ("de_DE", "C"):
        box.setLocale(QLocale(spoken))
        for typed, meant in (("0.75", 0.75), ("1,25", 1.25)):
            app.type(box, typed)
            assert box.value() == meant
    boxes = app.window.findChildren(QAbstractSpinBox)
    assert all(isinstance(one, NumberBox) for one in boxes if isinstance(one, QDoubleSpinBox))


def test_sam_is_carried_in_and_answers_the_waiting_click(
    weights, german, refusing_hub, app, ears, tmp_path, monkeypatch
):
    stick = shutil.copytree(weights, tmp_path / AWKWARD / "sam2.1-hiera-tiny").parent
    app.drop(ears.rename(stick / "épis") / "captures")
    app.wait(lambda: "could not be downloaded" in app.problem)
    app.click_photo(320, 240)
    assert "needs no network" in choose(app, "fetch_from", stick)
    app.wait(lambda: not app.marker.marking.waits_for_sam)
    app.press("Return")
    app.settle()
    assert app.window.ears.table.rows[0]["length_mm"] == pytest.approx(200, rel=0.04)
    assert not app.problem
    for folder in (stick / "sam2.1-hiera-tiny", tmp_path / "hub"):
        shutil.rmtree(folder, ignore_errors=True)  # they are large, and pytest would keep them

    if sys.platform == "linux":
        monkeypatch.setenv("XDG_DATA_HOME", str(stick))
        entry = stick / "applications/cropviewer.desktop"
        assert str(entry) in choose(app, "shortcut") and entry.exists()
        assert str(entry) in choose(app, "no_shortcut") and not entry.exists()
