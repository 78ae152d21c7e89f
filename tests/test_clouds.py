"""Surveys in every format, written here without our own writer, and read back."""

import datetime
import json
import struct
import subprocess
import sys

import laspy
import numpy as np
import pytest
import rasterio
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct
from pye57 import E57, libe57
from pypcd4 import Encoding, PointCloud
from pyproj import CRS, Geod, Transformer
from rasterio import Affine

from cropviewer.cli.cloud import app
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.formats.clouds import (
    find_survey,
    is_orthophoto,
    is_survey,
    read_chunks,
    read_header,
)
from cropviewer.formats.clouds.reader import Request
from cropviewer.formats.clouds.reading import native_chunks
from cropviewer.workflows.clouds import cloud_info

US_FOOT = 1200 / 3937
CORNER = np.array([296600.0, 4888200.0, 250.0])
LOCAL = np.random.default_rng(0).uniform(0, (20, 10, 2), (600, 3)).round(3)
POINTS = LOCAL + CORNER
COLORS = np.random.default_rng(1).integers(0, 256, (600, 3))
SIZE = np.ptp(LOCAL, axis=0)
AS_STATED = Units()


def read(path, units=AS_STATED):
    files = find_survey(path, units)
    chunks = list(read_chunks(files, read_header(files).site.metric))
    points = np.concatenate([np.column_stack([c.x, c.y, c.z]) for c in chunks])
    colored = chunks[0].colors is not None
    return points, np.concatenate([c.colors for c in chunks]) // 257 if colored else None


def same(found, expected, within=1e-6):
    np.testing.assert_allclose(found, expected, rtol=0, atol=within)


def refusal(path, units=AS_STATED):
    """Why a survey is refused before its points are read."""
    with pytest.raises(InputError) as caught:
        read_header(find_survey(path, units))
    return str(caught.value)


def save_las(path, points=POINTS, crs="EPSG:32616", form=7, keys=None, scale=0.001, **fields):
    header = laspy.LasHeader(point_format=form)
    header.scales, header.offsets = np.ones(3) * scale, np.floor(points.min(axis=0))
    if keys:
        directory = GeoKeyDirectoryVlr()
        directory.geo_keys = [GeoKeyEntryStruct(key, 0, 1, value) for key, value in keys.items()]
        directory.geo_keys_header.number_of_keys = len(keys)
        header.vlrs.append(directory)
    elif crs:
        header.add_crs(CRS(crs))
    header.global_encoding.value |= fields.pop("adjusted_time", 0)
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    for name, values in fields.items():
        data[name] = values
    data.write(path)
    return path


def save_ply(path, points=POINTS, order="<", kind="f8", faces=0):
    types = [(axis, order + kind) for axis in "xyz"] + [(c, "u1") for c in ("red", "green", "blue")]
    rows = np.rec.fromarrays([*points.T, *COLORS.T], dtype=types)
    name = {"<": "binary_little_endian", ">": "binary_big_endian", "=": "ascii"}[order]
    lines = ["ply", f"format {name} 1.0", "element camera 1", "property uchar lens"]
    lines += [f"element vertex {len(rows)}"]
    lines += [f"property {'double' if kind == 'f8' else 'float'} {axis}" for axis in "xyz"]
    lines += [f"property uchar {color}" for color in ("red", "green", "blue")]
    lines += [f"element face {faces}", "property list uchar int vertex_indices", "end_header", ""]
    if order == "=":
        text = "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist())
        body = f"7\n{text}".encode() + b"3 0 1 2\n" * faces
    else:
        body = b"\7" + rows.tobytes() + struct.pack(f"{order}Biii", 3, 0, 1, 2) * faces
    path.write_bytes("\n".join(lines).encode() + body)
    return path


def save_pcd(path, points=POINTS, encoding=Encoding.BINARY, kind=np.float64):
    packed = (COLORS @ (65536, 256, 1)).astype(np.uint32)
    types = kind, kind, kind, np.uint32
    PointCloud.from_points([*points.T, packed], ("X", "Y", "Z", "rgb"), types).save(path, encoding)
    return path


def save_tif(path, bands, transform, crs="EPSG:32616", nodata=None, **attributes):
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform, bands.dtype, nodata
    ) as raster:
        raster.write(bands)
        for name, value in attributes.items():
            setattr(raster, name, value)
    return path


def save_e57(path, *scans):
    with E57(str(path), "w") as file:
        for points, rotation, translation, invalid in scans:
            data = dict(zip(("cartesianX", "cartesianY", "cartesianZ"), points.T, strict=True))
            data["cartesianInvalidState"] = invalid.astype(np.int8)
            file.write_scan_raw(data, rotation=np.array(rotation), translation=translation)
    return path


def save_text(path, header="", separator=" ", points=POINTS):
    np.savetxt(path, points, "%.3f", separator, header=header, comments="")
    return path


def patch(path, place, layout, value):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, place, value)
    path.write_bytes(data)
    return path


def in_degrees(points):
    east, north = Transformer.from_crs(32616, 4326, always_xy=True).transform(*points.T[:2])
    return np.column_stack([east, north, points[:, 2]])


NORTH_UP = Affine(0.5, 0, CORNER[0], 0, -0.5, CORNER[1])
HEIGHTS = np.arange(12, dtype=np.float32).reshape(1, 3, 4)
RGB = dict(zip(("red", "green", "blue"), COLORS.T, strict=True))
WRITERS = {
    "old.las": lambda path: save_las(path, form=3, **RGB),
    "old.laz": lambda path: save_las(path, form=3, **RGB),
    "new.LAZ": lambda path: save_las(path, form=8, **{k: v * 257 for k, v in RGB.items()}),
    "little.ply": save_ply,
    "big.ply": lambda path: save_ply(path, order=">"),
    "text.ply": lambda path: save_ply(path, order="="),
    "binary.pcd": save_pcd,
    "text.pcd": lambda path: save_pcd(path, encoding=Encoding.ASCII),
    "packed.pcd": lambda path: save_pcd(path, encoding=Encoding.BINARY_COMPRESSED),
    "cloud.pts": lambda path: save_text(path, "600", points=np.c_[POINTS, LOCAL[:, 0], COLORS]),
}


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
