import json
import math
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from datetime import date

import numpy as np
import pyogrio
import pytest
import shapely
from pyproj import Transformer
from shapely.affinity import rotate, translate

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame, Site
from cropviewer.core.plots import Plot
from cropviewer.formats import layouts
from cropviewer.formats.layouts import (
    IdColumnError,
    read_exclusions,
    read_layout,
    write_geopackage,
    write_layout,
)
from tests.saving import save

X, Y = 500_123.456, 4_888_238.789
UTM = Site.of(Frame.of("EPSG:32616"), (X, Y))
TO_DEGREES = Transformer.from_crs(32616, 4326, always_xy=True).transform
SITES = {
    "metres": UTM,
    "none": Site(),
    "feet with no CRS": Site.of(Frame("", 0.3048), (X, Y)),
    "feet that the CRS denies": Site.of(Frame("EPSG:32616", 0.3048), (X, Y)),
    "degrees": Site.of(Frame.of("EPSG:4326"), TO_DEGREES(X, Y)),
}
PLOTS = [
    Plot("007", (X, Y), (X + 3, Y + 4), 1.25),
    Plot("back", (X + 8, Y + 4), (X + 5, Y), 1.25),
    Plot("=Ünï, 1", (X + 20, Y), (X + 20, Y - 1), 6),
    Plot("2024-01-02", (X + 30, Y), (X + 28, Y), 2),
    Plot("tiny", (X + 40, Y), (X + 40.06, Y + 0.01), 0.051),  # lidR lost these to rounding
]


def numbers(plots):
    return np.array([(*plot.start, *plot.end, plot.width_m) for plot in plots])


def near(plots, within_m=1e-6):
    return pytest.approx(numbers(plots), abs=within_m, rel=0)


def box(east=0, length=4, width=1, degrees=0):
    """A plot that runs north from (X + east, Y), turned anticlockwise about that point."""
    upright = shapely.box(-width / 2, 0, width / 2, length)
    return translate(rotate(upright, degrees, origin=(0, 0)), X + east, Y)


def in_degrees(polygon):
    return shapely.transform(polygon, TO_DEGREES, interleaved=False)


def geojson(folder, polygons, records=None, crs=None):
    records = records or [{"plot": number + 1} for number in range(len(polygons))]
    features = [
        {"type": "Feature", "properties": record, "geometry": one and one.__geo_interface__}
        for one, record in zip(polygons, records, strict=True)
    ]
    document = {"type": "FeatureCollection", "features": features}
    if crs:
        document["crs"] = {"type": "name", "properties": {"name": crs}}
    return save(folder, json.dumps(document), name="plots.geojson")


def gis(path, shapes, crs="EPSG:32616", layer=None, **fields):
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), [np.array(values) for values in fields.values()], [*fields],
        layer=layer, crs=crs, geometry_type=shapes[0].geom_type,
    )  # fmt: skip
    return path


NORTHWARD = [Plot("1", (X, Y), (X, Y + 4), 1)]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".geojson", ".shp", ".gpkg"])
@pytest.mark.parametrize("site", SITES.values(), ids=SITES)
def test_an_export_comes_back_with_its_directions_and_short_wide_plots(tmp_path, site, suffix):
    path = tmp_path / "é #1!" / f"my plots!.v2{suffix}"
    write_layout(path, PLOTS, site)
    written = set(path.parent.iterdir())
    layout = read_layout(path, site=site)
    assert [plot.id for plot in layout.plots] == [plot.id for plot in PLOTS]
    assert numbers(layout.plots) == near(PLOTS)
    assert (layout.site, layout.book, set(path.parent.iterdir())) == (site, None, written)


@pytest.mark.parametrize(("suffix", "crs"), [(".geojson", 4326), (".shp", 32616), (".gpkg", 32616)])
def test_a_gis_finds_an_export_in_the_right_place(tmp_path, suffix, crs):
    write_layout(tmp_path / f"a{suffix}", NORTHWARD, SITES["feet that the CRS denies"])
    about, _, [outline], _ = pyogrio.raw.read(tmp_path / f"a{suffix}")
    expected = in_degrees(box()) if crs == 4326 else box()
    assert about["crs"] == f"EPSG:{crs}"
    assert shapely.from_wkb(outline).hausdorff_distance(expected) < 1e-9


