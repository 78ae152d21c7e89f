import math
from dataclasses import replace
from unittest import mock

import laspy
import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog

from cropviewer.core.clouds import Cloud
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.layouts import read_layout
from cropviewer.simulate.trial import CRS
from tests.conftest import read_csv

SHIFT = Qt.ShiftModifier


def apart_m(app, plots):
    return max(math.dist(app.project.plots[plot.id].middle, plot.middle) for plot in plots)


def column(app, name):
    return [row.get(name) for row in app.window.field.table.rows]


def test_a_grid_is_previewed_then_edited_as_one(app, field, trial):
    app.drop(field / "crop_2026-07-01.laz")
    space, plots = app.window.field, trial.plots
    corners = [plots[plot].corners()[corner] for plot, corner in ((0, 3), (3, 0), (7, 1), (4, 2))]
    app.press("G")
    app.type(app.tool.ranges, "2")
    app.type(app.tool.columns, "4")
    app.type(app.tool.alleys, "1,2")
    app.type(app.tool.first, "101")
    app.tick(app.tool.hundreds)
    app.click_map(*corners[:3], np.add(corners[3], 1))
    app.drag(space.map, np.add(corners[3], 1), np.add(corners[3], 0.5), corners[3])
    assert (len(app.tool.preview.plots), len(app.project.plots)) == (8, 0)
    app.press("Return")
    assert app.tool is None
    assert apart_m(app, plots) < 0.06

    outside = [plots[0].to_world(np.array([-0.5, 1.2])), plots[3].to_world(np.array([4.3, -1.2]))]
    app.drag(space.map, outside[0], plots[1].middle, outside[1], modifier=SHIFT)
    assert space.surveyor.selection == ["101", "102", "103", "104"]
    inner = plots[1].to_world(np.array([1, 0]))
    app.drag(space.map, inner, inner + (1, 0), inner + (0.2, 0))
    assert (apart_m(app, plots[:4]), apart_m(app, plots[4:])) == pytest.approx((0.2, 0), abs=0.07)
    app.press("S")
    app.settle()
    across = [plot.to_local(np.array(app.project.plots[plot.id].middle))[1] for plot in plots[:4]]
    assert across == pytest.approx([0] * 4, abs=0.04)

    app.press("T")
    app.type(app.tool.ends, "0.5")
    app.type(app.tool.width, "1")
    app.press("Return")
    app.settle()
    assert column(app, "area_m2") == pytest.approx([3] * 4 + [6] * 4, abs=0.15)
    before = dict(app.project.plots)
    app.press("]", "Up", "Del")
    assert list(app.project.plots) == ["201", "202", "203", "204"]
    app.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert dict(app.project.plots) == before


def test_a_line_is_split_and_a_hole_excluded(app, field, trial):
    app.drop(field / "crop_2026-07-01.laz")
    first, last = trial.plots[0], trial.plots[4]
    app.press("L")
    app.click_map(first.start, last.end)
    app.type(app.tool.count, "2")
    app.type(app.tool.alleys, "wide")
    assert "not a list of metres" in app.tool.status.text()
    app.type(app.tool.alleys, "1.2")
    app.press("Return")
    assert apart_m(app, [replace(first, id="1"), replace(last, id="2")]) < 0.06

    app.press("X")
    app.click_map(first.start, first.middle)
    app.tick(app.tool.everywhere)
    app.press("Return")
    app.settle()
    assert column(app, "excluded_m2") == pytest.approx([3, 3], abs=0.2)
    app.type(app.window.field.surveys.date, "30 June 2026")
    app.settle()
    assert column(app, "flags") == ["", ""]
    app.press("Ctrl+Z", "X")
    app.click_map(first.to_world(np.array([1, 0])), button=Qt.RightButton)
    app.press("Esc")
    app.reopen()
    assert column(app, "flags") == ["", "part_excluded"]


def test_a_season_is_aligned_charted_and_exported(app, flights, season, tmp_path):
    last = season[-1]
    book = [
        {"Name": plot, "variety": last.varieties[plot], "ruler": round(100 * height_m)}
        for plot, height_m in last.heights_m.items()
    ]
    write_csv(tmp_path / "book.csv", list(book[0]), [*book[1:], book[0] | {"Name": "999"}])
    app.drop(tmp_path / "book.csv", *flights.iterdir())
    space = app.window.field
    assert [row["plot_id"] for row in space.books.table.rows] == ["101", "999"]
    assert list(app.project.plots.values()) == last.plots
    app.click_row(space.surveys.table, 0)
    assert "Moved 0.3" in space.surveys.facts.toPlainText()
    assert column(app, "height_m") == pytest.approx(list(season[0].heights_m.values()), abs=0.02)

    app.click_row(space.surveys.table, 2)
    app.choose(space.coloring, "Plots: Height (m)")
    picture, brightness = space.map.grab().toImage(), {}
    for plot in last.plots:
        at = space.map.point(plot.to_world(np.array([0.8, 0]))).toPoint()
        brightness[plot.id] = picture.pixelColor(at).green()
    assert np.corrcoef(list(brightness.values()), list(last.heights_m.values()))[0, 1] > 0.97

    app.open_tab(space.panel.views, "Growth")
    app.choose(space.panel.growth.by, "variety")
    own = [row["Name"] for row in book[1:] if row["variety"] == book[1]["variety"]]
    means = [np.mean([trial.heights_m[plot] for plot in own]) for trial in season]
    assert space.panel.growth.curves[book[1]["variety"]] == pytest.approx(means, abs=0.02)
    app.open_tab(space.panel.views, "Compare")
    assert space.panel.comparison.note.text().startswith("r = 1.00, R² = 1.00, n = 23")

    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(tmp_path / "out")):
        app.window.commands["export_clouds"].trigger()
    app.settle()
    traits, wide = read_csv(tmp_path / "out/traits.csv"), read_csv(tmp_path / "out/traits_wide.csv")
    assert (len(traits), traits[1]["variety"]) == (72, book[1]["variety"])
    assert wide[1]["height_m_2026-06-01"] == traits[1]["height_m"]
    assert openpyxl.load_workbook(tmp_path / "out/tables.xlsx")["traits"].max_row == 73
    assert read_layout(tmp_path / "out/traits.gpkg").plots[5].middle == pytest.approx(
        last.plots[5].middle, abs=1e-4
    )
    assert len(laspy.read(tmp_path / "out/clouds/crop_2026-06-01/102.laz")) == int(
        traits[1]["points"]
    )


