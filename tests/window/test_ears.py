import multiprocessing
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from unittest import mock

import psutil
import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from cropviewer.core.ears import Tie
from cropviewer.gui.ears.tie_dialog import TieDialog
from tests.conftest import read_csv
from tests.flights import tiny_flight
from tests.window.driver import LEFT, RIGHT, App
from tests.window.test_photo_build import offered, opened_by

DOWN_THE_EAR = (320, 150), (320, 240), (320, 330)


def test_click_ears_reopen_and_export_with_no_torch_in_the_window(demo, shared_folder, tmp_path):
    """In a new process, whose workers start from nothing too, just as a user's do."""
    photos = tiny_flight(shared_folder).photos
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        loaded = process.submit(modules_after_a_session, demo, photos, tmp_path).result()
    assert not {"torch", "open3d", "pycolmap"} & loaded
    rows = read_csv(tmp_path / "out/ears.csv")[3:]
    assert [(r["capture"], r["ear"], r["plot_id"]) for r in rows] == [
        ("plot103_plant1", ear, "103") for ear in "12"
    ]
    for row in rows:
        assert float(row["length_mm"]) == pytest.approx(float(row["true_length_mm"]), rel=0.12)
        assert float(row["width_mm"]) == pytest.approx(float(row["true_width_mm"]), rel=0.08)


def modules_after_a_session(demo, photos, tmp_path):
    preferences = QSettings(str(tmp_path / "preferences.ini"), QSettings.IniFormat)
    QApplication([])
    with (
        mock.patch("cropviewer.gui.session._preferences", return_value=preferences),
        closing(App()) as app,
    ):
        click_ears_reopen_and_export(app, demo, tmp_path)
        app.press("Ctrl+2", "Ctrl+3")
        app.drop(photos)
        opened_by(app, offered(app).scale.mark_control)
    assert not multiprocessing.active_children()
    return set(sys.modules)


def click_ears_reopen_and_export(app, demo, tmp_path):
    app.drop(demo)
    app.press("N", "N", "N")
    app.settle()
    photo = app.window.ears.photo
    assert app.marker.capture == "plot103_plant1"

    # An ear that a leaf cuts in two: a click on each piece, and one on the leaf to exclude it.
    app.click_photo(350, 300)
    first = app.marker.marking.mask
    app.press("M")
    assert app.marker.marking.mask != first
    app.click_photo(415, 455)
    app.click_photo(380, 372, button=RIGHT)
    app.click_photo(900, 100, modifier=Qt.ShiftModifier)
    app.press("Backspace")
    app.wait_for_mask()
    mask = app.marker.marking.mask
    assert [mask.contains(*at) for at in ((350, 300), (415, 455), (380, 372))] == [
        True,
        True,
        False,
    ]
    app.press("Return")

    # A second ear by a box, accepted and left before SAM has answered.
    app.drag(photo, (800, 225), (900, 400), (975, 515))
    app.press("Return", "D")
    app.wait(lambda: len(app.project.ears) == 5)
    app.settle()
    assert not app.problem

    app.reopen()
    assert app.marker.capture == "plot103_plant2"
    app.click_row(app.window.ears.table, 3)
    assert (app.marker.capture, app.marker.marking.marks) == ("plot103_plant1", ())
    assert "mm" in app.window.ears.panel.sizes.text()
    app.export(tmp_path / "out")


def test_with_no_network_the_brush_does_the_job(refusing_hub, app, ears, tmp_path):
    app.drop(ears / "captures")
    app.wait(lambda: "could not be downloaded" in app.problem)
    app.press("]", "]")
    app.paint(*DOWN_THE_EAR)
    app.paint((100, 100), (100, 130))
    app.press("E")
    app.drag(app.window.ears.photo, (100, 80), (100, 150))
    app.press("Return")
    app.settle()
    app.export(tmp_path / "out")
    [row] = read_csv(tmp_path / "out/ears.csv")
    assert float(row["length_mm"]) == pytest.approx(215, rel=0.1)

    app.press("F2", "Backspace", "Backspace", "Backspace")
    app.paint((320, 150), (320, 200), (320, 250))
    app.press("Esc", "Ctrl+Z", "Return")
    assert [ear.marking.mask.height < 150 for ear in app.project.ears.values()] == [True]
    app.press("Ctrl+Z", "Del")
    assert not app.project.ears
    app.press("Ctrl+Z")
    assert list(app.project.ears) == ["a#1"]
    app.press("Ctrl+Z")
    assert not app.reopen().project.ears


def test_marks_survive_paging_and_closing_and_an_empty_mask_is_refused(refusing_hub, app, ears):
    app.drop(ears / "captures")
    app.paint(*DOWN_THE_EAR)
    painted = app.marker.marking.mask
    app.press("Right")
    app.settle()
    app.press("E")
    app.click_photo(320, 240)
    app.press("Return")
    assert "is empty" in app.problem
    app.press("Esc", "Left")
    app.reopen()
    assert (app.marker.marking.mask, dict(app.project.ears)) == (painted, {})
    assert [row["state"] for row in app.window.ears.captures.table.rows] == ["draft", ""]


def test_tie_captures_by_pattern_table_and_until_changed(refusing_hub, app, ears):
    folder = ears / "captures"
    for name in ("P007_1", "P008_2"):
        for kind in ("color", "depth"):
            shutil.copy(folder / f"a_{kind}.png", folder / f"{name}_{kind}.png")
    app.drop(folder)
    app.press("T")
    dialog = app.window.findChild(TieDialog)
    dialog.pattern.selectAll()
    QTest.keyClicks(dialog.pattern, "P{plot}_{plant}")
    assert [row["capture"] for row in dialog.preview.rows if row["state"] == "left over"] == [
        "a",
        "b",
    ]
    (ears / "ties.csv").write_text("capture,plot\nb,9\n")
    with mock.patch.object(
        QFileDialog, "getOpenFileName", return_value=(str(ears / "ties.csv"), "")
    ):
        QTest.mouseClick(dialog.choose, LEFT)
    assert dialog.summary.text().startswith("1 of 4")
    dialog.by_pattern.click()
    QTest.mouseClick(dialog.confirm, LEFT)
    assert dict(app.project.ties) == {"P007_1": Tie("007", "1"), "P008_2": Tie("008", "2")}

    app.activate()
    panel = app.window.ears.captures
    app.click_row(panel.table, 2)
    panel.keep.click()
    panel.plot.setFocus()
    QTest.keyClicks(panel.plot, "Bed A")  # B, E, D and A are also shortcuts
    app.window.commands["next"].trigger()  # as its button does, which takes no focus
    app.window.ears.photo.setFocus()
    app.settle()
    app.paint(*DOWN_THE_EAR)
    app.press("Return")
    assert app.project.ties["a"] == app.project.ties["b"] == Tie("Bed A")


def test_a_bad_capture_and_a_killed_worker_lose_nothing(refusing_hub, app, ears):
    (ears / "captures/a_depth.png").unlink()
    app.drop(ears / "captures")
    assert "a has no depth" in app.window.status.message.text()
    app.press("D")
    app.settle()
    app.wait(lambda: app.window.session.background.idle)
    worker = psutil.Process(app.window.session.background.lanes["clicks"].pid)
    worker.suspend()
    app.paint(*DOWN_THE_EAR)
    app.press("Return")
    app.pause(0.3)
    worker.kill()
    app.wait(lambda: "stopped unexpectedly" in app.problem)
    app.press("F5")
    app.settle()
    assert app.window.ears.table.rows[0]["length_mm"] > 150
    assert "mm" in app.window.ears.panel.sizes.text()
