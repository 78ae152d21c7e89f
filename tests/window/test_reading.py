"""What is on the screen can be read, and is what it seems."""

import pytest
from PySide6.QtGui import QColor

from cropviewer.gui.field.heat import Heat
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.theme import BACKDROP
from cropviewer.gui.widgets import Choice


def test_the_fields_3d_view_keeps_no_picture_of_the_ears_panel(refusing_hub, app, demo):
    app.drop(demo)
    app.press("Ctrl+2")
    app.pause(0.3)
    view = app.window.field.panel.scene.plotter
    seen = view.screen().grabWindow(view.winId()).toImage()  # as it is, with no repaint
    down = {seen.pixel(seen.width() // 2, y) for y in range(seen.height())}
    assert down == {QColor(BACKDROP).rgb()}


def test_long_names_and_numbers_get_room_until_the_user_takes_it_away(qtbot):
    rows = [{"plot": str(number), "range": "46–49"} for number in range(100)]
    rows[-1] = {"plot": "2026-AMES-YT3-rep2-0417", "range": "119–137"}
    columns = [Column("plot", "Plot", 80), Column("range", "90%", 56, "s"), Column("why", "Why")]
    table = RowsTable("")
    qtbot.addWidget(table)
    table.fill(columns, range(100), rows.__getitem__)
    table.resize(600, 200)
    table.grab()
    assert table.columnWidth(0) == 80
    table.scrollToBottom()
    table.grab()
    assert all(table.columnWidth(n) >= table.sizeHintForColumn(n) for n in (0, 1))
    table.setColumnWidth(0, 60)
    table.grab()
    assert table.columnWidth(0) == 60


def test_a_choice_that_does_not_fit_ends_in_dots(qtbot):
    def picture(words):
        box = Choice(lambda: None)
        qtbot.addWidget(box)
        box.offer({"only": words})
        box.resize(120, 24)
        return box.grab().toImage()

    title = "Fresh biomass (g/m²)"
    assert picture(title) in [picture(f"{title[:n]}…") for n in range(5, 15)]


@pytest.mark.parametrize(
    ("values", "ends"), [(range(101), ("≤2", "≥98")), ([0] * 50 + [7] * 50, ("0", "7"))]
)
def test_a_heat_maps_scale_says_when_plots_lie_beyond_it(values, ends):
    scale = Heat.of(Column("n", "N", number=".0f"), dict(enumerate(values))).scale
    assert (scale.low, scale.high) == ends


def test_round_fruit_have_no_husk(refusing_hub, app, ears):
    app.drop(ears / "captures")
    space = app.window.ears
    assert space.husk.isVisible() and " Husk " in titles(space.table)
    app.choose(space.shape, "Round fruit")
    assert not space.husk.isVisible() and " Husk " not in titles(space.table)


def titles(table):
    header, model = table.horizontalHeader(), table.model()
    return [model.headerData(n, header.orientation()) for n in range(header.count())]
