"""Ears that were marked elsewhere, and a camera's file, brought into the window."""

import json
from functools import partial
from unittest import mock

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from cropviewer.gui.ears.marks_in import IMPORTING
from cropviewer.workflows.ears import measure_ears
from tests.window.driver import LEFT


def imported(app, *paths, replacing=None):
    with mock.patch.object(QMessageBox, "question", return_value=replacing) as asked:
        app.drop(*paths)
        app.wait(lambda: not app.window.session.background.is_running(IMPORTING))
    assert asked.called == (replacing is not None)
    app.settle()
    return sizes(app.window.ears.table.rows)


def by_the_command(app, captures, **marks):
    """In a worker, since SAM cannot be loaded in a process that has drawn with Mesa."""
    reports, work = [], partial(measure_ears, captures, captures.parent / "out.csv", **marks)
    app.window.session.background.run("batch", work, reports.append)
    app.wait(lambda: reports)
    return sizes(row for row in reports[0].rows if "length_mm" in row)


def sizes(rows):
    return {
        (row["capture"], int(row["ear"]), size): float(row[size])
        for row in rows
        for size in ("length_mm", "width_mm")
    }


def test_dropped_masks_and_clicks_are_measured_as_the_command_measures_them(app, ears):
    captures, masks = ears / "captures", ears / "masks"
    mask = np.array(Image.open(masks / "b.png"))
    (masks / "b.png").unlink()
    Image.fromarray(255 * mask).save(masks / "B.PNG")
    by_masks = by_the_command(app, captures, masks=masks)
    Image.fromarray(mask).save(masks / "z.png")
    assert imported(app, masks, captures) == by_masks
    assert by_masks["b", 255, "length_mm"] == pytest.approx(200, rel=0.05)
    assert app.problem == "Imported 2 ears of masks. The project has no capture named z."

    y, x = np.argwhere(mask).mean(axis=0).round()
    clicks = ears / "clicks.csv"
    clicks.write_text(f"Image;Ear;X;Y\nA_color.png;2;{x};{y}\na;3;-50;-50\n")
    expected = by_the_command(app, captures, prompts=clicks)
    expected |= {key: mm for key, mm in by_masks.items() if key[0] == "b"}
    assert imported(app, clicks, replacing=QMessageBox.Yes) == expected
    assert "a, ear 3:" in app.problem
    app.press("Ctrl+Z")
    assert list(app.project.ears) == ["a#1", "b#255"]

    app.press("Ctrl+Y")
    app.click_row(app.window.ears.table, 1)
    app.press("Del")
    assert imported(app, masks, replacing=QMessageBox.No) == expected
    app.press("F2")  # an imported mask is corrected as any other
    assert app.marker.marking.marks and app.marker.marking.mask.area == mask.sum()


def test_a_cameras_own_file_fills_in_its_description(refusing_hub, app, ears):
    own, elsewhere = ears / "captures" / "intrinsics.json", ears / "lab.json"
    camera = json.loads(own.read_text()) | {"gravity": [0, 1, 0], "depth_unit_m": 0.00105}
    elsewhere.write_text(json.dumps(camera))
    own.unlink()
    app.drop(own.parent)
    dialog = app.front()
    with mock.patch("cropviewer.gui.dialogs.choose_file", return_value=elsewhere):
        QTest.mouseClick(dialog.load, LEFT)
    QTest.mouseClick(dialog.confirm, LEFT)
    app.settle()
    kept = app.project.captures["a"].files(app.project.folder).camera
    assert json.loads(kept.read_text()) == camera
