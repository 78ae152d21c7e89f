"""Other programs' cameras: made-up files of one known view, and the real samples."""

import json
import re
import struct
import zipfile
from dataclasses import astuple, replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image
from pyproj import CRS, Transformer
from scipy.spatial.transform import Rotation

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame, Site
from cropviewer.core.shots import Flight, Lens, Shot
from cropviewer.formats.poses import Georeference, read_flight, read_poses, write_cameras
from cropviewer.formats.poses.pairing import with_photos

# Far from the zone's middle, where grid north is 2 degrees from true north.
UTM, OFFSET = "EPSG:32632", np.array([690_000.0, 5_700_000.0, 100.0])
SITE = Site(Frame(UTM), Frame(UTM))
CENTER = np.array([3.0, -4.0, 30.0])
TURN = Rotation.from_euler("xyz", [172, 5, 40], degrees=True)
GROUND = np.random.default_rng(0).uniform(-9, 9, (30, 3)) * (1, 1, 0.1)
K = np.array([[3000, 0, 2010], [0, 3000, 1480], [0, 0, 1.0]])
K1, K2, P1, P2, K3 = BENDS = (-0.11, 0.06, 0.002, -0.004, -0.01)
STEP = -TURN.apply(CENTER)
SEEN = cv2.projectPoints(GROUND, TURN.as_rotvec(), STEP, K, np.array(BENDS))[0][:, 0]
TO_DEGREES = Transformer.from_crs(UTM, 4326, always_xy=True)
TO_EARTH = Transformer.from_crs(CRS(UTM).to_3d(), 4978, always_xy=True)
LENS = Lens(4000, 3000, 3000, 3000, 2010, 1480, K1, K2, K3, P1, P2)
SHOT = Shot.of("a b/é.jpg", LENS, CENTER + OFFSET, TURN.as_matrix())
SFM_LENS = {"projection_type": "brown", "width": 4000, "height": 3000, "focal_x": 0.75}
SFM_LENS |= {"focal_y": 0.75, "c_x": 0.0025, "c_y": -0.005, "k1": K1, "k2": K2, "k3": K3}
SFM_LENS |= {"p1": P1, "p2": P2}


def words(values):
    return " ".join(map(str, np.ravel(values)))


def earth_axes():
    """The grid's x, y and z at the camera, as columns in the Earth's frame."""
    at = CENTER + OFFSET
    steps = np.array([TO_EARTH.transform(*(at + step)) for step in np.eye(3)])
    axes = (steps - TO_EARTH.transform(*at)).T
    return axes / np.linalg.norm(axes, axis=0)


def colmap_text(folder, model=""):
    model = model or f"FULL_OPENCV 4000 3000 3000 3000 2010 1480 {words(BENDS)} 0 0 0"
    (folder / "sparse/0").mkdir(parents=True)
    (folder / "sparse/0/cameras.txt").write_text(f"# cameras\n2 PINHOLE 9 9 9 9 4 4\n7 {model}\n")
    pose = words([*TURN.as_quat(scalar_first=True), *STEP])
    (folder / "sparse/0/images.txt").write_text(
        f"# images\n5 {pose} 7 a b.jpg\n\n90 {pose} 2 other.jpg\n1.5 2.5 -1\n"
    )
    return folder, Georeference(offset=tuple(OFFSET))


def colmap_binary(folder):
    lens = 3000, 3000, 2010, 1480, *BENDS, 0, 0, 0
    (folder / "cameras.bin").write_bytes(struct.pack("<QIiQQ12d", 1, 7, 6, 4000, 3000, *lens))
    pose = struct.pack("<QI7dI", 1, 5, *TURN.as_quat(scalar_first=True), *STEP, 7)
    (folder / "images.bin").write_bytes(pose + b"a.jpg\0" + struct.pack("<Q2dq", 1, 1, 2, -1))
    return folder / "cameras.bin", Georeference("32632", tuple(OFFSET))


def pix4d(folder):
    params = folder / "1_initial/params"
    params.mkdir(parents=True)
    lines = ["a b.JPG 4000 3000", *map(words, [*K, (K1, K2, K3), (P1, P2), CENTER])]
    lines += map(words, TURN.as_matrix())
    text = "fileName imageWidth imageHeight\r\ncamera matrix K [3x3]\r\n\r\n" + "\r\n".join(lines)
    (params / "x_calibrated_camera_parameters.txt").write_bytes(text.encode())
    (params / "x_offset.xyz").write_text(words(OFFSET))
    (params / "x_wkt.prj").write_text(CRS(UTM).to_wkt("WKT1_GDAL"))
    return folder, Georeference()


