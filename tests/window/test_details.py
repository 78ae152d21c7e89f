"""The smaller controls of the Field workspace."""

import datetime
import math
from unittest import mock

import laspy
import numpy as np
import pytest
import rasterio
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit

from cropviewer.formats.layouts import read_layout
from cropviewer.simulate.trial import CRS
from tests.window.driver import LEFT


@pytest.mark.parametrize(
    ("kind", "ending"),
    [("endpoints", ".csv"), ("GeoPackage", ".gpkg"), ("GeoJSON", ".geojson"), ("Shape", ".shp")],
)
def test_the_layout_is_exported_as_the_kind_that_is_chosen(app, field, trial, kind, ending):
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv")

    def answer():
        dialog = QApplication.activeModalWidget()
        QTimer.singleShot(20_000, dialog, dialog.reject)  # or a failure here would wait for ever
        kinds = dialog.findChild(QComboBox, "fileTypeCombo")
        assert QTest.qWaitForWindowExposed(dialog)
        dialog.activateWindow()
        kinds.setFocus()
        app.wait(lambda: QApplication.focusWidget() is kinds, seconds=10)
        for _ in range(kinds.findText(kind, Qt.MatchContains)):
            QTest.keyClick(kinds, Qt.Key_Down)
        dialog.findChild(QLineEdit, "fileNameEdit").setText("mine")
        dialog.accept()

    QTimer.singleShot(0, answer)
    app.window.commands["export_layout"].trigger()
    app.settle()
    plots = read_layout(app.project.folder / f"mine{ending}", site=app.project.current_site).plots
    assert [plot.id for plot in plots] == [plot.id for plot in trial.plots]
    assert plots[5].start == pytest.approx(trial.plots[5].start, abs=1e-3)


def test_handles_turn_and_lengthen_many_plots(app, field, trial):
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv")
    view, first = app.window.field.map, trial.plots[0]
    app.press("Ctrl+A")
    app.drag(view, first.start, first.middle, first.to_world(np.array([1, 0])))
    assert [p.length_m for p in app.project.plots.values()] == pytest.approx([3] * 8, abs=0.06)
    app.press("Ctrl+Z")
    handle = first.to_world(np.array([4 + 24 / view.scale, 0]))
    middle = np.mean([plot.middle for plot in trial.plots], axis=0)
    east, north = handle - middle
    app.drag(view, handle, middle + (1, 1), middle + (-north, east))
    for plot in trial.plots:
        east, north = plot.start - middle
        assert math.dist(app.project.plots[plot.id].start, middle + (-north, east)) < 0.25


def test_an_orthophoto_colours_the_surface_model_on_the_map(app, tmp_path):
    place = rasterio.Affine(0.1, 0, 448_200, 0, -0.1, 4_652_300)
    levels = 287 + np.random.default_rng(0).normal(0, 0.01, (1, 80, 80))
    red = np.zeros((3, 80, 80), np.uint8) + np.uint8([200, 30, 30])[:, None, None]
    for name, bands in (("dsm.tif", levels), ("ortho.tif", red)):
        options = {"crs": CRS, "transform": place, "count": len(bands), "dtype": bands.dtype}
        with rasterio.open(tmp_path / name, "w", "GTiff", 80, 80, **options) as raster:
            raster.write(bands)
        app.drop(tmp_path / name)
    space = app.window.field
    app.choose(space.coloring, "Survey: colour")
    shown = space.map.grab().toImage().pixelColor(space.map.rect().center())
    assert (shown.getRgb()[:3], list(app.project.surveys)) == ((200, 30, 30), ["dsm"])


def test_the_day_of_the_flight_is_offered_and_not_assumed(app, field):
    cloud = laspy.read(field / "bare.laz")
    cloud.header.global_encoding.gps_time_type = laspy.header.GpsTimeType.STANDARD
    since = datetime.datetime(2026, 5, 4, 18) - datetime.datetime(1980, 1, 6)
    cloud.gps_time = np.full(len(cloud), since.total_seconds() - 1e9)
    cloud.write(field / "timed.laz")
    app.drop(field / "timed.laz")
    assert app.project.surveys["timed"].date is None
    QTest.mouseClick(app.window.field.surveys.flown, LEFT)
    assert app.project.surveys["timed"].date == datetime.date(2026, 5, 4)


def test_excluded_areas_are_imported(app, field):
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv")
    header, first, second, *_ = (field / "layout.csv").read_text().splitlines()
    (field / "cuts.csv").write_text(f"{header},date\n{first},2026-07-01\n{second},2026-07-02\n")
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(field / "cuts.csv", "")):
        app.window.commands["exclusions"].trigger()
    app.settle()
    assert [row["excluded_m2"] for row in app.window.field.table.rows[:2]] == [6, 0]


def test_ears_in_husk_are_summarised_apart(refusing_hub, app, demo):
    app.drop(demo)
    space = app.window.ears
    app.choose(space.husk, "Husked")
    app.window.commands["husks"].trigger()
    app.click_row(space.table, 0)
    app.press("H")
    app.open_tab(space.tables, "By plot")
    assert [(row["husk"], row["n"]) for row in space.by_plot.rows] == [
        ("husked", 2),
        ("in_husk", 1),
    ]
