"""From a simulated flight to new views of one of its plots."""

from unittest import mock

import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from cropviewer.gui.field.views.easel import RENDERING
from tests.window.driver import LEFT


def leave(app, dialog):
    dialog.reject()
    app.activate()


def simulate(app):
    app.window.commands["simulate_flight"].trigger()
    asking = app.front()
    QTest.mouseClick(asking.advanced.fold, LEFT)
    typed = {"plots": "1", "flying_height": "8", "width_px": "240", "altitude": "50"}
    for name, text in typed.items():
        app.fill(getattr(asking, name), text)
    QTest.mouseClick(asking.confirm, LEFT)
    app.wait(lambda: app.project.plots)
    for shot in app.project.flights["true_surface"].flight.shots:
        assert shot.lens.width == 240 and abs(shot.center[2] - 58) < 0.5
    leave(app, app.front())  # the offer to build a survey
    app.settle()


def open_views(app):
    field = app.window.field
    app.open_tab(field.panel.views, "Photos")
    app.wait(field.views.button.isVisible)
    QTest.mouseClick(field.views.button, LEFT)
    return app.front()


def rendered(app, dialog, unlike=None):
    easel, background = dialog.easel, app.window.session.background
    app.wait(lambda: easel.picture is not None and easel.picture is not unlike)
    app.wait(lambda: not background.is_running(RENDERING))
    return easel.picture


def test_a_plot_is_trained_turned_and_exported_and_goes_stale_when_moved(app, tmp_path):
    simulate(app)
    app.click_map(app.project.plots["101"].middle)
    dialog, studio = open_views(app), app.window.field.views.studio
    app.choose(dialog.method, "Signed distance (NeuS)")
    QTest.mouseClick(dialog.advanced.fold, LEFT)
    dialog.steps.setValue(480)
    QTest.mouseClick(dialog.train, LEFT)
    app.wait(dialog.lesson.stop.isEnabled)
    assert studio.activity.curves.steps == 480
    assert dialog.lesson.chart.checks
    QTest.mouseClick(dialog.lesson.stop, LEFT)
    app.wait(lambda: not studio.activity)
    first = rendered(app, dialog)
    assert "Nearest photo" in dialog.scores.text()
    assert "Training was stopped" in dialog.words.toPlainText()
    assert [dialog.mesh.itemData(n) for n in range(dialog.mesh.count())] == ["cloud", "neus"]

    view, middle = dialog.solid.plotter, dialog.solid.rect().center()
    QTest.mousePress(view, LEFT, pos=middle)
    QTest.mouseMove(view, middle + QPoint(120, 0))
    QTest.mouseRelease(view, LEFT, pos=middle + QPoint(120, 0))
    turned = rendered(app, dialog, unlike=first)
    # The new view has the outline that the 3D view draws.
    drawn = Image.fromarray(view.screenshot(return_img=True)).resize(turned.shape[1::-1])
    mesh = np.abs(np.asarray(drawn, int) - drawn.getpixel((0, 0))).sum(axis=-1) > 6
    now, before = (((one[..., 3] > 128) == mesh).mean() for one in (turned, first))
    assert now > max(0.9, before + 0.03)

    with mock.patch("cropviewer.gui.dialogs.choose_folder", return_value=tmp_path / "out"):
        QTest.mouseClick(dialog.export, LEFT)
    assert {"neus_mesh.ply", "cloud_mesh.ply"} < {p.name for p in (tmp_path / "out").iterdir()}

    leave(app, dialog)
    app.window.field.map.setFocus()
    app.press("Left")
    dialog = open_views(app)
    app.choose(dialog.method, "Signed distance (NeuS)")
    assert "have changed" in dialog.easel.message
    assert not dialog.export.isEnabled()
    leave(app, dialog)
    app.press("Ctrl+Z")
    dialog = open_views(app)
    assert dialog.export.isEnabled()
    leave(app, dialog)