def odm(folder):
    at = CENTER + OFFSET
    shot = {"filename": "a.jpg", "camera": "v2 dji", "translation": [*at]}
    shot["rotation"] = [*TURN.as_rotvec()]
    feature = {"properties": shot, "geometry": {"coordinates": TO_DEGREES.transform(*at)}}
    (folder / "odm_report").mkdir()
    (folder / "odm_report/shots.geojson").write_text(json.dumps({"features": [feature]}))
    (folder / "cameras.json").write_text(json.dumps({"dji": SFM_LENS}))
    return folder, Georeference()


def _reconstruction(folder, turn, center, origin):
    shot = {"camera": "dji", "rotation": [*turn.as_rotvec()], "translation": [*-turn.apply(center)]}
    at = dict(zip(("longitude", "latitude", "altitude"), origin, strict=True))
    content = [{"cameras": {"dji": SFM_LENS}, "shots": {"a": shot}, "reference_lla": at}]
    (folder / "reconstruction.json").write_text(json.dumps(content))
    return folder / "reconstruction.json", Georeference()


def odm_reconstruction(folder):
    return _reconstruction(folder, TURN, CENTER, TO_DEGREES.transform(*OFFSET))


def opensfm(folder):
    longitude, latitude, _ = origin = TO_DEGREES.transform(*(OFFSET + 0.37))
    level = Transformer.from_pipeline(
        f"+proj=topocentric +ellps=WGS84 +lon_0={longitude} +lat_0={latitude} +h_0={origin[2]}"
    )
    at = np.array(TO_EARTH.transform(*(CENTER + OFFSET)))
    center = np.array(level.transform(*at))
    axes = np.array([level.transform(*(at + axis)) for axis in earth_axes().T]) - center
    return _reconstruction(folder, TURN * Rotation.from_matrix(axes), center, origin)


def chunk(terms="", kind="frame", more=""):
    """Its own frame is turned, halved and about the camera."""
    own, pose = Rotation.from_rotvec([0.3, -1, 0.5]).as_matrix(), np.eye(4)
    pose[:3, :3], pose[:3, 3] = own.T @ earth_axes() @ TURN.as_matrix().T, (1, 2, 3)
    origin = TO_EARTH.transform(*(CENTER + OFFSET)) - 2 * own @ (1, 2, 3)
    size = '<resolution width="4000" height="3000"/>'
    return f"""<chunk label="July"><sensors><sensor id="0" type="spherical"/>
      <sensor id="4" type="{kind}"><calibration class="initial">{size}<f>9</f></calibration>
        <calibration class="adjusted">{size}<f>3000</f><cx>10</cx><cy>-20</cy><k1>{K1}</k1>
        <k2>{K2}</k2><k3>{K3}</k3><p1>{P2}</p1><p2>{P1}</p2>{terms}</calibration></sensor></sensors>
      <cameras><camera id="1" sensor_id="0" label="lost"/><group label="100MEDIA">
        <camera id="8" sensor_id="4" label="DJI_1"><transform>{words(pose)}</transform></camera>
      </group></cameras>{more}<transform><rotation>{words(own)}</rotation><scale>2</scale>
        <translation>{words(origin)}</translation></transform>
      <reference>{CRS(4326).to_wkt("WKT1_GDAL")}</reference></chunk>"""


def metashape_xml(folder, **options):
    (folder / "out.xml").write_text(f"<document>{chunk(**options)}</document>")
    return folder / "out.xml", Georeference()


def metashape_project(folder):
    chunks = '<chunk id="0" path="0/chunk.zip"/><chunk id="1" path="1/chunk.zip"/>'
    photos = "".join(
        f'<camera camera_id="{n}"><photo path="../../../raw/{name}"/></camera>'
        for n, name in ((1, "x/DJI_1.JPG"), (8, "y/DJI_1.JPG"))
    )
    for name, text in {
        "project.zip": f'<document><chunks active_id="1">{chunks}</chunks></document>',
        "1/chunk.zip": chunk(more='<frames><frame id="0" path="0/frame.zip"/></frames>'),
        "1/0/frame.zip": f"<frame><cameras>{photos}</cameras></frame>",
    }.items():
        (folder / "p.files" / name).parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(folder / "p.files" / name, "w") as archive:
            archive.writestr("doc.xml", text)
    (folder / "p.psx").write_text('<document path="{projectname}.files/project.zip"/>')
    return folder / "p.psx", Georeference()


