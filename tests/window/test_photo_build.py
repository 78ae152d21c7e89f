"""From a folder of drone photos to a survey, and marking control points in them."""

import shutil
import sys
from unittest import mock

import numpy as np
import psutil
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from cropviewer.formats.control_points import read_control, read_distance
from cropviewer.gui.photos.builder import BUILDING
from cropviewer.gui.photos.report import ReportDialog
from tests.flights import tiny_flight
from tests.window.driver import LEFT, RIGHT


def offered(app):
    dialog = app.front()
    app.wait(dialog.build.isEnabled)
    return dialog


def opened_by(app, button):
    QTest.mouseClick(button, LEFT)
    return app.front()


def click_photo(app, marking, place, notches=0):
    app.wait(lambda: marking.view.has_photo)
    app.zoom(marking.view, place, notches)
    app.click(marking.view, place)


def export(marking, path):
    with mock.patch("cropviewer.gui.dialogs.choose_new_file", return_value=path):
        QTest.mouseClick(marking.export, LEFT)
    return path


def matchers():
    found = (child.as_dict(["cmdline"]) for child in psutil.Process().children(recursive=True))
    return [one for one in found if "cropviewer.photos.sfm.colmap" in (one["cmdline"] or ())]


def test_photos_become_a_measured_survey_after_a_stop_and_a_restart(
    app, shared_folder, tmp_path, monkeypatch
):
    flown = tiny_flight(shared_folder)
    photos = shutil.copytree(flown.photos, tmp_path / "north" / "100MEDIA")
    (photos / "cut short.jpg").write_bytes(b"\xff\xd8")
    monkeypatch.setattr("cropviewer.gui.background._LONG_JOB_NICENESS", 0)
    for name in ("torch", "open3d", "pycolmap"):  # the window's own process must do without
        for module in [name, *(m for m in sys.modules if m.startswith(f"{name}."))]:
            monkeypatch.setitem(sys.modules, module, None)

    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(photos)):
        QTest.mouseClick(app.window.welcome.photos, LEFT)
    dialog = offered(app)
    assert "9 of them RTK" in dialog.found.toPlainText()
    assert "cut short.jpg: it is damaged" in dialog.found.toPlainText()
    assert dialog.name.text() == "north" and dialog.date.text()
    app.type(dialog.date, "4 March 2026")
    QTest.keyClicks(dialog.quality, "Q")
    QTest.mouseClick(dialog.build, LEFT)
    app.wait(matchers)
    QTest.mouseClick(app.window.builder.notice.stop, LEFT)
    app.wait(lambda: not app.window.session.background.is_running(BUILDING))
    assert not matchers() and not app.project.surveys

    notice = app.reopen().window.builder.notice
    assert "north is unfinished" in notice.text.text()
    QTest.mouseClick(notice.resume, LEFT)
    app.wait(lambda: not notice.stop.isVisible())
    assert not notice.isVisible(), notice.text.text()
    report = app.window.findChild(ReportDialog)
    for words in "Placed 9 of 10 photos", "Reprojection error", "GPS residual", "cut short.jpg":
        assert words in report.text.toPlainText()
    QTest.mouseClick(report.dismiss, LEFT)
    app.activate()
    app.press("Ctrl+Z")
    assert not app.project.surveys and not app.project.flights
    app.press("Ctrl+Y")

    app.drop(flown.layout)
    rows = app.window.field.table.rows
    assert {(row["survey"], row["date"]) for row in rows} == {("north", "2026-03-04")}
    heights = {row["plot_id"]: row["height_top_m"] for row in rows}
    assert heights == pytest.approx(flown.truth("height_top_m"), abs=0.1)
    assert len(app.window.field.photos.album.photos.flight.shots) == 9


def test_control_points_are_marked_undone_kept_and_exported(app, shared_folder, tmp_path):
    flown = tiny_flight(shared_folder)
    shots = {shot.photo: shot for shot in flown.flight.shots}
    target = np.append(flown.flight.shots[4].center[:2] + np.array([0.4, -0.3]), 200).round(3)
    nearest = sorted(shots, key=lambda photo: np.linalg.norm(shots[photo].center[:2] - target[:2]))
    app.drop(flown.photos)
    marking = opened_by(app, offered(app).scale.mark_control)
    form = marking.form
    for box, text in zip(
        (form.name, form.east, form.north, form.up), ("007", *target), strict=True
    ):
        app.type(box, str(text).replace(".", ","))
    assert marking.photos.keys[:3] == nearest[:3] and marking.photo == nearest[0]

    for photo in nearest[:3]:
        click_photo(app, marking, tuple(shots[photo].pixels(target)), notches=5)
        app.press("D")
    assert marking.spots.rows == [{"spot": "007", "photos": 3}]
    app.press("A")
    app.click(marking.view, (200, 150), RIGHT)
    assert marking.spots.rows[0]["photos"] == 2
    app.press(*["Ctrl+Z"] * 2)
    assert marking.spots.rows[0]["photos"] == 2
    app.press("Ctrl+Y")

    table = tmp_path / "surveyed.csv"
    table.write_text(
        "Name;Easting;Northing;Elevation\n007;{0};{1};{2}\nB;{0};{1};9".format(*target)
    )
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(table), "")):
        QTest.mouseClick(form.load, LEFT)
    app.wait(lambda: len(marking.spots.rows) == 2)
    assert [row["photos"] for row in marking.spots.rows] == [3, 0]

    app.reopen().drop(flown.photos)
    dialog = offered(app)
    assert dialog.scale.by_control.isChecked() and "1 of 2" in dialog.scale.points.text()
    marking = opened_by(app, dialog.scale.mark_control)
    point, _ = read_control(export(marking, tmp_path / "control.csv")).points
    assert (point.name, point.position) == ("007", tuple(target))
    assert [mark.photo for mark in point.marks] == nearest[:3]
    for mark in point.marks:
        assert (mark.x, mark.y) == pytest.approx(shots[mark.photo].pixels(target), abs=0.15)
    QTest.mouseClick(marking.finish, LEFT)

    app.type(app.front().scale.distance, "2,5")
    QTest.mouseClick(dialog.build, LEFT)
    assert "Mark each end" in dialog.banner.text.text()
    marking = opened_by(app, dialog.scale.mark_ends)
    for end, place in enumerate([(100, 80), (300, 200)]):
        app.click_row(marking.spots, end)
        for _ in range(2):
            click_photo(app, marking, place)
            app.press("D")
    distance = read_distance(export(marking, tmp_path / "ends.csv"), 2.5)
    QTest.mouseClick(marking.finish, LEFT)
    assert dialog.scale.options("full").distance == distance
    assert [mark.x for mark in distance.end] == pytest.approx([300, 300], abs=0.5)

    marking = opened_by(app, dialog.scale.mark_ends)
    app.press(*["Ctrl+Z"] * 4)
    assert [row["photos"] for row in marking.spots.rows] == [0, 0]
    with mock.patch("cropviewer.gui.dialogs.choose_file", return_value=tmp_path / "ends.csv"):
        QTest.mouseClick(marking.load, LEFT)
    app.wait(lambda: marking.spots.rows[0]["photos"])
    assert dialog.scale.options("full").distance == distance
