"""What counts as a survey, and as its tiles."""

import laspy
import numpy as np
import pytest

from cropviewer.core.frames import Units
from cropviewer.formats.clouds import (
    is_survey,
)
from cropviewer.workflows.clouds import cloud_info
from tests.cloud_files import (
    COLORS,
    POINTS,
    RGB,
    read,
    refusal,
    same,
    save_las,
    save_ply,
    save_text,
)


@pytest.mark.parametrize(
    "text",
    [
        "101,102,103\n203,202,201\n301,302,303\n",
        "1.01,1.02,1.03,1.04\n2.04,2.03,2.02,2.01\n",
        "plot_id,x1,y1,x2,y2,width_m\n1,0.5,0.5,0.5,4.5,1.5\n",
        "296600.5,4888200.5,296600.5,4888204.5,1.5\n296602.5,4888200.5,296602.5,4888204.5,1.5\n",
        "Plot,X,Y,Height\n101,1,1,0.55\n102,2,1,0.61\n",
        "name,x,y,z\nGCP1,296600.5,4888200.5,250.1\n",
        "Flown on 2026-07-01 at 40 m.\n",
        "",
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".txt"])
def test_tables_are_not_surveys(tmp_path, text, suffix):
    (path := tmp_path / f"table{suffix}").write_text(text)
    assert not is_survey(path)
    assert not is_survey(tmp_path)


def test_captures_with_a_cloud_beside_them_are_not_a_survey(tmp_path):
    save_ply(tmp_path / "a.ply")
    assert is_survey(tmp_path)
    (tmp_path / "a_depth.png").touch()
    assert not is_survey(tmp_path)


def test_tiles_are_one_survey_with_one_scale_of_colour(tmp_path):
    save_las(tmp_path / "t2.laz", **RGB)
    save_las(tmp_path / "t10.las", POINTS + (20, 0, 0), **{k: v * 257 for k, v in RGB.items()})
    laspy.LasData(laspy.LasHeader()).write(tmp_path / "t11.laz")
    save_text(tmp_path / "trajectory.txt", "x y z")
    for stray in "readme.txt", "._t2.laz", "t2.lax", "offset.xyz":
        (tmp_path / stray).write_text("296600 4888200 0")
    points, colors = read(tmp_path)
    same(points, np.r_[POINTS, POINTS + (20, 0, 0)])
    same(colors, np.r_[COLORS, COLORS])


@pytest.mark.parametrize("crs", ["", "EPSG:32615+5703", "EPSG:32616+6360", "EPSG:32616+5773"])
def test_tiles_that_disagree_are_refused_until_the_user_decides(tmp_path, crs):
    save_las(tmp_path / "a.laz", crs="EPSG:32616+5703")
    save_las(tmp_path / "b.laz", POINTS + (20, 0, 0), crs)
    assert "disagree" in refusal(tmp_path)
    assert cloud_info(tmp_path, Units("", "m", "EPSG:32616")).points == 1200


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.las", "a.laz"], "a in 2 formats"),
        (["2026-06-01.laz", "2026-07-01.laz"], "files of 2026-06-01 and of 2026-07-01"),
        (["june.laz", "july.laz"], "two surveys of the same ground"),
        ([], "no point cloud"),
    ],
)
def test_folder_of_several_surveys_is_not_merged(tmp_path, names, cause):
    for month, name in enumerate(names):
        save_las(tmp_path / name, gps_time=[3e8 + month * 2.6e6] * 600, adjusted_time=1)
    assert cause in refusal(tmp_path)
