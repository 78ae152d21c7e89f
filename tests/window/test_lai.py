import math
import sys
from unittest import mock

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QInputDialog

from cropviewer.gui.field.columns import table_columns
from cropviewer.workflows.results import Results
from tests.conftest import read_csv
from tests.maize import TRIPOD, maize_field
from tests.window.driver import LEFT


def test_from_a_flight_and_a_tripods_scan_to_exported_lai(
    app, shared_folder, tmp_path, typed, monkeypatch
):
    maize, space = maize_field(shared_folder), app.window.field
    for name in ("torch", "open3d", "cropviewer.lai.model"):
        monkeypatch.setitem(sys.modules, name, None)  # the window's own process must do without
    app.drop(maize.airborne, maize.layout)
    assert "lai" not in space.table.rows[0]
    app.tick(space.lai)
    app.settle()
    [flown] = space.table.rows
    assert flown["lai"] == pytest.approx(maize.lai["1"], rel=0.5)
    assert space.map.heat.scale.title == "LAI" and "Airborne" in space.surveys.sensor.text()
    app.press("Ctrl+Z")
    assert not space.lai.isChecked() and "lai" not in space.table.rows[0]
    app.press("Ctrl+Y")
    assert space.table.rows == [flown]

    app.drop(maize.tripod)
    assert space.notice.isVisible() and "position" in space.notice.text.text()
    QTest.mouseClick(space.notice.sensor, LEFT)
    for box, value in zip(app.tool.axes, TRIPOD, strict=True):
        app.type(box, str(value).replace(".", ","))
    app.press("Return")
    app.settle()
    [scanned] = space.table.rows
    assert scanned["lai"] == pytest.approx(maize.lai["1"], rel=0.5)
    assert not space.notice.isVisible() and math.dist(space.map.tripod, TRIPOD[:2]) < 0.1

    with mock.patch.object(QInputDialog, "getText", return_value=("0,8", True)):
        app.drop(typed("plot_id,lai,kind\n1,1.2,effective\n2,1.0,effective\n"))
    assert "line 3: The layout has no plot 2" in app.problem
    assert [(row["file"], row["line"]) for row in space.readings.table.rows] == [
        ("readings.csv", 3)
    ]

    app.open_tab(space.tables, "Plots")
    header, titles = space.table.horizontalHeader(), table_columns(app.window.session.results)
    notes = [column.name for column in titles].index("flags")
    assert header.sectionPosition(notes) + header.sectionSize(notes) < space.table.width()

    app.choose(space.coloring, "Plots: LAI")
    app.click_map(maize.plots[0].middle)
    app.open_tab(space.panel.views, "Growth")
    assert list(space.panel.growth.curves["1"]) == [flown["lai"], scanned["lai"]]
    app.open_tab(space.panel.views, "Compare")
    assert f"bias {scanned['lai'] - 1.5:+.2f}" in space.panel.comparison.note.text()

    app.export(tmp_path / "out")
    rows = read_csv(tmp_path / "out/lai.csv")
    assert [(float(row["lai"]), row["sensor"], row["lai_measured"]) for row in rows] == [
        (flown["lai"], "airborne", "1.5"),
        (scanned["lai"], "tripod", "1.5"),
    ]


def test_a_cloud_from_photos_leads_to_readings_and_they_to_a_calibration(app, shared_folder):
    maize, space, models = maize_field(shared_folder), app.window.field, app.window.models
    app.drop(maize.photos)
    app.tick(space.lai)
    assert space.coloring.currentText() == "Survey: height"  # there are no plots to colour yet
    app.drop(maize.layout)
    assert space.table.rows[0].get("lai") is None and space.notice.readings.isVisible()
    assert not space.notice.simulate.isVisible()
    with mock.patch.object(Results, "truth_columns", return_value=["true_height_m"]):  # the demo
        app.window.session.refresh()
        assert space.notice.simulate.isVisible() and not space.notice.readings.isVisible()

    app.drop(maize.readings)
    assert "File > Import > Effective LAI readings" in app.problem
    with (
        mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(maize.readings), "")),
        mock.patch.object(QInputDialog, "getText", return_value=("0,5", True)),
    ):
        app.window.commands["effective"].trigger()
    app.settle()
    assert space.table.rows[0]["lai_measured"] == pytest.approx(2 * maize.lai["1"])

    app.press("Ctrl+3")
    app.open_tab(models.forms.currentWidget(), "Compare methods")
    QTest.mouseClick(models.subjects, LEFT, pos=models.subjects.tabRect(0).center())
    app.press("Ctrl+2")
    app.open_tab(space.tables, "LAI readings")
    QTest.mouseClick(space.readings.improve, LEFT)
    assert models.lai.readings.isVisible()
    assert "from photos" in models.lai.readings.about.toPlainText()
