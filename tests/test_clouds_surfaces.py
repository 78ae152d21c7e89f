"""Surface models and their orthophotos."""

import numpy as np
import pytest
from pyproj import Transformer
from rasterio import Affine

from cropviewer.formats.clouds import (
    is_orthophoto,
    is_survey,
)
from cropviewer.workflows.clouds import cloud_info
from tests.cloud_files import (
    CORNER,
    HEIGHTS,
    NORTH_UP,
    US_FOOT,
    in_degrees,
    read,
    refusal,
    same,
    save_tif,
)


def test_surface_model_gives_a_point_at_each_cells_centre(tmp_path):
    cells = np.array([[[10, -1], [-32767, 40]]], np.int16)
    turned = Affine(0, 2, CORNER[0], 2, 0, CORNER[1])  # its rows run north
    path = save_tif(
        tmp_path / "a.tif", cells, turned, nodata=-1, scales=[0.1], offsets=[100], units=["ft"]
    )
    same(read(path)[0] - (*CORNER[:2], 0), [(1, 1, 101 * 0.3048), (3, 3, 104 * 0.3048)])


def test_surface_models_height_unit_comes_from_its_crs(tmp_path):
    path = save_tif(tmp_path / "a.tif", HEIGHTS, NORTH_UP, "EPSG:26916+6360")
    same(cloud_info(path).size_m, (1.5, 1, 11 * US_FOOT))


def test_esri_grid_is_not_read_as_lines_of_points(tmp_path):
    header = "ncols 3\nnrows 2\nxllcorner 10\nyllcorner 20\ncellsize 2\nNODATA_value -99\n"
    (tmp_path / "a.asc").write_text(header + "1.5 -99 -99\n-99 -99 2.5\n")
    same(read(tmp_path / "a.asc")[0], [(11, 23, 1.5), (15, 21, 2.5)])


def test_orthophoto_in_another_crs_colours_the_surface(tmp_path):
    save_tif(tmp_path / "dsm.tif", HEIGHTS, NORTH_UP)
    [[west, north, _]] = in_degrees(np.array([CORNER + (-5, 5, 0)]))
    grid = Affine(1e-6, 0, west, 0, -1e-6, north)
    rows, columns = np.mgrid[:200, :200] + 0.5
    east, _ = Transformer.from_crs(4326, 32616).transform(north - rows / 1e6, west + columns / 1e6)
    photo = np.where(east < CORNER[0] + 1, [[[200]], [[20]], [[30]]], [[[40]], [[150]], [[60]]])
    path = save_tif(tmp_path / "colour.tif", photo.astype(np.uint8), grid, "EPSG:4326")
    assert (is_orthophoto(path), is_survey(path)) == (True, False)
    same(read(tmp_path)[1], ([(200, 20, 30)] * 2 + [(40, 150, 60)] * 2) * 3)


@pytest.mark.parametrize("bands", [1, 4])
def test_picture_of_heights_is_refused(tmp_path, bands):
    """Peers' fault 4."""
    picture = HEIGHTS.repeat(bands, axis=0).astype(np.uint8)
    assert "is a picture" in refusal(save_tif(tmp_path / "DSM.tif", picture, NORTH_UP))


def test_cut_off_or_doubled_surface_model_is_refused(tmp_path):
    heights = np.ones((1, 300, 300), np.float32)
    paths = [save_tif(tmp_path / name, heights, NORTH_UP) for name in ("dsm.tif", "dtm.tif")]
    assert "two surveys of the same ground" in refusal(tmp_path)
    paths[1].write_bytes(paths[1].read_bytes()[:200_000])
    assert "dtm.tif is cut off" in refusal(tmp_path)
