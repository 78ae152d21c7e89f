"""Other people's surveys. Answers come from each file's header, a twin file or another reader."""

import laspy
import numpy as np
import pytest
from pye57 import E57
from pypcd4 import PointCloud
from pyproj import Geod

from cropviewer.core.plots import Plot
from cropviewer.formats.clouds import SUFFIXES, find_survey, is_survey, read_header
from cropviewer.workflows.clouds import cloud_info
from tests.cloud_files import US_FOOT, read, refusal, same
from tests.test_clouds_cropped import crop

UNNAMED = None, 1, 1
IN_NEW_MEXICO = "EPSG:2903", US_FOOT, US_FOOT
IN_OREGON = "EPSG:2991", 1, US_FOOT
LAS = {  # the CRS, and the metres in a unit of x and of z
    "laspy/1_4_w_evlr.laz": IN_NEW_MEXICO,
    "laspy/autzen_trim.laz": ("NAD_1983_HARN_Lambert_Conformal_Conic", 0.3048, 0.3048),
    "laspy/extra.laz": UNNAMED,
    "laspy/extrabytes.las": UNNAMED,
    "laspy/file_with_both_wkt_and_geotiff_vlrs.las": ("EPSG:6880", US_FOOT, US_FOOT),
    "laspy/fullwave.laz": ("EPSG:32723", 1, 1),
    "laspy/plane.laz": UNNAMED,
    "laspy/simple.copc.laz": IN_OREGON,
    "laspy/simple1_1.las": UNNAMED,
    "laspy/simple1_3.las": UNNAMED,
    "laspy/test1_4.las": IN_NEW_MEXICO,
    "laspy/unregistered_extra_bytes.las": UNNAMED,
    "laspy/vegetation_1_3.las": UNNAMED,
    "lasr/las14_pdrf6.laz": UNNAMED,
    "lasr/nocrs.las": UNNAMED,
    **{f"pdal/1.{n}.las": ("EPSG:26915", 1, 1) for n in ("0_0", "0_1", "1_1", "2_0", "2_2", "2_3")},
    "pdal/1.2-empty-geotiff-vlrs.las": UNNAMED,
    "pdal/4_6_crop.las": IN_NEW_MEXICO,
    "pdal/autzen-bmx-2010.las": IN_OREGON,
    "pdal/autzen-bmx-2023.las": IN_OREGON,
    "pdal/autzen-utm.las": ("EPSG:26910", 1, 1),
    "pdal/mvk-thin.las": ("EPSG:26995", US_FOOT, US_FOOT),
    "pdal/warsaw_small.las": UNNAMED,
}
TWINS = {
    "pdal/autzen-dd.las": "pdal/autzen-utm.las",
    "pdal/autzen-utm.pcd": "pdal/autzen-utm.las",
    "../trials/potato/EX_DSM0.tif": "../trials/potato/potato_bare_soil.laz",
    "../trials/potato/EX_DSM1.tif": "../trials/potato/potato_canopy.laz",
}
TEXT = {  # the lines before the points, and the separator
    "pdal/autzen-bmx-cc.txt": (1, ","),
    "pdal/autzen.pts": (1, None),
    "pdal/crlf_test.txt": (1, ","),
    "pdal/text_extradim.ply": (18, None),
    "pdal/utm17_1.txt": (1, ","),
    "pdal/utm17_2.txt": (1, None),
    "pdal/utm17_space.pcd": (10, None),
}
SCANS = [
    "e57/ColourRepresentation.e57", "e57/ColouredCubeFloat.e57", "e57/bunnyInt32.e57",
    "pdal/A4.e57", "pdal/A_B.e57",
]  # fmt: skip
REFUSED = {
    "pdal/no-points.las": "holds no points",
    "pdal/simple-laszip-compressor-version-1.2r0.laz": "compression of LASzip 1",
    "pdal/LICENSE.txt": "not a point cloud",
    "laspy/LICENSE.txt": "not a point cloud",
}
IN_DEGREES, BINARY_PCD = "pdal/epsg_4326.las", "lasr/pcd_binary.pcd"


