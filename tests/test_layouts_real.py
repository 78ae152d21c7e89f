import numpy as np
import pyogrio
import pytest
import shapely

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Site
from cropviewer.formats.layouts import (
    read_layout,
)
from tests.layout_files import SITES, near, numbers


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