def ours(folder):
    write_cameras(folder / "cameras.csv", Flight((SHOT,), Frame(UTM)))
    return folder, Georeference()


WRITERS = [colmap_text, colmap_binary, pix4d, odm, odm_reconstruction, opensfm]
WRITERS += [metashape_xml, metashape_project, ours]


@pytest.mark.parametrize("write", WRITERS)
def test_each_programs_files_give_the_view_that_opencv_gives(write, tmp_path):
    shot = read_flight(*write(tmp_path), SITE).shots[0]
    assert np.abs(shot.pixels(GROUND + OFFSET) - SEEN).max() < 0.01


@pytest.mark.parametrize("write", WRITERS)
def test_a_file_that_is_cut_short_is_named(write, tmp_path):
    path, said = write(tmp_path)
    for file in [f for f in tmp_path.rglob("*.*") if f.is_file() and f.suffix != ".prj"]:
        whole = file.read_bytes()
        file.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(InputError, match=re.escape(file.name)):
            read_flight(path, said, SITE)
        file.write_bytes(whole)


def test_cameras_follow_the_survey_into_another_zone(tmp_path):
    other = Frame("EPSG:32633")
    shot = read_flight(*pix4d(tmp_path), Site(other, other)).shots[0]
    moved = Transformer.from_crs(UTM, other.crs).transform(*(GROUND + OFFSET).T)
    assert np.abs(shot.pixels(np.column_stack(moved)) - SEEN).max() < 1


def test_cameras_with_no_system_are_in_the_surveys_feet(tmp_path):
    write_cameras(tmp_path / "cameras.csv", Flight((replace(SHOT, center=(100, 200, 50)),)))
    feet = Site(Frame("", 0.3048), Frame())
    [shot] = read_flight(tmp_path, Georeference(raise_m=1), feet, 0.3048).shots
    assert shot.center == pytest.approx((30.48, 60.96, 16.24))
    assert np.allclose(shot.rotation, SHOT.rotation)


def test_our_table_keeps_names_lenses_and_the_way_to_the_photos(tmp_path):
    write_cameras(tmp_path / "out/cameras.csv", Flight((SHOT,), Frame(UTM)), tmp_path / "raw")
    poses = read_poses(tmp_path / "out")
    assert (poses.shots[0].photo, poses.shots[0].lens) == (SHOT.photo, LENS)
    assert poses.photos.resolve() == tmp_path / "raw" and poses.frame == Frame(UTM)
    assert (tmp_path / "out/cameras.csv").read_text("utf-8-sig").startswith("photo,x,y,z,r11,")


def test_a_metashape_project_knows_its_photos_and_says_what_it_leaves_out(tmp_path):
    poses = read_poses(metashape_project(tmp_path)[0])
    assert [shot.photo for shot in poses.shots] == ["y/DJI_1.JPG"]
    assert poses.photos == tmp_path / "raw"
    assert "Of 2 chunks" in poses.notes[0] and "1 of 2 cameras are not aligned" in poses.notes[1]


def test_a_richer_lens_is_kept_only_if_it_loses_under_a_pixel(tmp_path):
    flight = read_flight(*metashape_xml(tmp_path, terms="<k4>0.02</k4>"), SITE)
    assert "without its k4" in flight.notes[0]
    rays = np.array([[x, y, 1] for x in np.linspace(-0.68, 0.68, 9) for y in (-0.5, 0, 0.5)])
    fourth = 3000 * 0.02 * rays[:, :2] * (rays[:, :2] ** 2).sum(axis=1, keepdims=True) ** 4
    assert np.abs(fourth).max() > 5
    assert np.abs(flight.shots[0].lens.pixels(rays) - LENS.pixels(rays) - fourth).max() < 1
    with pytest.raises(InputError, match="has skew, and would be .* pixels off"):
        read_flight(*metashape_xml(tmp_path, terms="<b2>8</b2>"))
    with pytest.raises(InputError, match="fisheye lens"):
        read_flight(*metashape_xml(tmp_path, kind="fisheye"))
    with pytest.raises(InputError, match="OPENCV_FISHEYE lens"):
        read_flight(*colmap_text(tmp_path, "OPENCV_FISHEYE 9 9 9 9 4 4 0 0 0 0"))


