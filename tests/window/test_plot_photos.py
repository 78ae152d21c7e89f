import shutil
from unittest import mock

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from cropviewer.core.shift import Shift
from cropviewer.project.field_edits import align_survey
from tests.conftest import read_csv
from tests.flights import tiny_flight
from tests.window.driver import LEFT


def test_from_a_surveys_cameras_to_a_plots_photos_and_a_data_set(app, shared_folder, tmp_path):
    flown, field, session = tiny_flight(shared_folder), app.window.field, app.window.session
    album, pane = field.photos.album, field.photos.pane
    shutil.copy(flown.surface, tmp_path / "cloud.laz")
    shutil.copy(flown.cameras, tmp_path / "cameras.csv")
    photos = shutil.copytree(flown.photos, tmp_path / "photos")
    app.drop(tmp_path / "cloud.laz", flown.layout)

    QTest.mouseClick(field.photos.notice.use, LEFT)
    dialog = QApplication.activeModalWidget()
    app.wait(dialog.confirm.isEnabled)
    assert "9 cameras, in EPSG:32755" in dialog.words.toPlainText() and dialog.crs.isHidden()
    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(photos)):
        QTest.mouseClick(dialog.browse_photos, LEFT)
    QTest.mouseClick(dialog.confirm, LEFT)
    app.wait(lambda: album.photos)
    app.activate()
    assert pane.isVisible() and not field.photos.notice.isVisible()
    app.press("Ctrl+Z")
    assert album.photos is None and field.photos.notice.isVisible()
    app.press("Ctrl+Y")

    plot = flown.plots[1]
    app.click_map(flown.plots[0].middle, plot.middle)
    app.wait(lambda: album.found and pane.picture.photo and pane.strip.count())
    away = {s.photo: np.hypot(*np.subtract(s.center[:2], plot.middle)) for s in flown.flight.shots}
    assert min(away, key=away.get) in pane.caption.text()
    assert pane.count.text() == f"{pane.strip.count()} of 9 photos"
    corners = np.insert(plot.corners(), 2, 200, axis=1)
    assert np.abs(pane.picture.photo.edges[4:8, 0] - album.chosen.shot.pixels(corners)).max() < 3

    QTest.mouseClick(pane.ruling, LEFT)
    app.type(pane.rule.most, "2")
    app.wait(lambda: pane.strip.count() == 2)
    with (
        mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(tmp_path / "set")),
        mock.patch.object(QMessageBox, "question", return_value=QMessageBox.Yes) as asked,
    ):
        QTest.mouseClick(pane.exporting, LEFT)
        asking = app.front()
        QTest.keyClicks(asking.kind, "W")
        QTest.mouseClick(asking.confirm, LEFT)
        app.wait(lambda: not session.background.is_running("data set"))
    assert "6 photos of 3 plots" in asked.call_args.args[2]
    views = [
        row["photo"] for row in read_csv(tmp_path / "set/views.csv") if row["plot_id"] == "102"
    ]
    assert views == [seen.shot.photo for seen in album.sightings]

    # Moved east by a plot's pitch, the survey has its plot 101 under the layout's 102.
    session.do(
        align_survey(app.project, "cloud", Shift(*np.subtract(plot.start, flown.plots[0].start)))
    )
    photos.rename(tmp_path / "moved")
    app.wait(lambda: album.found and "is missing" in pane.picture.message)
    assert album.found.box.plot.middle == pytest.approx(flown.plots[0].middle, abs=0.01)
    with mock.patch.object(
        QFileDialog, "getExistingDirectory", return_value=str(tmp_path / "moved")
    ):
        app.window.commands["relink_photos"].trigger()
    app.wait(lambda: pane.picture.photo)
