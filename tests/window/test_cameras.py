import json

import pytest
from PySide6.QtTest import QTest

from cropviewer.gui.ears.camera_dialog import CameraDialog
from tests.window.driver import LEFT


def test_captures_with_unknown_names_are_described_once(refusing_hub, app, ears, tmp_path):
    root = ears / "captures"
    camera = json.loads((root / "intrinsics.json").read_text())
    (root / "intrinsics.json").unlink()
    for name in "ab":
        (root / f"{name}_color.png").rename(root / f"cam-{name}.png")
        (root / f"{name}_depth.png").rename(root / f"z-{name}.png")
    before = sorted(root.iterdir())
    app.drop(root)
    dialog = app.window.findChild(CameraDialog)
    QTest.keyClicks(dialog.color_names, "cam-*.png")
    QTest.keyClicks(dialog.depth_names, "z-*.png")
    assert [row["depth"] for row in dialog.preview.rows] == ["z-a.png", "z-b.png"]
    for name, box in dialog.lens.items():
        box.selectAll()
        QTest.keyClicks(box, str(camera[name]))
    for unit, usable in (("metres", False), ("millimetres", True)):
        dialog.unit.setCurrentText(unit)
        dialog.unit.activated.emit(dialog.unit.currentIndex())
        assert dialog.confirm.isEnabled() == usable
    QTest.mouseClick(dialog.confirm, LEFT)
    app.activate()
    app.settle()
    app.reopen()
    assert (list(app.project.captures), app.marker.problem) == (["a", "b"], "")
    assert sorted(root.iterdir()) == before


@pytest.mark.parametrize("source", ["zed2i", "realsense/single_depth_color_640x480.bag"])
def test_real_cameras_files_open_by_a_drop(refusing_hub, app, real_data, source):
    app.drop(real_data / "captures" / source)
    app.press("F5")
    app.settle()
    assert (len(app.project.captures), app.marker.problem) == (1, "")
    assert app.marker.photo.pixels.std() > 20
