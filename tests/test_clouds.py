"""Each format of point cloud, whole and damaged."""

import json
import subprocess
import sys

import numpy as np
import pytest
from pye57 import E57, libe57
from pyproj import CRS

from cropviewer.cli.cloud import app
from cropviewer.core.errors import InputError
from cropviewer.formats.clouds import (
    find_survey,
    is_survey,
    read_header,
)
from cropviewer.formats.clouds.reader import Request
from cropviewer.formats.clouds.reading import native_chunks
from cropviewer.workflows.clouds import cloud_info
from tests.cloud_files import (
    COLORS,
    CORNER,
    LOCAL,
    NORTH_UP,
    POINTS,
    SIZE,
    WRITERS,
    patch,
    read,
    refusal,
    same,
    save_e57,
    save_las,
    save_pcd,
    save_ply,
    save_text,
    save_tif,
)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_keeps_millimetres_and_colours(tmp_path, name):
    """Peers' fault 13: PCD rounded map coordinates."""
    points, colors = read(WRITERS[name](tmp_path / f"é {name}"))
    same(points, POINTS)
    same(colors, COLORS)


@pytest.mark.parametrize("name", [*WRITERS, "scan.e57", "surface.tif"])
def test_small_chunks_hold_the_same_points(tmp_path, name):
    others = {
        "scan.e57": lambda path: save_e57(path, (LOCAL, (1.0, 0, 0, 0), CORNER, np.zeros(600))),
        "surface.tif": lambda path: save_tif(path, LOCAL[:, 2].reshape(1, 2, 300), NORTH_UP),
    }
    path = {**WRITERS, **others}[name](tmp_path / name)
    chunks = list(native_chunks(path, Request(size=70)))
    assert max(len(chunk.x) for chunk in chunks) <= 70
    points = np.concatenate([np.column_stack([c.x, c.y, c.z]) for c in chunks])
    assert sorted(points.tolist()) == sorted(read(path)[0].tolist())


@pytest.mark.parametrize("name", WRITERS)
def test_cut_off_file_is_refused(tmp_path, capfd, name):
    path = WRITERS[name](tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut off"):
        read(path) if name == "cloud.pts" else read_header(find_survey(path))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "place", "layout", "value", "cause"),
    [
        ("old.las", 107, "<I", 4_000_000_000, "holds 600 of its 4,000,000,000"),
        ("old.las", 107, "<I", 0, "holds 600 points, but its header counts 0"),
        ("old.laz", 107, "<I", 90_000, "header counts 90,000"),
        ("new.LAZ", 247, "<Q", 601, "holds 600 points, but its header counts 601"),
        ("new.LAZ", 247, "<Q", 10, "holds 600 points"),
        ("new.LAZ", 243, "<I", 4_000_000_000, "records after its points"),
        ("old.las", 100, "<I", 4_000_000_000, "header does not fit"),
        ("old.las", 131, "<d", 0, "scale"),
        ("old.las", 0, "<I", 0, "not a LAS"),
    ],
)
def test_lying_header_is_refused(tmp_path, capfd, name, place, layout, value, cause):
    assert cause in refusal(patch(WRITERS[name](tmp_path / name), place, layout, value))
    assert capfd.readouterr().err == ""


def test_size_comes_from_the_points_and_noise_counts(tmp_path, capsys):
    path = save_las(tmp_path / "a.las", classification=[7] * 600, withheld=[1] * 600)
    app([str(patch(path, 179, "<d", 9e6)), "--json"], standalone_mode=False)
    info = json.loads(capsys.readouterr().out)
    assert (info["points"], info["crs"], info["notes"]) == (600, "EPSG:32616", [])
    same(info["size_m"], SIZE)


def test_info_says_what_it_assumed_and_takes_the_users_units(tmp_path, capsys):
    path = str(save_las(tmp_path / "a.las", crs=""))
    app([path], standalone_mode=False)
    assert "taken as metres" in capsys.readouterr().out
    app([path, "--json", "--units", "feet", "--z-units", "cm"], standalone_mode=False)
    info = json.loads(capsys.readouterr().out)
    assert info["crs"] is None
    same(info["size_m"], SIZE * (0.3048, 0.3048, 0.01))


