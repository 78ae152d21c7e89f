"""The ZED's dialog, against a fake of its SDK. No camera was tried."""

import sys
from unittest import mock

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QTextBrowser

from cropviewer.core.ears import Stroke
from cropviewer.formats.captures import read_color
from cropviewer.gui.ears.zed_dialog import ZedDialog
from tests.window.driver import LEFT
from tests.zed import LEAN_DEG, FakeZed, scene


@pytest.fixture
def zed(refusing_hub, tmp_path, monkeypatch):
    return FakeZed(tmp_path, monkeypatch)


def shown(app):
    dialog = app.window.findChild(ZedDialog)
    assert QTest.qWaitForWindowExposed(dialog)
    dialog.activateWindow()
    assert QTest.qWaitForWindowActive(dialog)
    app.wait(lambda: dialog.view.preview or dialog.again.isVisible())
    return dialog


def scan(text, *ends):
    QTest.keyClicks(QApplication.focusWidget(), text)
    for key in ends:
        QTest.keyClick(QApplication.focusWidget(), key)


def close(app):
    app.press("Esc")
    app.wait(lambda: not QApplication.activeModalWidget())
    app.activate()
    app.settle()


def plots(app):
    return [app.project.ties[name].plot_id for name in app.project.captures]


def test_from_the_live_view_to_a_measured_ear(zed, app):
    QTest.mouseClick(app.window.welcome.zed, LEFT)
    dialog = shown(app)
    scan("007", Qt.Key_F8)
    scan("03", Qt.Key_Return)
    assert dialog.plot.text() == "Plot 007, plant 03"
    app.press("F9")
    QTest.mouseClick(dialog.view, LEFT)
    scan(" x/D 8=b", Qt.Key_Enter, Qt.Key_Return)  # a space, shortcuts, and both line ends
    app.press("Ctrl+N", "Ctrl+Z", "PgDown")
    scan("9", Qt.Key_Tab)
    close(app)  # while they are still being saved
    assert plots(app) == ["007", "x/D 8=b"]
    assert [app.project.ties[name].plant_id for name in app.project.captures] == ["03", ""]
    assert "pyzed" not in sys.modules

    rows, columns = np.nonzero(scene()["mask"])
    app.marker.mark(Stroke(tuple(zip(columns.tolist(), rows.tolist(), strict=True)), 0.5, True))
    app.press("Return")
    app.settle()
    [ear] = app.window.ears.table.rows
    assert ear["plot_id"] == "007"
    assert (ear["length_mm"], ear["width_mm"]) == pytest.approx((200, 50), rel=0.04)
    assert ear["angle_from_vertical_deg"] == pytest.approx(LEAN_DEG, abs=3)


def test_frames_are_picked_from_a_dropped_recording(spawned, zed, app):
    zed.set(version="4.2.5", frames={"17": "CORRUPTED_FRAME"})
    app.drop(zed.svo)
    dialog = shown(app)
    scan("5")  # never entered
    app.press("F9", "Shift+Right", "Right", "Right", "F9", "Left")
    app.wait(lambda: dialog.view.preview and dialog.view.preview.pixels[0, 0, 0] == 16 // 4)
    assert "Frame 17 was not saved" in dialog.banner.text.text()
    app.press("F9", "F9", "Left", "F9")
    app.wait(dialog.take_back.isEnabled)
    QTest.mouseClick(dialog.take_back, LEFT)
    QTest.mouseClick(
        dialog.slider, LEFT, Qt.NoModifier, QPoint(dialog.slider.width() * 30 // 39, 5)
    )
    with mock.patch.object(QInputDialog, "getInt", return_value=(6, True)):
        QTest.mouseClick(dialog.every, LEFT)
    close(app)
    app.press("F5")
    app.settle()
    files = [capture.files(app.project.folder) for capture in app.project.captures.values()]
    assert [read_color(one)[0, 0, 0] for one in files] == [0, 16, 30, 36]
    assert plots(app) == ["5"] * 4


def test_unplugging_a_crash_and_a_hang_lose_nothing(zed, app):
    app.window.commands["zed"].trigger()
    dialog = shown(app)
    scan("1", Qt.Key_Return, Qt.Key_F9)
    app.wait(lambda: app.project.captures)
    zed.set(grab="CAMERA_REBOOTING")
    app.wait(lambda: not dialog.view.preview)
    app.press("F9")
    app.wait(dialog.banner.isVisible)
    assert "unplugged" in dialog.view.message
    zed.set(grab="SUCCESS")
    app.wait(lambda: dialog.view.preview)
    zed.set(grab="crash")
    app.wait(lambda: "SDK crashed" in dialog.view.message)
    zed.set(grab="hang")
    app.window.files._zed._silence.setInterval(300)
    QTest.mouseClick(dialog.again, LEFT)
    app.wait(lambda: "stopped answering" in dialog.view.message)
    close(app)
    assert plots(app) == ["1"]


def test_with_no_sdk_the_menu_says_how_to_get_it(app):
    for name in ("zed", "svo"):
        assert "how to get" in app.window.commands[name].text()
    app.window.commands["zed"].trigger()
    [text] = [one for one in app.window.findChildren(QTextBrowser) if one.isVisible()]
    assert "get_python_api.py" in text.toPlainText()
    assert not app.window.session.is_open
