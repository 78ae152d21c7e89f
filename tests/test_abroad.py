"""Native readers and writers under a decimal comma, and names with accents."""

import tempfile
from unicodedata import normalize

import numpy as np
import pytest
from pyproj import CRS

from cropviewer.core.frames import Frame
from cropviewer.formats.layouts import read_layout, write_layout
from tests.abroad import AWKWARD, in_german
from tests.cloud_files import CORNER, LOCAL, POINTS, WRITERS, read, same, save_e57, save_tif
from tests.conftest import read_csv
from tests.layout_files import PLOTS, SITES, near, numbers


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """It is the temporary folder too."""
    (tmp_path / AWKWARD).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / AWKWARD))
    return tmp_path / AWKWARD


@pytest.mark.parametrize("name", ["new.LAZ", "text.ply", "text.pcd", "cloud.pts"])
def test_clouds_keep_their_decimals(name, folder, shared_folder):
    path = WRITERS[name](folder / name)
    with in_german(shared_folder):
        same(read(path)[0], POINTS)


def test_a_scans_pose_keeps_its_decimals(folder, tmp_path, shared_folder):
    half_turn, step = (0.0, 0.0, 0.0, 1.0), CORNER + (0.75, 0.25, 0.5)
    path = save_e57(tmp_path / "scan.e57", (LOCAL, half_turn, step, np.zeros(len(LOCAL))))
    with in_german(shared_folder):
        same(read(path.rename(folder / "é.e57"))[0], LOCAL * (-1, -1, 1) + step, within=1e-5)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_world_file_keeps_its_decimals(folder, shared_folder):
    path = save_tif(folder / "é.tif", np.full((1, 2, 2), 0.75, np.float32), None)
    path.with_suffix(".tfw").write_text("0.5\n0\n0\n-0.5\n296600.25\n4888200.75\n")
    with in_german(shared_folder):
        found = read(path)[0].tolist()
    expected = [[x, y, 0.75] for x in (296600.25, 296600.75) for y in (4888200.25, 4888200.75)]
    assert sorted(found) == expected


def test_a_projections_scale_keeps_its_decimals(shared_folder):
    grid = CRS("+proj=tmerc +lon_0=9.25 +k=0.9995 +x_0=500000.5 +units=us-ft").to_wkt("WKT1_GDAL")
    with in_german(shared_folder):
        frame = Frame.of(grid)
    assert frame.unit_m == pytest.approx(1200 / 3937, rel=1e-12)
    assert {9.25, 0.9995} < {one.value for one in CRS(frame.crs).coordinate_operation.params}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".geojson", ".gpkg", ".shp"])
def test_layouts_cross_the_border_both_ways(suffix, folder, shared_folder):
    ours, theirs, site = folder / f"é{suffix}", folder / f"ü{suffix}", SITES["metres"]
    write_layout(ours, PLOTS, site)
    with in_german(shared_folder):
        assert numbers(read_layout(ours, site=site).plots) == near(PLOTS, 1e-3)
        write_layout(theirs, PLOTS, site)
    assert numbers(read_layout(theirs, site=site).plots) == near(PLOTS, 1e-3)


def test_a_typed_name_finds_the_capture_that_a_mac_named(cli, ears):
    for path in list(ears.glob("*/a*.png")):
        form = "NFD" if path.parent.name == "captures" else "NFC"
        path.rename(path.with_name(normalize(form, "épi") + path.name[1:]))
    (ears / "masks/b.png").unlink()
    (ears / "ties.csv").write_text("capture,plot_id\nÉpi,7\n", "utf-8")
    options = "--masks", ears / "masks", "--assign", ears / "ties.csv", "--out", ears / "out.csv"
    assert cli("ears", "measure", ears / "captures", *options)[0] == 0
    [row] = read_csv(ears / "out.csv")
    assert (row["plot_id"], float(row["length_mm"])) == ("7", pytest.approx(200, rel=0.04))


def test_a_typed_name_finds_the_survey_that_a_mac_named(cli, field):
    cloud = (field / "crop_2026-07-01.laz").rename(field / normalize("NFD", "maïs.laz"))
    (field / "dates.csv").write_text("file,date\nmaïs,2026-08-09\n", "utf-8")
    options = "--plots", field / "layout.csv", "--surveys", field / "dates.csv"
    assert cli("plots", "measure", cloud, *options, "--out", field / "out.csv")[0] == 0
    assert {row["date"] for row in read_csv(field / "out.csv")} == {"2026-08-09"}