def test_laz_loads_no_other_formats_library(tmp_path):
    script = (
        "import sys, pathlib; from cropviewer.workflows.clouds import cloud_info;"
        "cloud_info(pathlib.Path(sys.argv[1]));"
        "print(*{'rasterio', 'pye57', 'pypcd4', 'scipy', 'shapely'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, save_las(tmp_path / "a.laz")]
    assert subprocess.check_output(command, text=True).strip() == ""


def test_points_longer_than_their_format_are_read(tmp_path):
    """Peers' fault 15: 34 bytes a point in format 6, which has 30, and no word of the other 4."""
    path = save_las(tmp_path / "a.las", form=6)
    data = path.read_bytes()
    rows = np.frombuffer(data[-600 * 30 :], np.uint8).reshape(600, 30)
    path.write_bytes(data[: -600 * 30] + np.pad(rows, ((0, 0), (0, 4))).tobytes())
    same(read(patch(path, 105, "<H", 34))[0], POINTS)


@pytest.mark.parametrize("order", "<>=")
def test_mesh_gives_its_vertices(tmp_path, order):
    same(read(save_ply(tmp_path / "a.ply", order=order, faces=40))[0], POINTS)


def test_organised_pcd_loses_its_empty_cells(tmp_path):
    holed = np.where(np.arange(600)[:, None] % 3, POINTS, np.nan)
    path = save_pcd(tmp_path / "a.pcd", holed)
    header = path.read_bytes().replace(b"WIDTH 600\nHEIGHT 1", b"WIDTH 30\nHEIGHT 20")
    path.write_bytes(header.replace(b"POINTS 600\n", b""))
    same(read(path)[0], POINTS[np.arange(600) % 3 > 0])


def test_e57_scans_are_posed_and_invalid_points_dropped(tmp_path):
    quarter_turn, invalid = (0.5**0.5, 0, 0, 0.5**0.5), np.arange(600) < 100
    turned_back = np.column_stack([LOCAL[:, 1], -LOCAL[:, 0], LOCAL[:, 2]])
    scans = (LOCAL, (1.0, 0, 0, 0), CORNER, invalid), (turned_back, quarter_turn, CORNER, ~invalid)
    path = save_e57(tmp_path / "é.e57", *scans)
    same(read(path)[0], np.r_[POINTS[100:], POINTS[:100]], 1e-5)
    path.write_bytes(path.read_bytes()[:-3000])
    assert "cut off" in refusal(path)


def test_e57_in_spherical_coordinates(tmp_path):
    values = {
        "sphericalRange": [2, 0, 4],
        "sphericalAzimuth": [np.pi / 2, 0, np.pi],
        "sphericalElevation": [0, 0, np.pi / 6],
    }
    with E57(str(tmp_path / "a.e57"), "w") as file:
        image = file.image_file
        scan, prototype = libe57.StructureNode(image), libe57.StructureNode(image)
        for name in values:
            prototype.set(name, libe57.FloatNode(image, 0.0))
        points = libe57.CompressedVectorNode(image, prototype, libe57.VectorNode(image, True))
        scan.set("points", points)
        file.data3d.append(scan)
        arrays, buffers = file.make_buffers(values, 3)
        for name, array in arrays.items():
            array[:] = values[name]
        writer = points.writer(buffers)
        writer.write(3)
        writer.close()
    same(read(tmp_path / "a.e57")[0], [(0, 2, 0), (-(12**0.5), 0, 2)])


@pytest.mark.parametrize(
    ("header", "line", "encoding"),
    [
        ("", "{x} {y}  {z}\n", "ascii"),
        ("//X,Y,Z\n600\n", "{x},{y},{z}\n", "ascii"),
        ("Field 7, é\n\nx;y;z\n", "{x_};{y_};{z_}\r\n;;\r\n", "cp1252"),
        ("X\tY\tZ\r", "{x}\t{y}\t{z}\r", "utf-16"),
        ("", "{x_} {y_} {z_}\n", "utf-8-sig"),
        ("x,y,z,red,green,blue\n", "{x},{y},{z},,,\n", "ascii"),
        ("", "{x}, {y}, {z},\n", "ascii"),
        ('"x","y","z"\n', '"{x_}","{y_}","{z_}"\n', "ascii"),
        ("id,Northing (m),Easting (m),Elevation,code\n", "P1,{y},{x},{z},top\n", "ascii"),
        ("# z [m] x [m] y [m]\n", "{z} {x} {y}\n", "ascii"),
    ],
)
def test_text_as_people_save_it(tmp_path, header, line, encoding):
    rows = [dict(zip("xyz", map(str, point), strict=True)) for point in POINTS.tolist()]
    lines = [line.format(**r, **{f"{k}_": v.replace(".", ",") for k, v in r.items()}) for r in rows]
    (path := tmp_path / "a.txt").write_bytes((header + "".join(lines)).encode(encoding))
    assert is_survey(path)
    same(read(path)[0], POINTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,z\n1.5,2.5,3.5\n1,5,2.5,3.5\n", "line 3 has 4 values"),
        ("x y z i\n1.5 2.5 3.5 7\n1.5 3.5 7\n", "line 3 has 3 values"),
        ("x,y,z\n1.5,2.5,3.5\n1.5,oops,3.5\n", "line 3: '1.5,oops,3.5' is not a point"),
        ("x,y,z\n1,5,2,5,3,5\n", "decimal comma"),
        ("1 50.5 20.5 3.5\n2 51.5 20.5 3.5\n3 52.5 20.5 3.5\n", "which columns"),
    ],
)
def test_doubtful_text_is_refused(tmp_path, text, cause):
    (tmp_path / "a.xyz").write_text(text)
    assert cause in refusal(tmp_path / "a.xyz")


def test_text_takes_units_from_its_header_and_a_crs_from_its_sidecar(tmp_path):
    path = save_text(tmp_path / "a.csv", "x,y,z (ft)", ",")
    path.with_suffix(".prj").write_text(CRS(32616).to_wkt("WKT1_ESRI"))
    info = cloud_info(path)
    assert info.crs == "EPSG:32616"
    same(info.size_m, SIZE * (1, 1, 0.3048))