@pytest.fixture
def clouds(real_data):
    return real_data / "clouds"


def test_every_sample_is_covered_and_recognised(clouds):
    covered = {*LAS, *TWINS, *TEXT, *SCANS, *REFUSED, IN_DEGREES, BINARY_PCD}
    for path in clouds.glob("*/*"):
        assert path.suffix not in SUFFIXES or path.relative_to(clouds).as_posix() in covered
        assert is_survey(path) == (path.stem != "LICENSE")


def test_no_real_table_or_folder_of_captures_is_a_survey(real_data):
    paths = [*real_data.glob("tables/**/*"), *real_data.glob("trials/*/*.csv")]
    assert not [path for path in [*paths, *real_data.glob("captures/*")] if is_survey(path)]


@pytest.mark.parametrize("name", LAS)
def test_las_opens_in_metres_and_is_cropped_unchanged(clouds, tmp_path, name):
    crs, level_m, upright_m = LAS[name]
    info, whole = cloud_info(clouds / name), laspy.read(clouds / name)
    assert (info.points, info.crs) == (whole.header.point_count, crs)
    same(info.size_m, np.ptp(whole.xyz, axis=0) * (level_m, level_m, upright_m))

    x, y = whole.xyz[0, :2] * level_m + 0.00003
    crop(clouds / name, {tmp_path / "1.laz": Plot("1", (x - 400, y), (x + 400, y), 800)})
    held = (np.abs(whole.xyz[:, :2] * level_m - (x, y)) < 400).all(axis=1)
    part = laspy.read(tmp_path / "1.laz")
    assert part.points.array.tobytes() == whole.points.array[held].tobytes()
    assert list(part.point_format.dimension_names) == list(whole.point_format.dimension_names)
    assert not part.header.vlrs.get_by_id("copc")
    before, after = (read_header(find_survey(p)) for p in (clouds / name, tmp_path / "1.laz"))
    assert (after.frame, after.vertical_m) == (before.frame, before.vertical_m)


@pytest.mark.parametrize("name", TWINS)
def test_survey_matches_its_twin_in_another_form(clouds, name):
    info = cloud_info(clouds / name)
    with laspy.open(clouds / TWINS[name]) as twin:
        assert info.points == twin.header.point_count
        same(info.size_m, twin.header.maxs - twin.header.mins, 0.01)


def test_degrees_keep_their_distances(clouds):
    points, whole = read(clouds / IN_DEGREES)[0], laspy.read(clouds / IN_DEGREES).xyz
    *_, apart_m = Geod(ellps="WGS84").inv(*whole[:-1, :2].T, *whole[:0:-1, :2].T)
    found_m = np.hypot(*(points[:-1] - points[:0:-1]).T[:2])
    np.testing.assert_allclose(found_m, apart_m, rtol=2e-4, atol=1e-6)
    same(points[:, 2], whole[:, 2])


@pytest.mark.parametrize("name", TEXT)
def test_text_keeps_its_digits(clouds, name):
    skipped, separator = TEXT[name]
    lines = (clouds / name).read_text().splitlines()[skipped:]
    same(read(clouds / name)[0], np.array([line.split(separator)[:3] for line in lines], float))


def test_binary_pcd(clouds):
    same(read(clouds / BINARY_PCD)[0], PointCloud.from_path(clouds / BINARY_PCD).numpy())


@pytest.mark.parametrize("name", SCANS)
def test_e57(clouds, name):
    with E57(str(clouds / name)) as file:
        scans = [file.read_scan(i, ignore_missing_fields=True) for i in range(file.scan_count)]
    expected = [np.column_stack([scan[f"cartesian{axis}"] for axis in "XYZ"]) for scan in scans]
    same(read(clouds / name)[0], np.concatenate(expected))


@pytest.mark.parametrize("name", REFUSED)
def test_refusal_gives_the_true_cause_and_nothing_else(clouds, capfd, name):
    assert REFUSED[name] in refusal(clouds / name)
    assert capfd.readouterr().err == ""
