"""Keys, drops and clicks that must do no harm."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest

from cropviewer.core.shift import Shift
from cropviewer.formats.layouts import write_layout
from tests.window.driver import LEFT


@pytest.fixture
def space(app, field):
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv")
    return app.window.field


def test_keys_in_tables_tools_and_boxes_leave_the_plots_alone(app, space, trial):
    app.click_row(space.table, 0)
    space.table.setFocus()
    app.press("Down", "Down")
    assert space.surveyor.selection == ["103"]
    app.press("F2")
    QTest.keyClicks(space.panel.name, "oops")
    app.press("Esc", "G")
    app.click_map(trial.plots[0].start)
    app.press("Backspace")
    assert app.tool.points == []
    app.tool.alleys.setFocus()
    app.press("Esc")
    assert app.tool is None

    start = space.map.point(trial.plots[2].middle).toPoint()
    QTest.mousePress(space.map, LEFT, pos=start)
    QTest.mouseMove(space.map, start * 1.2)
    app.press("Esc")
    QTest.mouseRelease(space.map, LEFT, pos=start * 1.2)
    space.surveys.table.setFocus()
    app.press("Del")
    assert (list(app.project.plots.values()), len(app.project.surveys)) == (trial.plots, 0)


def test_a_decimal_comma_is_a_decimal_mark(app, space, trial):
    app.type(space.surveys.cut, "0,1")
    app.click_row(space.table, 0)
    app.press("T")
    app.type(app.tool.length, "3,5")
    app.click_row(space.table, 5)
    space.map.setFocus()
    app.press("Return")
    assert app.project.settings.ground_cut_m == 0.1
    lengths_m = [plot.length_m for plot in app.project.plots.values()]
    assert lengths_m == pytest.approx([4] * 5 + [3.5] + [4] * 2, abs=0.001)


def test_a_plot_that_is_small_on_the_screen_is_moved_and_not_resized(app, space, trial):
    plot = trial.plots[0]
    app.zoom(space.map, plot.middle, -5)
    app.click_map(plot.middle)
    aside = plot.to_world(np.array([2, 0.5]))
    app.drag(space.map, aside, aside + (2, 0), aside + (4, 0))
    moved = app.project.plots[plot.id]
    assert (moved.width_m, moved.start[0]) == pytest.approx((1.5, plot.start[0] + 4), abs=0.2)


def test_new_layouts_take_only_the_place_that_is_theirs(app, space, field, trial):
    write_layout(field / "other.csv", map(Shift(5000).of_plot, trial.plots))
    app.drop(field / "other.csv")
    assert "No plot of other.csv lies on a survey" in app.problem
    assert list(app.project.plots.values()) == trial.plots

    write_layout(field / "renamed.csv", [replace(trial.plots[0], id="first")])
    app.drop(field / "renamed.csv")
    assert len(app.project.plots) == 8
    before = dict(app.project.plots)
    app.press("P")
    app.type(app.tool.rows, "2")
    app.tick(app.tool.replacing)
    app.settle()
    app.press("Return")
    assert app.project.plots.keys() == before.keys()
    assert all(
        before[p.id].contains(p.middle) and p != before[p.id] for p in app.project.plots.values()
    )


def test_another_project_opens_over_one_with_surveys(app, space, flights, tmp_path):
    app.window.session.open(tmp_path / "second", create=True)
    app.drop(flights)
    assert [row["date"] for row in space.surveys.table.rows] == [
        "2026-06-01",
        "2026-06-15",
        "2026-07-01",
    ]
    assert (space.surveyor.survey, space.table.rows) == ("crop_2026-07-01", [])
