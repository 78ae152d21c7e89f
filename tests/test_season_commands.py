import json
from dataclasses import replace

import laspy
import numpy as np
import openpyxl
import pyogrio
import pytest
import rasterio
from pyproj import CRS as Crs
from pyproj import Transformer

from cropviewer.core.clouds import Cloud
from cropviewer.core.frames import Frame, Site
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.layouts import write_layout
from cropviewer.simulate.trial import CRS
from tests.conftest import read_csv
from tests.shapes import BLOCK_PLOT, EAST, NORTH, rows

pytestmark = pytest.mark.usefixtures("shared_surveys")

FOOT = 0.3048


@pytest.fixture
def measure(cli, tmp_path):
    def run(*arguments, layout):
        out = tmp_path / "out.csv"
        code, run.said = cli("plots", "measure", *arguments, "--plots", layout, "--out", out)
        assert code == 0, run.said
        return read_csv(out)

    return run


def numbers(found, column="height_m"):
    return [float(row[column]) for row in found]


def truth(trial):
    return pytest.approx(list(trial.heights_m.values()), abs=0.02)


@pytest.mark.parametrize("order", [1, -1])
def test_dates_are_aligned_onto_the_survey_that_the_layout_fits(measure, flights, season, order):
    clouds = sorted(flights.glob("*.laz"))[::order]
    found = measure(*clouds, layout=flights / "layout.csv")
    assert measure.said.count("was moved") == 1
    assert "crop_2026-06-01 was moved 0.3" in measure.said
    for cloud, trial in zip(clouds, season[::order], strict=True):
        own = [row for row in found if row["survey"] == cloud.stem]
        assert numbers(own) == truth(trial)
        assert {row["flags"] for row in own} == {""}
    unaligned = measure(*clouds, "--no-align", layout=flights / "layout.csv")
    moved = {row["survey"] for row, other in zip(found, unaligned, strict=True) if row != other}
    assert moved == {"crop_2026-06-01"}


def test_a_survey_that_matches_no_other_is_left_in_place_and_flagged(measure, field, trial):
    write_cloud(
        field / "later_2026-08-01.laz", replace(trial.bare_soil, z=trial.bare_soil.z * 0), CRS
    )
    found = measure(*sorted(field.glob("*2026*.laz")), layout=field / "layout.csv")
    assert ["not_aligned" in row["flags"] for row in found] == [False] * 8 + [True] * 8


def test_clouds_never_go_among_the_surveys_own_tiles(cli, field):
    options = "--plots", field / "layout.csv", "--clouds", field.parent, "--out"
    (field / "crop_2026-07-01.laz").unlink()
    for out, cause in (("a.csv", "holds a survey"), ("a.geojson", "would not be a table")):
        code, said = cli("plots", "measure", field, *options, field.parent / out)
        assert (code, cause in said) == (1, True)


def test_a_plot_that_falls_flat_is_lodged_against_its_earlier_height(measure, tmp_path):
    for name, top_m in (("a", 0.9), ("b", 0.2)):
        write_cloud(tmp_path / f"{name}.laz", rows(top=lambda x, row, top_m=top_m: top_m), CRS)
    write_layout(tmp_path / "layout.csv", [BLOCK_PLOT])
    table = tmp_path / "surveys.csv"
    for dates, shares in (
        (("13/7/2026", "20/7/2026"), [0, 1]),
        (("20/7/2026", "13/7/2026"), [0, 0]),
    ):
        table.write_text("File;Date\na.laz;{}\nB.LAZ;{}\n".format(*dates))
        clouds = tmp_path / "a.laz", tmp_path / "b.laz"
        found = measure(*clouds, "--surveys", table, layout=tmp_path / "layout.csv")
        assert numbers(found, "lodged_share") == shares
    assert [row["date"] for row in found] == ["2026-07-20", "2026-07-13"]


def test_an_exclusion_holds_from_its_date_on(measure, tmp_path):
    clouds = [tmp_path / f"2026-07-{day}.laz" for day in (10, 11)]
    for cloud in clouds:
        write_cloud(cloud, rows(top=lambda x, row: 0.8 * (x > 4)), CRS)
    write_layout(tmp_path / "layout.csv", [BLOCK_PLOT])
    holes = tmp_path / "holes.csv"
    holes.write_text(
        f"x1,y1,x2,y2,width_m,date\n{EAST + 3},{NORTH + 5},{EAST + 4},{NORTH + 5},2,2026-07-11\n"
    )
    found = measure(*clouds, "--exclude", holes, layout=tmp_path / "layout.csv")
    assert (numbers(found, "gap_share"), numbers(found, "excluded_m2")) == ([0.25, 0], [0, 2])


def test_feet_give_the_same_traits_as_metres(measure, field, trial):
    cloud, ends = trial.cloud, ("x1", "y1", "x2", "y2")
    layout = [
        row | {end: float(row[end]) / FOOT for end in ends}
        for row in read_csv(field / "layout.csv")
    ]
    write_csv(field / "feet.csv", list(layout[0]), layout)
    in_feet = Cloud(cloud.x / FOOT, cloud.y / FOOT, cloud.z / FOOT)
    write_cloud(field / "named.laz", replace(in_feet, z=cloud.z), Crs("EPSG:2992+5703").to_wkt())
    write_cloud(field / "unnamed.laz", in_feet)
    for arguments in ([field / "named.laz"], [field / "unnamed.laz", "--units", "ft"]):
        found = measure(*arguments, layout=field / "feet.csv")
        assert numbers(found) == truth(trial)
        assert numbers(found, "area_m2") == [6] * 8
    measure(field / "unnamed.laz", layout=field / "feet.csv")
    assert "metres" in measure.said


