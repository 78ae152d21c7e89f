"""A trial that is too large to be read, or drawn, in one turn of the event loop."""

from PySide6.QtGui import QColor

from cropviewer.gui.canvas import Canvas
from cropviewer.gui.field import outlines
from tests import large


def test_the_table_the_heat_map_and_the_curves_end_up_whole(app, tmp_path, monkeypatch):
    monkeypatch.setattr("cropviewer.project.ledger._RATION", 10)
    monkeypatch.setattr("cropviewer.project.ledger._AT_ONCE", 10)
    session, space = app.window.session, app.window.field
    monkeypatch.setattr(session.background, "run", lambda *_, **__: None)  # it has no files
    session.open(tmp_path / "project", create=True)
    large.lay_out(app.project, plots=60, surveys=2)
    large.measure(app.project)
    session.refresh()
    app.window.go_to("Field")
    visit, growth = session.results.field.visits[-1], space.panel.growth
    true = {str(n): round(large.traits(visit.key(large.plot(n))).height_m, 4) for n in range(60)}

    space.table.sort_downward("height_m")
    assert space.table.keys == list(true)
    app.settle()
    assert space.table.keys == sorted(true, key=true.get, reverse=True)

    space.panel.views.setCurrentWidget(growth)
    assert growth.cover.isVisible() and not growth.curves
    app.wait(growth.cover.isHidden)
    assert {plot: curve[-1] for plot, curve in growth.curves.items()} == true

    space.map.set_look("grey")
    space.surveyor.choose_trait("height_top_m")
    assert not space.map.heat.colors
    app.settle()
    assert space.map.heat.colors.keys() == true.keys()


def test_plots_drawn_from_a_kept_picture_pan_and_change_colour(qapp, monkeypatch):
    monkeypatch.setattr(outlines, "_MOST_DRAWN_AFRESH", 0)
    plots = [large.plot(number) for number in range(400)]
    drawn, canvas, fills = outlines.Outlines(plots), Canvas(y_up=True), {}
    canvas.draw = lambda painter: drawn.draw(painter, canvas, "white", dict(fills))
    canvas.resize(400, 300)
    canvas.set_extent(((0, 0), (60, 20)))
    canvas.grab()
    canvas.scale = 20.0
    for number, color in (45, "red"), (67, "red"), (310, "red"), (310, "blue"):
        fills |= dict.fromkeys(("45", "67", "310"), QColor(color))
        canvas.center_on(plots[number].middle)
        picture = canvas.grab().toImage()
        assert picture.pixelColor(200, 150) == QColor(color) != picture.pixelColor(200, 170)
