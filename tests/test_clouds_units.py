"""What a survey's numbers mean: units, coordinate systems, time and precision."""

import datetime

import numpy as np
import pytest
from pyproj import Geod

from cropviewer.core.frames import Units
from cropviewer.workflows.clouds import cloud_info
from tests.cloud_files import (
    CORNER,
    LOCAL,
    POINTS,
    SIZE,
    US_FOOT,
    in_degrees,
    read,
    refusal,
    same,
    save_las,
    save_pcd,
    save_ply,
    save_text,
)


@pytest.mark.parametrize(
    ("written", "units", "level_m", "upright_m", "note"),
    [
        ({"crs": "EPSG:2903"}, Units(), US_FOOT, US_FOOT, "taken as US survey feet, like x and y"),
        ({"crs": "EPSG:2903+5703"}, Units(), US_FOOT, 1, "x and y are converted"),
        ({"crs": "EPSG:32616+6360"}, Units(), 1, US_FOOT, "z is converted"),
        ({"crs": "EPSG:32616+6360"}, Units(crs="EPSG:32615"), 1, US_FOOT, "z is converted"),
        ({"crs": "EPSG:2903"}, Units(vertical="m"), US_FOOT, 1, "x and y are converted"),
        ({"crs": ""}, Units(crs="EPSG:2992"), 0.3048, 0.3048, "like x and y"),
        ({"crs": ""}, Units("mm"), 0.001, 0.001, "x and y are in millimetres"),
        ({"form": 3, "keys": {3072: 26995, 3076: 9003}}, Units(), US_FOOT, US_FOOT, "feet"),
        ({"form": 3, "keys": {3072: 2903, 4096: 5703, 4099: 9003}}, Units(), US_FOOT, US_FOOT, "z"),
        ({"form": 3, "keys": {1024: 1, 2048: 4269, 3072: 32767}}, Units(), 1, 1, "cannot be read"),
    ],
)
def test_level_and_upright_units_are_separate(tmp_path, written, units, level_m, upright_m, note):
    info = cloud_info(save_las(tmp_path / "a.las", **written), units)
    same(info.size_m, SIZE * (level_m, level_m, upright_m))
    assert note in " ".join(info.notes)


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        (Units("yards"), "Choose from"),
        (Units(vertical="deg"), "Choose from"),
        (Units(crs="UTM-ish"), "not a known coordinate system"),
        (Units(crs="EPSG:4978"), "no east and north"),
        (Units(crs="EPSG:4326"), "no place in"),
    ],
)
def test_impossible_units_are_refused(tmp_path, units, cause):
    assert cause in refusal(save_las(tmp_path / "a.las"), units)


@pytest.mark.parametrize("crs", ["EPSG:4326", ""])
def test_degrees_become_true_metres(tmp_path, crs):
    degrees = in_degrees(POINTS)
    points, _ = read(save_las(tmp_path / "a.laz", degrees, crs, scale=(1e-9, 1e-9, 0.001)))
    *_, apart_m = Geod(ellps="WGS84").inv(*degrees[:-1, :2].T, *degrees[1:, :2].T)
    same(np.hypot(*np.diff(points[:, :2], axis=0).T), apart_m, 0.003)
    same(points[:, 2], POINTS[:, 2])


def test_degrees_in_text_need_named_columns(tmp_path):
    swapped, path = in_degrees(POINTS)[:, [1, 0, 2]], tmp_path / "a.xyz"
    np.savetxt(path, swapped, "%.10f")
    assert "which column is longitude" in refusal(path)
    np.savetxt(path, swapped, "%.10f", header="lat lon alt")
    same(read(path)[0], POINTS, 0.001)


def test_small_scan_near_the_origin_is_not_degrees(tmp_path):
    plant = LOCAL * (0.01, 0.02, 1) + (40, 12, 0)
    same(read(save_ply(tmp_path / "a.ply", plant))[0], plant)


def test_flight_is_dated_by_the_sun_and_only_from_adjusted_time(tmp_path):
    def flown(seconds, adjusted):
        times = {"gps_time": [seconds] * 600, "adjusted_time": adjusted}
        return cloud_info(save_las(tmp_path / "a.laz", crs="EPSG:32755", **times)).flown

    # 23:00 UTC on 1 January 2020 is the next morning in Australia.
    seconds = (datetime.datetime(2020, 1, 1, 23) - datetime.datetime(1980, 1, 6)).total_seconds()
    assert flown(seconds - 1e9, 1) == datetime.date(2020, 1, 2)
    assert [flown(seconds - 1e9, 0), flown(0, 1), flown(400_000, 1)] == [None] * 3


def test_coordinates_collapsed_into_stripes_are_refused(tmp_path):
    """Peers' faults 13 and 14, also when the damaged file has since been converted."""
    collapsed = POINTS.astype(np.float32).astype(float)
    np.savetxt(tmp_path / "printed.xyz", POINTS + LOCAL * 5, "%g")
    for path, step in [
        (save_ply(tmp_path / "a.ply", kind="f4"), "0.5 m"),
        (save_pcd(tmp_path / "a.pcd", kind=np.float32), "0.5 m"),
        (save_las(tmp_path / "a.laz", collapsed), "0.5 m"),
        (save_text(tmp_path / "a.xyz", points=collapsed), "0.5 m"),
        (tmp_path / "printed.xyz", "10 m"),
    ]:
        assert f"stripes {step} apart" in refusal(path)


def test_stripes_are_noticed_when_the_first_is_a_long_one(tmp_path):
    points = np.random.default_rng(4).uniform(0, (50, 1, 1), (60_000, 3)) + CORNER
    collapsed = points[points[:, 1].argsort()].astype(np.float32).astype(float)
    assert "stripes" in refusal(save_las(tmp_path / "a.las", collapsed))


def test_local_floats_and_square_grids_are_not_stripes(tmp_path):
    same(read(save_ply(tmp_path / "a.ply", LOCAL, kind="f4"))[0], LOCAL, 1e-5)
    grid = np.mgrid[:30, :30, :1].reshape(3, -1).T * 0.5 + CORNER
    same(read(save_las(tmp_path / "a.laz", grid))[0], grid)