def test_surveys_in_degrees_and_in_another_zone_share_a_geojson_layout(measure, field, trial):
    cloud = trial.cloud
    longitude, latitude = Transformer.from_crs(CRS, 4326, always_xy=True).transform(
        cloud.x, cloud.y
    )
    np.savetxt(
        field / "degrees.txt",
        np.c_[longitude, latitude, cloud.z],
        "%.9f",
        header="lon lat z",
        comments="",
    )
    write_cloud(
        field / "zone.laz",
        Cloud(*Transformer.from_crs(CRS, 32614).transform(cloud.x, cloud.y), cloud.z),
        "EPSG:32614",
    )
    write_layout(field / "plots.geojson", trial.plots, Site(Frame(CRS), Frame(CRS)))
    found = measure(field / "degrees.txt", field / "zone.laz", layout=field / "plots.geojson")
    assert numbers(found[8:]) == truth(trial)
    assert numbers(found[:8]) == truth(trial)


def test_a_folder_of_tiles_over_a_terrain_raster(measure, field, trial):
    whole = measure(field / "crop_2026-07-01.laz", layout=field / "layout.csv")
    west = trial.cloud.x < np.median(trial.cloud.x)
    stored = laspy.read(field / "crop_2026-07-01.laz")
    (field / "july").mkdir()
    for name, kept in (("a", west), ("b", ~west)):
        stored[kept].write(field / "july" / f"{name}.laz")
    soil = trial.bare_soil
    row, column = (
        ((soil.y.max() - soil.y) // 0.1).astype(int),
        ((soil.x - soil.x.min()) // 0.1).astype(int),
    )
    levels = np.full((row.max() + 1, column.max() + 1), -9999.0)
    levels[row, column] = soil.z + 0.07
    place = rasterio.Affine(0.1, 0, soil.x.min(), 0, -0.1, soil.y.max())
    options = {"crs": CRS, "transform": place, "nodata": -9999, "count": 1, "dtype": "float64"}
    with rasterio.open(field / "dtm.tif", "w", "GTiff", *levels.shape[::-1], **options) as raster:
        raster.write(levels, 1)
    found = measure(field / "july", "--ground", field / "dtm.tif", layout=field / "layout.csv")
    assert (found[0]["survey"], numbers(found, "points")) == ("july", numbers(whole, "points"))
    assert numbers(found) == truth(trial)


def test_a_book_is_joined_without_touching_our_columns(measure, field):
    book = field / "book.csv"
    book.write_text("Plot,variety,Cover\n101,=Amber,9\n102,007,8\n999,Boreal,7\n")
    found = measure(field / "crop_2026-07-01.laz", "--book", book, layout=field / "layout.csv")
    assert [(row["variety"], row["Cover_book"]) for row in found[:3]] == [
        ("'=Amber", "9"),
        ("007", "8"),
        ("", ""),
    ]
    assert 0.5 < float(found[0]["cover"]) < 1
    assert "has no row for plot 103, 104" in measure.said
    assert "lacks these plots of book.csv: 999" in measure.said


def test_wide_xlsx_and_geopackage_hold_the_same_numbers(cli, measure, flights, tmp_path):
    clouds, layout = sorted(flights.glob("*.laz"))[1:], flights / "layout.csv"
    heights_m = numbers(measure(*clouds, layout=layout))
    wide = measure(*clouds, "--wide", layout=layout)
    assert numbers(wide, "height_m_2026-06-15") + numbers(wide, "height_m_2026-07-01") == heights_m
    for name in ("out.xlsx", "out.gpkg"):
        assert cli("plots", "measure", *clouds, "--plots", layout, "--out", tmp_path / name)[0] == 0
    header, *cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert [row[header.index("height_m")] for row in cells] == heights_m
    about, _, _, columns = pyogrio.raw.read(tmp_path / "out.gpkg", layer="traits")
    assert (about["crs"], list(columns[list(about["fields"]).index("height_m")])) == (
        CRS,
        heights_m,
    )


def test_each_plots_cloud_stays_in_its_folder_whatever_its_id(measure, field, trial, tmp_path):
    ids = ["../up", "a", "A", "CON", "007"]
    write_layout(
        field / "odd.csv", [replace(p, id=i) for p, i in zip(trial.plots, ids, strict=False)]
    )
    found = measure(
        field / "crop_2026-07-01.laz", "--clouds", tmp_path / "clouds", layout=field / "odd.csv"
    )
    names = ["_._up", "a", "A~2", "_CON", "007"]
    clouds = [laspy.read(tmp_path / "clouds/crop_2026-07-01" / f"{name}.laz") for name in names]
    assert [len(cloud) for cloud in clouds] == numbers(found, "points")
    assert {cloud.header.parse_crs().to_epsg() for cloud in clouds} == {32615}


def test_plots_find_writes_a_layout_that_plots_measure_reads(
    cli, measure, flights, season, tmp_path
):
    cloud, layout = flights / "crop_2026-07-01.laz", tmp_path / "found.geojson"
    assert cli("plots", "find", cloud, "--out", layout, "--count", 24) == (0, "")
    assert json.loads(layout.read_text())["features"][0]["geometry"]["coordinates"][0][0][0] < -90
    heights_m = sorted(numbers(measure(cloud, layout=layout)))
    assert heights_m == pytest.approx(sorted(season[-1].heights_m.values()), abs=0.03)


def test_plots_find_refuses_bare_soil_and_its_own_input(cli, field):
    for out, cause in ((field / "found.csv", "plots"), (field / "bare.laz", ".csv")):
        code, said = cli("plots", "find", field / "bare.laz", "--out", out)
        assert (code, cause in said, said.count("\n")) == (1, True, 1)
    assert not (field / "found.csv").exists()