def test_a_shapefile_with_no_crs_does_not_inherit_the_last_ones(tmp_path):
    for site in (UTM, Site()):
        write_layout(tmp_path / "a.shp", PLOTS, site)
    assert read_layout(tmp_path / "a.shp").site == Site()


def test_endpoints_are_in_the_surveys_units_and_widths_in_metres(tmp_path):
    path = save(tmp_path, "plot,x1,y1,x2,y2,width_m,variety\nA,100,0,100,10,1.5,Nekota\n")
    layout = read_layout(path, site=SITES["feet with no CRS"])
    assert numbers(layout.plots) == near([Plot("A", (30.48, 0), (30.48, 3.048), 1.5)])
    assert layout.book.values("A", None) == {"variety": "Nekota"}


def test_a_doubtful_column_does_not_cost_the_layout(tmp_path):
    layout = read_layout(save(tmp_path, "plot;x1;y1;x2;y2;width;seeds\nA;0;0;0;4;1;1,250\n"))
    assert (len(layout.plots), layout.book) == (1, None)
    assert "seeds is '1,250'" in layout.notes[0]


def test_endpoints_are_read_without_the_gis_libraries(tmp_path):
    write_layout(tmp_path / "a.csv", PLOTS)
    code = (
        "import sys, pathlib, cropviewer.formats.layouts as layouts;"
        "layouts.read_layout(pathlib.Path(sys.argv[1]));"
        "sys.exit(bool({'shapely', 'pyogrio', 'xlsxwriter'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.csv"], check=True)


@pytest.mark.parametrize("degrees", [0, 37, -44, -90, -120])
def test_rectangles_point_one_way_wherever_their_outlines_start(tmp_path, degrees):
    sizes = [(4, 1)] * 8 + [(2, 2.05)]
    rings = [box(10 * n, *size, degrees).exterior.coords[:4] for n, size in enumerate(sizes)]
    rings = [np.roll(ring, n, axis=0)[:: 1 if n < 4 else -1] for n, ring in enumerate(rings)]
    way = np.array([-math.sin(math.radians(degrees)), math.cos(math.radians(degrees))])
    expected = [
        Plot("", (X + 10 * n, Y), (X + 10 * n, Y) + way * length, width)
        for n, (length, width) in enumerate(sizes)
    ]
    layout = read_layout(geojson(tmp_path, shapely.polygons(rings)), site=UTM)
    assert (numbers(layout.plots), layout.notes) == (near(expected), ())


def test_a_plot_turned_in_a_gis_follows_its_outline_and_not_its_old_bearing(tmp_path):
    path = geojson(tmp_path, [box(degrees=-60)], [{"plot_id": "a", "row_az_deg": 0}])
    [plot] = read_layout(path).plots
    assert (plot.length_m, plot.width_m) == pytest.approx((4, 1))


def test_a_skewed_outline_keeps_its_area_and_says_so(tmp_path):
    skewed = shapely.Polygon(np.array([(-0.5, -0.2), (0.5, 0.2), (0.5, 4.2), (-0.5, 3.8)]) + (X, Y))
    layout = read_layout(geojson(tmp_path, [skewed]))
    assert numbers(layout.plots) == near(NORTHWARD)
    assert "not quite rectangles" in layout.notes[0]


@pytest.mark.parametrize(
    ("outline", "cause"),
    [
        (box() | box(degrees=90), "far from a rectangle"),
        (box() | box(east=3), "far from a rectangle"),
        (shapely.Point(X, Y).buffer(2), "far from a rectangle"),
        (box(width=4) - box(width=3, length=3), "far from a rectangle"),
        (shapely.Polygon(np.array(box().exterior.coords)[[0, 2, 1, 3]]), "crosses itself"),
        (box(width=0.01), "0.01 m wide"),
    ],
)
def test_an_outline_that_is_no_plot_is_refused(tmp_path, outline, cause):
    with pytest.raises(InputError, match=f"feature 2: .*{cause}"):
        read_layout(geojson(tmp_path, [box(east=-9), outline]))