def test_an_outlier_leads_to_its_plot_and_date(app, flights, season, tmp_path):
    cloud, plot = season[1].cloud, season[1].plots[9]
    grown = plot.covers(np.column_stack([cloud.x, cloud.y])) & (
        cloud.colors[:, 1] > cloud.colors[:, 0]
    )
    write_cloud(tmp_path / "odd_2026-06-15.laz", replace(cloud, z=cloud.z + 1.5 * grown), CRS)
    app.drop(
        tmp_path / "odd_2026-06-15.laz", flights / "crop_2026-07-01.laz", flights / "layout.csv"
    )
    space = app.window.field
    app.open_tab(space.tables, "Outliers")
    app.click_row(space.outliers.table, 0)
    assert (space.surveyor.survey, space.surveyor.selection) == ("odd_2026-06-15", [plot.id])


def test_a_survey_far_off_is_aligned_by_matching_points(app, field, trial):
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv")
    heights_m, off = column(app, "height_m"), np.array([2.1, -1.6])
    cloud = replace(trial.cloud, x=trial.cloud.x + off[0], y=trial.cloud.y + off[1])
    write_cloud(field / "later_2026-07-08.laz", cloud, CRS)
    app.drop(field / "later_2026-07-08.laz")
    assert all("not_aligned" in flags for flags in column(app, "flags"))
    surveys = app.window.field.surveys
    assert "press Align" in surveys.facts.toPlainText() and not surveys.as_ground.isVisible()
    app.window.commands["match"].trigger()
    for mark in (trial.plots[0].start, trial.plots[7].end):
        app.click_map(mark + off)
        assert app.window.field.surveyor.survey == "crop_2026-07-01"
        app.click_map(mark)
    app.press("Return")
    app.settle()
    assert column(app, "height_m") == pytest.approx(heights_m, abs=0.01)
    assert set(column(app, "flags")) == {""}
    app.window.commands["units"].trigger()
    app.press("Return")
    app.settle()
    assert app.window.field.surveyor.shift.east_m == pytest.approx(-2.1, abs=0.1)
    write_cloud(field / "later_2026-07-08.laz", trial.cloud.only(slice(1, None)), CRS)  # put right
    app.press("F5")
    app.settle()
    assert not app.window.field.surveyor.shift


def test_the_user_says_that_a_survey_is_in_feet(app, trial, tmp_path):
    cloud, plot = trial.cloud, trial.plots[0]
    write_cloud(tmp_path / "feet.laz", Cloud(cloud.x / 0.3048, cloud.y / 0.3048, cloud.z / 0.3048))
    app.drop(tmp_path / "feet.laz")
    assert "metres" in app.window.field.surveys.facts.toPlainText()
    app.type(app.window.field.plot_width, "4.92")
    app.click_map(np.divide(plot.start, 0.3048), np.divide(plot.end, 0.3048))
    app.window.commands["units"].trigger()
    app.choose(app.tool.horizontal, "feet")
    app.press("Return")
    app.settle()
    assert column(app, "height_m") == pytest.approx([trial.heights_m[plot.id]], abs=0.02)
    assert column(app, "area_m2") == pytest.approx([6], abs=0.15)
    app.export(tmp_path / "out")
    [row] = read_csv(tmp_path / "out/plot_layout.csv")
    assert float(row["x1"]) == pytest.approx(plot.start[0] / 0.3048, abs=0.2)


def test_a_layout_waits_for_a_survey_and_asks_for_its_ids(app, field, trial):
    rows = [
        row | {"barcode": f"B{row['plot_id']}", "entry": f"E{number}"}
        for number, row in enumerate(read_csv(field / "layout.csv"))
    ]
    write_csv(field / "odd.csv", list(rows[0])[1:], rows)
    app.drop(field / "odd.csv")
    assert "as soon as you open a survey" in app.window.status.message.text()
    with mock.patch.object(QInputDialog, "getItem", return_value=("barcode", True)):
        app.drop(field / "crop_2026-07-01.laz")
    assert column(app, "plot_id")[:2] + column(app, "entry")[:2] == ["B101", "B102", "E0", "E1"]


def test_moving_a_plot_never_reads_the_file_again(app, field, trial):
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv")
    (field / "crop_2026-07-01.laz").unlink()
    here, there = trial.plots[0], trial.plots[5]
    app.click_map(here.middle)
    app.drag(app.window.field.map, here.middle, trial.plots[1].middle, there.middle)
    app.settle()
    assert column(app, "height_m")[0] == pytest.approx(trial.heights_m[there.id], abs=0.02)
