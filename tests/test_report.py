"""The HTML report, against the export, the files and the simulator's truth."""

import hashlib
import re
import statistics
from contextlib import closing
from dataclasses import replace
from fnmatch import filter as matching

import numpy as np
import pytest
from matplotlib import colormaps

from cropviewer.core.books import Entry, FieldBook
from cropviewer.core.builds import BuildReport, LeftOut
from cropviewer.core.checks import CaliperRow, Calipers
from cropviewer.core.errors import CancelledError
from cropviewer.core.flags import FLAGS
from cropviewer.core.plots import Plot
from cropviewer.core.shift import Shift
from cropviewer.formats.readings import read_lai_readings
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.project import check_edits, edits, field_edits, lai_edits
from cropviewer.project.store import Project
from cropviewer.workflows import photo_build_report
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS
from cropviewer.workflows.export import export_project
from cropviewer.workflows.field import Field
from cropviewer.workflows.plot_rows import PLOT_COLUMNS
from cropviewer.workflows.report import write_report
from cropviewer.workflows.report.heat_maps import Stencil
from cropviewer.workflows.report.methods import METHODS, method_of
from cropviewer.workflows.report.scales import Scale
from cropviewer.workflows.rows import EAR_COLUMNS, TRUTH_COLUMNS
from tests.conftest import read_csv
from tests.known_sizes import BALL_MM, EAR_SIZES_MM, masked, misjudged_project
from tests.maize import maize_field
from tests.reports import Node, read_page, report_of
from tests.test_lai_project import add, do

ODD = "<b>é</b>", "$x^$", "玉米 & 1", "<script>"


def test_every_column_has_one_method_and_no_method_is_of_nothing():
    plots = {*PLOT_COLUMNS, *(name for name in TRUTH_COLUMNS if not name.endswith("_mm"))}
    tables = {"ears": {*EAR_COLUMNS, *TRUTH_COLUMNS.keys() - plots}, "plots": plots}
    tables |= {"ears_by_plot": {*SUMMARY_COLUMNS}, "joined": {"anything"}}
    for one in Field(Project.blank()).estimates:
        tables[one.names.table] = {*one._COLUMNS, *one._MEASURED}
        plots |= {*one._TRAITS, *one._MEASURED}
    for table, columns in tables.items():
        for column in columns:
            assert len(method_of(table, column).words.split()) > 15
    for method in METHODS:
        named = [column for table in method.tables for column in tables[table]]
        assert all(matching(named, pattern) for pattern in method.columns), method.name


def test_the_demos_report_stands_alone_and_has_the_exports_numbers(cli, demo, tmp_path):
    stored = (demo / "project.sqlite").read_bytes()
    assert cli("report", demo, "--out", tmp_path / "été 2026.html") == (0, "")
    assert (demo / "project.sqlite").read_bytes() == stored
    page = read_page(tmp_path / "été 2026.html")
    assert page.all("h1")[0].text == "démo project" and "simulated" in page.section("summary").text

    ids = {f"#{node.attributes.get('id')}" for node in page.all()}
    links = [v for n in page.all() for k, v in n.attributes.items() if k.endswith(("src", "href"))]
    assert len(links) > 50 and all(link in ids or link.startswith("data:") for link in links)
    styles = " ".join(node.text for node in page.all("style"))
    assert not page.all("script") and not re.search(r"url\(|@import", styles)
    assert str(tmp_path) not in page.text

    export_project(demo, tmp_path / "out")
    traits, ears = (read_csv(tmp_path / "out" / name) for name in ("traits.csv", "ears.csv"))
    heights = page.section("traits").tables("Median")[0]
    assert len(heights) == 3
    for shown in heights:
        values = [float(row["height_m"]) for row in traits if row["date"] == shown["Survey"]]
        figures = len(values), statistics.mean(values), statistics.stdev(values), max(values)
        said = [float(shown[name]) for name in ("Plots", "Mean", "SD", "Greatest")]
        assert said == pytest.approx(figures, abs=0.00051)
    [varieties] = page.section("traits").tables("variety", "Plots")
    for shown in varieties:
        own = [row for row in traits[-16:] if row["variety"] == shown["variety"]]
        mean = statistics.mean(float(row["cover"]) for row in own)
        assert float(shown["Cover"].rstrip("%")) == pytest.approx(100 * mean, abs=0.051)
    [each] = page.section("ears").tables("Capture")
    assert [row["Length (mm)"] for row in each] == [row["length_mm"] for row in ears]

    explained = {row["Column"] for t in page.section("methods").tables("Column") for row in t}
    for name in "traits", "ears", "ears_by_plot":
        assert explained >= {*read_csv(tmp_path / "out" / f"{name}.csv")[0]}
    models = page.section("models")
    assert ("Digest", read_card(shipped_model("maize")).digest) in models.facts()
    assert "scores are simulated" in models.text and ears[0]["model"] in models.text
    files = {r["File"]: r["Digest"] for t in page.section("sources").tables("File") for r in t}
    for path in (demo / "data").rglob("*.*"):
        assert files[path.name] == hashlib.sha256(path.read_bytes()).hexdigest()[:32]
    first = page.section("surveys").tables("Density")[0][0]
    assert float(first["Density"]) == pytest.approx(800, rel=0.03)
    assert re.fullmatch(r"moved 0\.2\d m west, 0\.1\d m north", first["Alignment"])