def test_other_features_are_left_out_with_a_note(tmp_path):
    shapes = [shapely.MultiPolygon([shapely.force_3d(box())]), shapely.Point(X, Y), None]
    layout = read_layout(geojson(tmp_path, shapes))
    assert numbers(layout.plots) == near(NORTHWARD)
    assert layout.notes == ("Features that are not polygons were left out: 2.",)


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_degrees_that_name_no_crs_are_reprojected(tmp_path):
    """PDAL wrote an empty file for these."""
    ends = ",".join(map(str, (*TO_DEGREES(X, Y), *TO_DEGREES(X, Y + 4))))
    for path in (
        geojson(tmp_path, [in_degrees(box())]),
        gis(tmp_path / "a.shp", [in_degrees(box())], crs=None, plot=[1]),
        save(tmp_path, f"plot,x1,y1,x2,y2,width_m\n1,{ends},1\n"),
    ):
        assert numbers(read_layout(path, site=UTM).plots) == near(NORTHWARD)
        assert read_layout(path).site == SITES["degrees"]
        with pytest.raises(InputError, match="the survey names no coordinate system"):
            read_layout(path, site=Site())


def test_small_local_coordinates_are_not_degrees(tmp_path):
    path = geojson(tmp_path, [shapely.box(10, 20, 11, 24)])
    for site in (None, Site(), UTM):
        layout = read_layout(path, site=site)
        assert numbers(layout.plots) == near([Plot("1", (10.5, 20), (10.5, 24), 1)])


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:32615", "EPSG:2289"])
def test_another_crs_is_reprojected(tmp_path, crs):
    there = Transformer.from_crs(32616, crs, always_xy=True).transform
    outline = shapely.transform(box(), there, interleaved=False)
    path = gis(tmp_path / "a.gpkg", [outline], crs, plot=[1])
    assert numbers(read_layout(path, site=UTM).plots) == near(NORTHWARD, 1e-5)


def test_a_survey_with_no_crs_shares_the_layouts_numbers(tmp_path):
    layout = read_layout(gis(tmp_path / "a.gpkg", [box()], "EPSG:2289", plot=[1]), site=Site())
    assert numbers(layout.plots) == near(NORTHWARD)
    assert "taken to share their coordinates" in layout.notes[0]


def test_degrees_that_cannot_be_the_surveys_are_refused(tmp_path):
    swapped = shapely.transform(in_degrees(box()), np.fliplr)
    with pytest.raises(InputError, match="far from the survey's EPSG:32616"):
        read_layout(geojson(tmp_path, [swapped]), site=UTM)
    with pytest.raises(InputError, match="should hold longitude and latitude"):
        read_layout(geojson(tmp_path, [box()]), site=SITES["degrees"])


def test_breedbases_four_corners(tmp_path):
    corners = "bottom_left", "top_right", "bottom_right", "top_left"
    header = ",".join(f"WGS84_{corner}_{axis}" for corner in corners for axis in "xy")
    cells = ",".join(map(str, np.ravel(in_degrees(box()).exterior.coords[:4])))
    layout = read_layout(save(tmp_path, f"plot_name,{header}\n1,{cells}\n"), site=UTM)
    assert numbers(layout.plots) == near(NORTHWARD)


def test_a_shapefile_may_be_zipped_or_lack_its_index(tmp_path):
    path = gis(tmp_path / "a.shp", [box(), box(2)], PlotID=[14.0, 15.0], lot=["007", "12"])
    path.with_suffix(".shx").unlink()
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for part in tmp_path.glob("a.*"):
            archive.write(part, f"trial/{part.name.upper()}")
        archive.writestr("__MACOSX/trial/._A.SHP", "")
    for layout in (read_layout(path), read_layout(tmp_path / "b.zip")):
        assert ([plot.id for plot in layout.plots], layout.site) == (["14", "15"], UTM)
        assert layout.book.values("14", None) == {"lot": "007"}
    assert not path.with_suffix(".shx").exists()
    path.with_suffix(".dbf").unlink()
    with pytest.raises(InputError, match="lacks its .dbf"):
        read_layout(path)


def test_a_geopackages_layer_is_its_only_polygons_or_the_one_named_plots(tmp_path):
    path = gis(tmp_path / "a.gpkg", [shapely.Point(X, Y)], layer="targets", plot=["t"])
    with pytest.raises(InputError, match="holds no polygons"):
        read_layout(path)
    assert read_layout(gis(path, [box()], layer="trial", plot=["a"])).plots[0].id == "a"
    with pytest.raises(InputError, match="several layers of polygons: trial, fence"):
        read_layout(gis(path, [box()], layer="fence", plot=["b"]))
    assert read_layout(gis(path, [box()], layer="Plots", plot=["c"])).plots[0].id == "c"


