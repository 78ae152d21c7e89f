import json
from unittest import mock

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDoubleSpinBox, QInputDialog

from tests.conftest import read_csv
from tests.known_sizes import BALL_MM, BALL_PIXEL, BALL_RADIUS_PX, EAR_SIZES_MM, misjudged_project
from tests.window.driver import LEFT


@pytest.fixture
def opened(app, refusing_hub, tmp_path):
    app.drop(misjudged_project(tmp_path))
    return app.window.ears


def lengths(ears):
    return [row["length_mm"] for row in ears.table.rows]


def test_from_a_table_of_readings_to_a_corrected_export(app, opened, tmp_path):
    rows = [f"c{n // 4};{n % 4 + 1};{long / 10}" for n, (long, _) in enumerate(EAR_SIZES_MM)]
    rows[5] = "c1;2;1,7"
    text = "\n".join(["Harvest", "Photo;Ear;Length", *rows, "c9;1;15"]).replace(".", ",")
    (tmp_path / "readings.csv").write_text(text)
    with mock.patch.object(QInputDialog, "getItem", return_value=("cm", True)) as asked:
        app.drop(tmp_path / "readings.csv")
    assert "which unit Length is in" in asked.call_args.args[2]
    dialog, truth = opened.checking.calipers, [long for long, _ in EAR_SIZES_MM]
    assert dialog.isVisible() and [row["line"] for row in dialog.left_out.rows] == [8, 15]
    assert "11 ears, and 1 set aside" in dialog.sizes["length"].figures.text()
    measured = lengths(opened)
    assert measured == pytest.approx([1.1 * long for long in truth], rel=0.04)

    QTest.mouseClick(dialog.apply, LEFT)
    dialog.close()
    app.activate()
    app.click_row(opened.table, 5)
    shown = lengths(opened)
    assert shown == pytest.approx(truth, rel=0.03)
    assert float(opened.panel.sizes.text().split()[0]) == pytest.approx(shown[5], abs=0.6)
    app.press("Ctrl+Z")
    assert lengths(opened) == measured
    app.press("Ctrl+Y")
    app.export(tmp_path / "out")
    exported = read_csv(tmp_path / "out/ears.csv")
    assert [float(row["length_mm"]) for row in exported] == shown
    assert [float(row["uncorrected_length_mm"]) for row in exported] == measured
    plot = read_csv(tmp_path / "out/ears_by_plot.csv")[0]
    assert float(plot["length_mean_mm"]) == pytest.approx(sum(shown[:4]) / 4, abs=0.06)
    assert plot["correction"] == exported[0]["correction"] != ""
    assert "correction" not in app.problem

    # With the camera's own fault mended, the old correction would be the error.
    camera = tmp_path / "captures/intrinsics.json"
    camera.write_text(json.dumps(json.loads(camera.read_text()) | {"depth_unit_m": 0.001 / 1.1}))
    app.press("F5")
    app.wait(lambda: "correction" in app.problem)
    assert lengths(opened) == pytest.approx(truth, rel=0.03)


def test_a_painted_ball_corrects_the_camera_and_is_no_ear(app, opened):
    def type_diameter():
        asking = QApplication.activeModalWidget()
        QTimer.singleShot(10_000, asking, asking.reject)  # or a failure here would wait for ever
        assert QTest.qWaitForWindowExposed(asking)
        asking.activateWindow()
        box = asking.findChild(QDoubleSpinBox)
        app.wait(box.hasFocus, seconds=10)
        QTest.keyClicks(box, "6,5")  # centimetres, which are too few millimetres
        QTest.keyClick(box, Qt.Key_Return)
        assert asking.isVisible()
        box.selectAll()
        QTest.keyClicks(box, f"{BALL_MM},0")
        QTest.keyClick(box, Qt.Key_Return)

    def middle_of_ball():
        return opened.photo.grab().toImage().pixelColor(opened.photo.point(BALL_PIXEL).toPoint())

    app.marker.show("ball")
    app.settle()
    opened.photo.brush_px = (BALL_RADIUS_PX - 0.5) * opened.photo.scale
    app.press("B")
    unmarked = middle_of_ball()
    app.click(opened.photo, BALL_PIXEL)
    QTimer.singleShot(0, type_diameter)
    QTest.keyClick(opened.photo, Qt.Key_R)
    app.settle()
    dialog = opened.checking.balls
    assert "too large" in dialog.verdict.text() and not app.marker.marking.marks
    assert middle_of_ball().blue() > unmarked.blue() + 20
    QTest.mouseClick(dialog.apply, LEFT)
    assert lengths(opened) == pytest.approx([long for long, _ in EAR_SIZES_MM], rel=0.045)
    dialog.close()
    app.activate()
    app.press("Ctrl+Z", "Ctrl+Z")
    assert middle_of_ball() == unmarked
    assert not app.project.balls and not any(row["correction"] for row in opened.table.rows)


def test_a_key_walks_the_ears_from_the_most_doubtful(app, opened):
    visited = []
    for _ in EAR_SIZES_MM:
        app.press("U")
        visited.append(app.marker.selected)
    rows = opened.table.rows
    assert visited == [f"{row['capture']}#{row['ear']}" for row in rows]
    assert [row["doubt"] for row in rows] == sorted((row["doubt"] for row in rows), reverse=True)
    assert rows[0]["length_interval"].startswith(f"{rows[0]['length_low_mm']:.0f}–")


def test_with_surveys_and_no_captures_lengths_by_plant_are_a_field_book(app, field, trial):
    plot = trial.plots[0].id
    (field / "book.csv").write_text(f"plot,plant,ear_length_cm\n{plot},1,18\n{plot},2,20\n")
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv", field / "book.csv")
    app.wait(lambda: "book.csv" in app.project.books, seconds=60)
    assert app.project.books["book.csv"].values(plot) == {"ear_length_cm": 19}
    assert not app.project.calipers
