import math
from unittest import mock

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from cropviewer.core.errors import InputError
from cropviewer.gui.session import Session
from tests.conftest import read_csv
from tests.window.driver import LEFT, MIDDLE


def test_draw_drag_rename_delete_reopen_and_export(spawned, app, field, trial, tmp_path):
    app.drop(field / "crop_2026-07-01.laz")
    space, (first, second, third) = app.window.field, trial.plots[:3]
    app.type(space.plot_width, "1.4")
    app.click_map(first.start, first.end)
    app.press("F2")
    QTest.keyClicks(space.panel.name, "007")
    app.press("Return")
    app.click_map(second.start, second.middle)
    app.drag(space.map, second.middle, second.start, second.end)
    app.click_map(third.start, third.end)
    assert list(app.project.plots) == ["007", "008", "009"]
    assert math.dist(app.project.plots["008"].end, second.end) < 0.08
    assert len(space.surveyor.scene.points) > 3000

    before = app.project.plots["009"]
    app.drag(space.map, third.middle, np.add(third.middle, (1, 0)), np.add(third.middle, (2, 0)))
    assert app.project.plots["009"].start[0] == pytest.approx(before.start[0] + 2, abs=0.08)
    app.press("Ctrl+Z")  # one drag is one step
    assert app.project.plots["009"] == before
    app.type(space.panel.name, "007")
    assert "already a plot 007" in app.problem
    app.press("Del")
    app.settle()

    app.reopen()
    assert app.window.field.plot_width.value() == 1.4
    app.export(tmp_path / "out")
    rows = read_csv(tmp_path / "out/plots.csv")
    assert [(row["plot_id"], row["date"]) for row in rows] == [
        ("007", "2026-07-01"),
        ("008", "2026-07-01"),
    ]
    for row, plot in zip(rows, (first, second), strict=True):
        assert float(row["area_m2"]) == pytest.approx(5.6, abs=0.15)
        assert float(row["height_m"]) == pytest.approx(trial.heights_m[plot.id], abs=0.02)


def test_the_map_zooms_about_the_pointer_and_pans_without_moving_plots(app, field, trial):
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv")
    view, place = app.window.field.map, trial.plots[0].middle
    app.click_map(place)
    at, scale = view.point(place), view.scale
    app.zoom(view, place, 3)
    assert view.scale > 1.5 * scale
    assert (view.point(place) - at).manhattanLength() < 1
    app.drag(view, place, np.add(place, (1, 0)), button=MIDDLE)
    assert view.point(place).x() - at.x() == pytest.approx(view.scale, abs=2)
    assert list(app.project.plots.values()) == trial.plots


def test_a_cut_off_survey_and_a_full_disk_say_so(app, field):
    crop = field / "crop_2026-07-01.laz"
    (field / "half.laz").write_bytes(crop.read_bytes()[:100_000])
    app.drop(field / "half.laz", crop)
    assert "half.laz is cut off" in app.problem
    assert list(app.project.surveys) == [crop.stem]
    app.project._connection.execute("PRAGMA max_page_count = 1")
    rows = "".join(f"{number},448200,4652300,448204,4652300,1\n" for number in range(500))
    (field / "big.csv").write_text(f"plot,x1,y1,x2,y2,width\n{rows}")
    app.drop(field / "big.csv")
    assert "not saved. The disk is full" in app.problem
    assert (app.window.status.saved.text(), dict(app.project.plots)) == ("Not saved", {})


def test_a_project_opens_in_one_window_at_a_time(app, field):
    app.drop(field / "bare.laz")
    other = Session()
    with pytest.raises(InputError, match="another window"):
        other.open(app.project.folder)
    other.close()


def test_the_demo_opens_in_a_chosen_folder(refusing_hub, app, demo):
    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(demo)):
        app.window.commands["demo_in"].trigger()
    app.wait(lambda: app.window.session.is_open)
    assert app.project.folder == demo


def test_the_demo_button_opens_a_project_with_its_truth(refusing_hub, app, tmp_path):
    QTest.mouseClick(app.window.welcome.demo, LEFT)
    app.wait(lambda: app.window.session.is_open)
    app.settle()
    assert app.project.folder == tmp_path / "cropviewer" / "demo"
    assert all(row["true_length_mm"] for row in app.window.ears.table.rows)
    assert len(app.window.field.table.rows) == 16

    app.press("Ctrl+3")
    models = app.window.models
    app.click_row(models.table, 1)
    QTest.mouseClick(models.use, LEFT)
    app.settle()
    assert {row["model"][:5] for row in app.window.ears.table.rows} == {"round"}
    QTest.mouseClick(models.ears.simulation.train, LEFT)
    app.wait(lambda: "Simulating" in app.window.status.doing.text())
    QTest.mouseClick(app.window.status.cancel, LEFT)
    app.wait(lambda: not app.window.session.background.is_running("train"))
    assert not list(app.project.models.glob("*"))