def test_xml_with_entities_and_an_oversized_zip_are_refused(tmp_path, monkeypatch):
    declared = '<!DOCTYPE document [<!ENTITY a "July">]>'
    (tmp_path / "a.xml").write_text(f"{declared}<document>{chunk()}</document>")
    with pytest.raises(InputError, match="a.xml is damaged"):
        read_poses(tmp_path / "a.xml")
    monkeypatch.setattr("cropviewer.core.limits.POSES_MB", 1)
    with zipfile.ZipFile(tmp_path / "chunk.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.xml", chunk() + " " * 2_000_000)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        read_poses(tmp_path / "chunk.zip")


def test_cameras_that_share_a_name_or_have_no_rotation_are_refused(tmp_path):
    for shots, cause in (
        ((SHOT, SHOT), "share their names"),
        ((replace(SHOT, rotation=((1, 0, 0), (0, 1, 0), (0, 0, -1))),), "impossible"),
    ):
        write_cameras(tmp_path / "cameras.csv", Flight(shots))
        with pytest.raises(InputError, match=cause):
            read_poses(tmp_path)


def test_photos_are_found_after_being_moved_converted_and_resized(tmp_path):
    sizes = {"nadir/100/A.jpg": (40, 30), "nadir/101/A.png": (41, 31), "nadir/100/B.jpg": (30, 40)}
    for name, size in sizes.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size).save(tmp_path / name)
    (tmp_path / "nadir/100/C.jpg").write_text("damaged")
    labels = "oblique/100/A", "nadir/100/a", "D:/nadir/101/A.TIF", "nadir/100/B", "nadir/100/C"
    shots = [replace(SHOT, photo=name, center=(n, 0, 0)) for n, name in enumerate(labels)]
    flight = with_photos(Flight(tuple(shots)), tmp_path / "nadir")
    assert [(s.center[0], s.photo) for s in flight.shots] == [(1, "100/A.jpg"), (2, "101/A.png")]
    assert astuple(flight.shots[0].lens)[:6] == pytest.approx((40, 30, 30, 30, 20.1, 14.8))
    for note, words in zip(flight.notes, ("oblique/100/A", "turned", "damaged"), strict=True):
        assert words in note
    with pytest.raises(InputError, match="several files of that name"):
        with_photos(Flight((replace(SHOT, photo="A"),)), tmp_path)
    with pytest.raises(InputError, match="no file of that name"):
        with_photos(Flight((replace(SHOT, photo="../100/B.jpg"),)), tmp_path / "nadir/101")


@pytest.fixture
def samples(real_data):
    return real_data / "drone/poses"


def test_pix4d_agrees_with_its_own_projection_matrices(samples):
    folder = samples / "pix4d-easyidp"
    shots = {shot.photo: shot for shot in read_flight(folder).shots}
    offset, lines = (
        np.loadtxt(folder / "test_offset.xyz"),
        (folder / "test_pmatrix.txt").read_text(),
    )
    misses = []
    for name, *numbers in map(str.split, lines.splitlines()):
        shot = shots.pop(name)
        shot = replace(shot, lens=Lens(*astuple(shot.lens)[:6]))
        points = shot.center + 15 * shot.rays(np.array([[9, 9], [5400, 3600], [2000, 900.0]]))
        theirs = np.insert(points - offset, 3, 1, 1) @ np.array(numbers, float).reshape(3, 4).T
        misses.append(np.abs(shot.pixels(points) - theirs[:, :2] / theirs[:, 2:]).max())
    assert not shots and len(misses) == 168 and max(misses) < 1