def test_odd_ids_unknown_plots_new_settings_and_a_builds_faults(field, trial, tmp_path):
    away = replace(Shift(0, 30).of_plot(trial.plots[0]), id="away")
    plots = [*(replace(plot, id=name) for plot, name in zip(trial.plots, ODD, strict=False)), away]
    entries = {name: Entry({"<i>genotype": name}) for name in ODD}
    (field / "crop_2026-07-01.laz").rename(field / "cloud.laz")
    lost = (LeftOut("<3.jpg", "it is blurred"),)
    figures = 9, 0.2, 400, None, None, (), 300, "EXIF", "GPS", "GPS", 8
    built = BuildReport(("1.jpg", "2.jpg"), lost, "", None, *figures)
    photo_build_report.write_report(field, built)
    with closing(Project.open(tmp_path / "project", create=True)) as project:
        add(project, field / "cloud.laz")
        do(project, field_edits.put_plots, plots, "")
        do(project, field_edits.join_book, FieldBook("b.csv", "plot", ("<i>genotype",), entries))
        do(project, edits.change_settings, "", ground_cut_m=0.08)
    page, first = report_of(project.folder), (project.folder / "report.html").read_bytes()

    assert not page.all("script") and not any(one.text == "é" for one in page.all("b"))
    traits = page.section("traits")
    assert {text.text for text in traits.all("figure", **{"class": "chart"})[0].all("text")} > {
        *ODD
    }
    rows = {row["Plot"]: row for row in traits.tables("Plot", "Flags")[0]}
    assert [rows[name]["<i>genotype"] for name in ODD] == [*ODD]
    assert float(rows[ODD[0]]["Height (m)"]) == pytest.approx(
        trial.heights_m[trial.plots[0].id], abs=0.04
    )
    assert (rows["away"]["Height (m)"], rows["away"]["Flags"]) == ("–", "off_cloud")
    assert [traits.tables("Median")[0][0][name] for name in ("Plots", "Unknown")] == ["4", "1"]
    flag = {"Flag": "off_cloud", "Rows": "1", "Meaning": FLAGS["off_cloud"], "Where": "cloud: away"}
    assert flag in page.section("flags").tables()[0]
    assert "b.csv has no row for plot away" in page.section("summary").text
    assert ("Ground cut", "0.08 m") in page.section("methods").facts()
    assert all(words in page.section("builds").text for words in ("Placed 2 of 3", "<3.jpg"))

    write_report(project.folder, tmp_path / "again.html")
    undated = (
        re.sub(b"<time>.*</time>", b"", one)
        for one in (first, (tmp_path / "again.html").read_bytes())
    )
    assert len(set(undated)) == 1


