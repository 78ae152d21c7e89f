"""The limits are those that the manual states, and lie above what a large trial needs."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cropviewer.core import limits
from cropviewer.core.errors import InputError
from cropviewer.core.progress import silent
from cropviewer.formats.calipers import read_calipers
from cropviewer.formats.clouds import find_survey
from cropviewer.formats.cuts import read_cuts
from cropviewer.formats.photos import read_photo
from cropviewer.formats.readings import read_lai_readings
from cropviewer.formats.scans import find_scans, read_scan
from cropviewer.plots.survey import prepare_survey
from tests.cloud_files import CORNER, POINTS, save_ply, save_text
from tests.conftest import read_csv
from tests.fuzzing.readers import READERS
from tests.saving import save

PAGE = Path(__file__).parents[1] / "docs" / "size-limits.md"
# A reader whose sound input is past the limit, once that is 0.
HELD_BY = {
    "CAPTURES": "capture", "FOLDER_FILES": "capture", "CAPTURE_MEGAPIXELS": "bag",
    "EARS_IN_MASK": "mask", "CAMERA_FILE_MB": "xyz", "POINTS": "old.laz",
    "COMPRESSED_PCD_MB": "packed.pcd", "RASTER_BLOCK_MB": "geotiff", "TABLE_MB": "geojson",
    "TABLE_ROWS": "cuts", "TABLE_COLUMNS": "gpkg", "TABLE_CELLS": "xlsx", "GIS_MB": "shp",
    "PLOTS": "field map", "PHOTO_MEGAPIXELS": "jpeg", "CAMERAS": "poses colmap_binary",
    "POSES_MB": "poses odm", "COLMAP_IMAGES_MB": "poses colmap_text",
    "CONTROL_POINTS": "control points", "CONTROL_MARKS": "gcp list", "OBJ_MB": "obj",
    "SCAN_MB": "obj", "MODEL_MB": "forest model",
}  # fmt: skip


def test_the_manual_states_every_limit_as_it_is():
    rows = re.findall(r"\| ([\d,]+) ?(\w*) \| `(\w+)` \|", PAGE.read_text("utf-8"))
    stated = {name: int(number.replace(",", "")) for number, _, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}
    assert all(name.endswith(unit.upper()) for _, unit, name in rows)


@pytest.mark.parametrize("name", HELD_BY)
def test_a_reader_keeps_to_its_limit(name, tmp_path, monkeypatch):
    reader = READERS[HELD_BY[name]]
    reader.write(tmp_path)
    monkeypatch.setattr(limits, name, 0)
    with pytest.raises(InputError, match="(over|more than) 0 "):
        reader.read(tmp_path)


def test_folders_of_tiles_and_scans_keep_to_theirs(tmp_path, monkeypatch):
    path = save_ply(tmp_path / "a.ply")
    for name, read in (
        ("TILES", lambda: find_survey(tmp_path)),
        ("SCANS", lambda: find_scans(tmp_path)),
        ("SCAN_POINTS", lambda: read_scan(path)),
    ):
        monkeypatch.setattr(limits, name, 0)
        with pytest.raises(InputError, match="over 0 "):
            read()


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.r_[POINTS[1:], np.zeros((1, 3))], "spans over 20 km, from 0, 0 to 296620, 4888210"),
        (POINTS + (1e12, 0, 0), "1,000,000 km from its origin"),
    ],
)
def test_a_survey_that_is_too_wide_or_too_far_is_refused(tmp_path, points, cause):
    files = find_survey(save_ply(tmp_path / "a.ply", points))
    with pytest.raises(InputError, match=cause):
        prepare_survey(files, tmp_path / "cache", silent)


def measured(cli, folder, points, plot):
    layout = save(
        folder, f"plot_id,x1,y1,x2,y2,width_m\n1,{plot}\n2,296612,4888205,296618,4888205,2"
    )
    cloud, out = save_text(folder / "a.xyz", "x y z", points=points), folder / "out.csv"
    assert cli("plots", "measure", cloud, "--plots", layout, "--out", out)[0] == 0
    return read_csv(out)


def test_absurd_heights_cost_only_their_own_plot(cli, tmp_path):
    risen = POINTS[POINTS[:, 0] < 296_605] + (0, 0, 1e9)
    tall, other = measured(cli, tmp_path, np.r_[POINTS, risen], "296602,4888205,296608,4888205,2")
    assert (tall["flags"], tall["height_m"]) == ("too_tall", "") and float(other["height_m"]) < 2


def test_the_largest_plot_is_measured_in_little_memory(cli, tmp_path):
    dense = CORNER + np.random.default_rng(0).uniform(0, (20, 10, 0.02), (20_000, 3))
    tracemalloc.start()
    try:
        largest, _ = measured(cli, tmp_path, dense, "296200,4888205,297200,4888205,1000")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert largest["points"] == "20000" and peak < 800e6


def test_a_row_for_every_plot_and_date_of_a_large_trial_is_read(tmp_path):
    def table(header, cells):
        rows = (f"{plot},{cells}{day}\n" for plot in range(10_001) for day in (1, 2))
        return save(tmp_path, f"plot_id,{header}\n{''.join(rows)}")

    assert len(read_lai_readings(table("lai,date", "2.5,2024-06-0")).rows) == 20_002
    assert len(read_cuts(table("biomass_g_m2,date", "250,2024-06-0")).readings.rows) == 20_002
    assert len(read_calipers(table("length_mm,plant", "180,")).rows) == 20_002


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")  # pytest undoes ours
def test_a_mapping_cameras_100_megapixels_are_read(tmp_path):
    Image.new("L", (11_664, 8_750), 90).save(tmp_path / "a.jpg")
    small = read_photo(tmp_path / "a.jpg", 400)
    assert small.shape == (300, 400, 3) and (small == 90).all()