@pytest.mark.parametrize("suffix", [".geojson", ".shp", ".gpkg", ".zip"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_file_cut_short_is_refused(tmp_path, suffix, share):
    path = tmp_path / f"a{suffix}"
    write_layout(path.with_suffix(".shp") if suffix == ".zip" else path, PLOTS, UTM)
    if suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(path.with_suffix(".shp"), "a.shp")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=path.name):
        read_layout(path)


@pytest.mark.parametrize("part", [".shp", ".dbf"])
def test_a_shapefile_that_lost_its_last_plot_is_refused(tmp_path, part):
    for name, plots in (("all", PLOTS), ("fewer", PLOTS[:-1])):
        write_layout(tmp_path / f"{name}.shp", plots, UTM)
    cut = tmp_path / f"all{part}"
    cut.write_bytes(cut.read_bytes()[: (tmp_path / f"fewer{part}").stat().st_size])
    with pytest.raises(InputError, match="cut short|damaged"):
        read_layout(tmp_path / "all.shp")


@pytest.mark.parametrize(
    ("records", "ids"),
    [
        ([{"id": 1, "Plot Name": "007"}, {"id": 2, "Plot Name": 14.0}], ["007", "14"]),
        ([{"id": None, "Name": "a"}, {"id": None, "Name": "b"}], ["a", "b"]),
        ([{"row": 1, "col": 1}, {"row": 1, "col": 2}], ["R1C1", "R1C2"]),
        ([{"Id": 0, "fid": 1, "area": 4.1}, {"Id": 0, "fid": 2, "area": 4.2}], ["P1", "P2"]),
    ],
)
def test_plots_get_their_ids_without_an_option(tmp_path, records, ids):
    layout = read_layout(geojson(tmp_path, [box(), box(2)], records))
    assert [plot.id for plot in layout.plots] == ids
    assert len(layout.notes) == (ids[0] in ("R1C1", "P1"))


def test_the_user_picks_an_unusual_id_column(tmp_path):
    records = [{"code": "a", "entry": 1, "block": 1}, {"code": "b", "entry": 2, "block": 1}]
    path = geojson(tmp_path, [box(), box(2)], records)
    with pytest.raises(IdColumnError) as raised:
        read_layout(path)
    assert raised.value.choices == ("code", "entry")
    assert [plot.id for plot in read_layout(path, "Code").plots] == ["a", "b"]
    with pytest.raises(InputError, match="feature 2: plot 1 appears twice"):
        read_layout(path, "block")


def test_a_repeated_id_is_refused_with_the_columns_that_would_serve(tmp_path):
    path = geojson(tmp_path, [box(), box(2)], [{"plot_id": 1, "plot": n} for n in (101, 201)])
    with pytest.raises(IdColumnError, match="plot 1 appears twice") as raised:
        read_layout(path)
    assert raised.value.choices == ("plot",)


def test_geojson_comes_back_exactly_from_another_datum(tmp_path):
    site = Site.of(Frame.of("EPSG:27700"), (450_000, 250_000))
    plots = [Plot("a", (450_000, 250_000), (450_003, 250_004), 1)]
    write_layout(tmp_path / "a.geojson", plots, site)
    layout = read_layout(tmp_path / "a.geojson", site=site)
    assert (numbers(layout.plots), layout.notes) == (near(plots), ())


@pytest.mark.parametrize("suffix", [".geojson", ".shp", ".gpkg"])
def test_a_layout_of_no_plots_can_be_written(tmp_path, suffix):
    write_layout(tmp_path / f"a{suffix}", [], SITES["degrees"])
    assert pyogrio.read_info(tmp_path / f"a{suffix}")["features"] == 0


def test_too_many_plots_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(layouts, "MOST_PLOTS", len(PLOTS) - 1)
    for name in ("a.csv", "a.gpkg", "a.geojson"):
        write_layout(tmp_path / name, PLOTS)
        with pytest.raises(InputError, match="more than 4 plots"):
            read_layout(tmp_path / name)


def test_a_geopackage_of_traits_keeps_types_names_and_its_layout(tmp_path):
    columns = ["plot_id", "points", "height_m", "Height_m", "fid", "geom", 'a "b"; c', "none"]
    cells = [
        ("007", 12, 0.5, 51, "x", 1, "=1", None),
        ("007", None, None, 52.5, "x", 1, None, None),
        ("back", 0, 0.0, math.nan, "y", 2, "", None),
    ]
    path = tmp_path / "traits.gpkg"
    write_geopackage(path, PLOTS, UTM, columns, (dict(zip(columns, c, strict=True)) for c in cells))
    with closing(sqlite3.connect(path)) as database:
        fields = database.execute("SELECT name, type FROM pragma_table_info('traits')").fetchall()
        rows = [row[2:] for row in database.execute("SELECT * FROM traits")]
    assert fields[2:8] == [
        *(("plot_id", "TEXT"), ("points", "INTEGER"), ("height_m", "REAL")),
        *(("Height_m_2", "REAL"), ("fid", "TEXT"), ("geom", "INTEGER")),
    ]
    assert rows == [*cells[:2], ("back", 0, 0.0, None, "y", 2, "", None)]
    centres = shapely.centroid(shapely.from_wkb(pyogrio.raw.read(path, "traits")[2]))
    assert shapely.get_x(centres) - X == pytest.approx([1.5, 1.5, 6.5])
    assert numbers(read_layout(path).plots) == near(PLOTS)


def test_exclusions_may_repeat_or_lack_ids_and_dates(tmp_path):
    text = "plot,x1,y1,x2,y2,width,date\nA,0,0,0,1,1,23.6.24\nA,0,2,0,3,1,1.7.24\n,0,4,0,5,1,\n"
    found = read_exclusions(save(tmp_path, text), Site())
    assert [one.since for one in found] == [date(2024, 6, 23), date(2024, 7, 1), None]
    assert found[2].area == Plot("area 3", (0, 4), (0, 5), 1)


def test_a_round_cut_is_excluded_whole(tmp_path):
    hole = shapely.Point(X, Y).buffer(0.5)
    [found] = read_exclusions(geojson(tmp_path, [in_degrees(hole)], [{"date": "2024-06-23"}]), UTM)
    assert shapely.Polygon(found.area.corners()).buffer(1e-6).contains(hole)
    assert (found.area.area_m2, found.since) == (pytest.approx(1, abs=0.01), date(2024, 6, 23))


def test_the_potato_trials_polygons_are_its_endpoints(real_data):
    polygons = read_layout(real_data / "trials/potato/potato_plots.geojson")
    endpoints = read_layout(real_data / "trials/potato/potato_plot_endpoints.csv").plots
    in_order = sorted(polygons.plots, key=lambda plot: int(plot.id))
    assert (len(endpoints), polygons.site.native.crs) == (126, "EPSG:32616")
    assert numbers(in_order) == near(endpoints, 0.002)  # both are rounded to millimetres


def test_a_real_shapefile_with_no_prj_or_shx(real_data):
    layout = read_layout(real_data / "layouts/easydcp/potato_field2plot.shp")
    assert {plot.id for plot in layout.plots} == {f"H{number}" for number in range(1, 42)}
    ways = [np.subtract(plot.end, plot.start) / plot.length_m for plot in layout.plots]
    assert (np.array(ways) @ ways[0]).min() > 0.99
    assert layout.site == Site()


def test_a_real_geopackage_of_skewed_squares(real_data):
    path = real_data / "layouts/cedarcreek/FAB1_plots.gpkg"
    layout = read_layout(path)
    areas = shapely.area(shapely.from_wkb(pyogrio.raw.read(path)[2]))
    assert [plot.area_m2 for plot in layout.plots] == pytest.approx(areas)
    assert all(plot.end[1] - plot.start[1] > 3.8 for plot in layout.plots)
    assert (len(areas), layout.site.metric.crs) == (147, "EPSG:26915")
    assert layout.book.values("1", None)["Species Richness"] == 5


def test_a_real_geojson_in_degrees_with_no_ids(real_data):
    layout = read_layout(real_data / "layouts/d2s/zones_inside_test_tif.geojson")
    assert [plot.area_m2 for plot in layout.plots] == pytest.approx([1] * 20)
    assert (layout.plots[1].id, layout.site) == ("R1C2", SITES["degrees"])


def test_breedbases_sample_corners_are_no_place_on_earth(real_data):
    with pytest.raises(InputError, match="101.01, 100.01 is no place on Earth"):
        read_layout(real_data / "tables/breedbase/test_trial_plot_gps.xlsx")