@pytest.mark.parametrize(("step", "ahead"), [((10, 0), "east"), ((0, 10), "north")])
def test_a_heat_map_puts_each_colour_on_its_own_plot(step, ahead):
    """Four squares of 8 m in a line. A field that runs north is turned, so north is right."""
    corner = np.array([500_000, 5_800_000])
    middles = [corner + n * np.array(step) for n in range(4)]
    plots = [Plot(str(n), (x - 4, y), (x + 4, y), 8) for n, (x, y) in enumerate(middles)]
    values, stencil = np.array([0, 5, np.nan, 10]), Stencil(plots, 400, has_crs=True)
    scale = Scale.of(values)
    picture = stencil.picture(values, np.array([0, 0, 0, 1], bool), scale)
    pixels, maps = Node("img", {"src": picture}).pixels(), stencil.land.maps([], None, "")
    assert maps.is_turned == (ahead == "north") and scale.ticks[:: len(scale.ticks) - 1] == (0, 10)
    assert maps.bar[0] / maps.bar[1] == pytest.approx(38, rel=0.03)
    middle = pixels[len(pixels) // 2]
    for column, share in (45, 0.0), (148, 0.5), (355, 1.0):
        assert middle[column] == pytest.approx(colormaps["viridis"](share, bytes=True), abs=3)
    unknown = middle[240:265]
    assert not np.ptp(unknown[:, :3], axis=1).any() and np.ptp(unknown[:, 0]) > 50  # grey stripes
    white = np.argwhere((pixels == 255).all(axis=2))
    assert len(white) and white[:, 1].min() > 310


def test_an_empty_project_a_wrong_name_and_a_cancelled_report(cli, tmp_path):
    Project.open(tmp_path, create=True).close()
    page = report_of(tmp_path)
    assert [one.attributes["id"] for one in page.all("section")] == ["summary", "sources"]
    assert "empty" in page.section("summary").text
    code, error = cli("report", tmp_path, "--out", tmp_path / "project.sqlite")
    assert code == 1 and error.count("\n") == 1

    def cancel_late(share, doing):
        if share > 0.9:
            raise CancelledError

    (tmp_path / "report.html").write_text("last week's")
    with pytest.raises(CancelledError):
        write_report(tmp_path, tmp_path / "report.html", cancel_late)
    assert (tmp_path / "report.html").read_text() == "last week's"


def test_lai_has_its_interval_its_reading_and_the_card_of_the_model_that_gave_it(
    shared_folder, tmp_path, typed
):
    maize = maize_field(shared_folder)
    with closing(Project.open(tmp_path / "project", create=True)) as project:
        add(project, maize.airborne)
        do(project, field_edits.put_plots, maize.plots, "")
        do(project, lai_edits.switch_lai, True)
        do(project, lai_edits.put_readings, read_lai_readings(typed("plot_id,lai\n1,9\n77,2\n")))
    page = report_of(project.folder)
    lai = page.section("lai")
    [[row]] = lai.tables("90% from")
    low, value, high, reading = (float(row[n]) for n in ("90% from", "LAI", "90% to", "Readings"))
    assert 0 < low < value < high < reading == 9
    assert f"RMSE {9 - value:.2f}" in lai.text and "holds the reading in 0" in lai.text
    assert [one["Line"] for one in lai.tables("Why")[0]] == ["3"]
    digests = [value for name, value in page.section("models").facts() if name == "Digest"]
    assert digests == [read_card(shipped_model("lai-airborne")).digest]
    assert "scores are simulated" in page.section("models").text


def test_corrected_ears_are_said_to_be_so_and_a_long_table_says_where_it_goes_on(
    tmp_path, monkeypatch
):
    """The camera reads 10% too far, which the ball corrects."""
    monkeypatch.setattr("cropviewer.workflows.report.blocks.MOST_ROWS", 10)
    rows = tuple(
        CaliperRow(n + 2, f"c{n // 4}", ear=n % 4 + 1, length_m=(length_mm / 1000,))
        for n, (length_mm, _) in enumerate(EAR_SIZES_MM)
    )
    with closing(Project.open(misjudged_project(tmp_path))) as project:
        do(project, edits.accept_ear, "ball", masked("ball", 1))
        do(project, check_edits.add_ball, "ball", project.ears["ball#1"].marking, BALL_MM)
        do(project, check_edits.apply_balls, project.balls, True)
        project.apply([project.calipers.put("", Calipers("mine.csv", rows))])
    page = report_of(project.folder)
    ears = page.section("ears")
    assert "corrected: ball x0.9" in page.section("summary").text
    mean_mm = statistics.mean(length_mm for length_mm, _ in EAR_SIZES_MM)
    assert float(ears.tables("Median")[0][0]["Mean"]) == pytest.approx(mean_mm, rel=0.02)
    [[ball]] = ears.tables("Ball in")
    assert float(ball["Measured (mm)"]) == pytest.approx(1.1 * BALL_MM, rel=0.01)
    assert "Corrected by the ball (mm)" in ears.text and "12 ears. Bias" in ears.text
    assert len(ears.tables("Capture")[0]) == 10
    assert "first 10 of 12 rows. All are in ears.csv" in ears.text