@pytest.mark.parametrize("form", ["text", "bin"])
def test_colmap_reprojects_its_tie_points(samples, form):
    def lines(name):
        text = (samples / "colmap-seneca/text" / name).read_text()
        return [line.split() for line in text.splitlines() if line[0] != "#"]

    offset = 306207, 4545252, 0
    flight = read_flight(samples / "colmap-seneca" / form, Georeference("EPSG:32617", offset))
    shots, images = {shot.photo: shot for shot in flight.shots}, lines("images.txt")
    points, misses = {int(p[0]): np.array(p[1:4], float) for p in lines("points3D.txt")}, []
    for image, features in zip(images[::2], images[1::2], strict=True):
        seen = np.array(features, float).reshape(-1, 3)
        found = shots[image[9]].pixels(np.array([points[int(n)] for n in seen[:, 2]]) + offset)
        misses += list(np.linalg.norm(found - seen[:, :2], axis=1))
    assert len(shots) == 28 and np.mean(misses) < 0.6


def _references(root, path, crs):
    to_map = Transformer.from_crs(4326, crs, always_xy=True).transform
    return {
        one: np.array(to_map(*(float(one.find("reference").get(axis)) for axis in "xyz")))
        for one in root.iterfind(path)
    }


def test_a_metashape_project_puts_the_markers_that_were_clicked_where_they_were_surveyed(samples):
    folder = samples / "metashape-wheat-tanashi"
    flight = read_flight(folder / "wheat_tanashi.psx")
    chunk, frame = (
        ElementTree.fromstring(
            zipfile.ZipFile(folder / "wheat_tanashi.files" / name).read("doc.xml")
        )
        for name in ("0/chunk.zip", "0/0/frame.zip")
    )
    shots = {shot.photo.removesuffix(".JPG"): shot for shot in flight.shots}
    labels = {c.get("id"): c.get("label").removesuffix(".JPG") for c in chunk.iter("camera")}
    surveyed = _references(chunk, "markers/marker[reference]", flight.frame.crs)
    surveyed = {marker.get("id"): place for marker, place in surveyed.items()}
    misses, apart = [], []
    for marker in frame.iterfind("markers/marker[location]"):
        clicks = [
            (
                shots[labels[click.get("camera_id")]],
                np.array([click.get("x"), click.get("y")], float),
            )
            for click in marker.iterfind("location[@x]")
        ]
        rays = np.array([shot.rays(pixel) for shot, pixel in clicks])
        across = np.eye(3) - rays[:, :, None] * rays[:, None] / (rays**2).sum(axis=1)[:, None, None]
        pulls = [flat @ shot.center for flat, (shot, _) in zip(across, clicks, strict=True)]
        place = np.linalg.solve(across.sum(axis=0), np.sum(pulls, axis=0))
        misses += [np.hypot(*shot.pixels(place) - pixel) for shot, pixel in clicks]
        apart.append(np.abs(place - surveyed[marker.get("marker_id")]))
    assert len(shots) == 138 and len(misses) == 23 and np.median(misses) < 3
    assert (np.max(apart, axis=0) < (0.1, 0.1, 0.3)).all()  # its GPS is 5 m off in height


def test_metashapes_xml_agrees_with_its_gps(samples):
    [path] = (samples / "metashape-cameras-xml").glob("*.xml")
    flight = read_flight(path)
    gps = _references(ElementTree.parse(path), ".//camera[transform]", flight.frame.crs)
    gps = {camera.get("label"): place for camera, place in gps.items()}
    apart = [np.linalg.norm((gps[shot.photo] - shot.center)[:2]) for shot in flight.shots]
    assert len(apart) == 915 and np.median(apart) < 5


def test_odm_and_opensfm_agree_with_their_gps(samples):
    flight = read_flight(samples / "odm-shots")
    lines = (samples / "odm-shots/coords.txt").read_text().splitlines()
    gps = np.loadtxt(lines[2:])[:, :2] + np.array(lines[1].split(), float)
    apart = [np.linalg.norm(gps - shot.center[:2], axis=1).min() for shot in flight.shots]
    assert flight.frame == Frame("EPSG:32632") and len(apart) == 394 and np.median(apart) < 1

    path = samples / "opensfm-orthority/reconstruction.json"
    [content], flight = json.loads(path.read_text()), read_flight(path)
    at = content["reference_lla"]
    local = f"+proj=aeqd +ellps=WGS84 +lon_0={at['longitude']} +lat_0={at['latitude']}"
    to_map = Transformer.from_crs(local, flight.frame.crs).transform
    for shot in flight.shots:
        east, north, up = content["shots"][shot.photo]["gps_position"]
        assert shot.center == pytest.approx((*to_map(east, north), up), abs=0.15)
