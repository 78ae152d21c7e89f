import subprocess
import sys
import zipfile
from datetime import date

import numpy as np
import pytest
import shapely

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Site
from cropviewer.core.plots import Plot
from cropviewer.formats.layouts import (
    IdColumnError,
    read_exclusions,
    read_layout,
    write_layout,
)
from tests.layout_files import (
    NORTHWARD,
    PLOTS,
    SITES,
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


def test_too_many_plots_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("cropviewer.core.limits.PLOTS", len(PLOTS) - 1)
    for name in ("a.csv", "a.gpkg", "a.geojson"):
        write_layout(tmp_path / name, PLOTS)
        with pytest.raises(InputError, match="more than 4 plots"):
            read_layout(tmp_path / name)


def test_exclusions_may_repeat_or_lack_ids_and_dates(tmp_path):
    text = "plot,x1,y1,x2,y2,width,date\nA,0,0,0,1,1,23.6.24\nA,0,2,0,3,1,1.7.24\n,0,4,0,5,1,\n"
    found = read_exclusions(save(tmp_path, text), Site())
    assert [one.since for one in found] == [date(2024, 6, 23), date(2024, 7, 1), None]
    assert found[2].area == Plot("area 3", (0, 4), (0, 5), 1)
