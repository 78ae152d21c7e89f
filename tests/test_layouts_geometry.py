import math
from datetime import date

import numpy as np
import pytest
import shapely
from pyproj import Transformer

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Site
from cropviewer.core.plots import Plot
from cropviewer.formats.layouts import (
    read_exclusions,
    read_layout,
)
from tests.layout_files import (
    NORTHWARD,
    SITES,
    TO_DEGREES,
    UTM,
    X,
    Y,
    box,
    geojson,
    gis,
    in_degrees,
    near,
    numbers,
)
from tests.saving import save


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


def test_a_round_cut_is_excluded_whole(tmp_path):
    hole = shapely.Point(X, Y).buffer(0.5)
    [found] = read_exclusions(geojson(tmp_path, [in_degrees(hole)], [{"date": "2024-06-23"}]), UTM)
    assert shapely.Polygon(found.area.corners()).buffer(1e-6).contains(hole)
    assert (found.area.area_m2, found.since) == (pytest.approx(1, abs=0.01), date(2024, 6, 23))
