import math
import sqlite3
from contextlib import closing

import pyogrio
import pytest
import shapely

from cropviewer.core.frames import Frame, Site
from cropviewer.core.plots import Plot
from cropviewer.formats.layouts import (
    read_layout,
    write_geopackage,
    write_layout,
)
from tests.layout_files import NORTHWARD, PLOTS, SITES, UTM, X, box, in_degrees, near, numbers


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
