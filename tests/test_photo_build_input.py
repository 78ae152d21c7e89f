"""What a build makes of a folder and of the user's files, before any photo is matched."""

import json
import shutil
from collections import namedtuple
from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pytest import approx

from cropviewer.core.builds import BuildOptions
from cropviewer.core.control import Control, ControlPoint, KnownDistance, Mark
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.core.shots import Lens
from cropviewer.formats.calibrations import read_calibration
from cropviewer.formats.control_points import read_control, write_control
from cropviewer.formats.photo_tags import read_tags
from cropviewer.formats.photos import find_photos, mark_as_output, read_photo
from cropviewer.photos.sfm.optics import starting_lens
from cropviewer.workflows.photo_build import build_survey, plan_build

PHONE = {Base.FocalLength: 4.5, Base.FocalLengthIn35mmFilm: 24}
DEVIATIONS = 'd:RtkStdLon="0.01" d:RtkStdLat="0.012" d:RtkStdHgt="0.03">'


def shoot(path, step=0, size=(400, 300), lens=PHONE, gps=None, model="X1", xmp="", day=8, turn=1):
    exif = Image.Exif()
    exif.update({Base.Make: "Acme", Base.Model: model, Base.Orientation: turn})
    exif[IFD.Exif] = {Base.DateTimeOriginal: f"2026:07:{day:02} 10:00:{step:02}", **lens}
    if gps is not False:
        north = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (31, 30, step / 2)}
        west = {GPS.GPSLongitudeRef: "W", GPS.GPSLongitude: (87, 0, 0), GPS.GPSAltitude: 60}
        exif[IFD.GPSInfo] = north | west | (gps or {})
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.new("RGB", size, (step, 90, 30))
    picture.paste((255, 255, 255), (0, 0, 40, 40))
    picture.save(path, exif=exif, xmp=f"<rdf:Description {xmp}</rdf:Description>".encode())
    return path


@pytest.fixture
def folder(tmp_path):
    for step in range(4):
        shoot(tmp_path / "vol é" / f"{step}.jpg", step)
    return tmp_path / "vol é"


def planned(folder, **options):
    return plan_build(folder, folder.parent / "out", BuildOptions(**options))


def test_pixels_are_read_as_stored_whatever_exif_says_is_up(tmp_path):
    picture = read_photo(shoot(tmp_path / "a.jpg", turn=6), 200)
    assert picture.shape == (150, 200, 3)
    assert picture[5, 5].min() > 240


def test_a_fix_below_sea_level_and_west_is_negative(tmp_path):
    fix = read_tags(shoot(tmp_path / "a.jpg", gps={GPS.GPSAltitudeRef: b"\x01"})).fix
    assert (fix.longitude, fix.latitude, fix.altitude_m) == (-87, 31.5, -60)


@pytest.mark.parametrize(
    ("xmp", "gps", "accuracy"),
    [
        (f'd:RtkFlag="50" {DEVIATIONS}', {}, (0.012, 0.03)),
        (f'd:RtkFlag="16" {DEVIATIONS}', {}, (1.5, 1.5)),
        ('C:GPSZAccuracy="0.05"><C:GPSXYAccuracy>3/100</C:GPSXYAccuracy>\n', {}, (0.03, 0.05)),
        (">", {GPS.GPSHPositioningError: 4}, (4, 8)),
        (">", {}, None),
    ],
)
def test_each_makers_accuracy_is_read(tmp_path, xmp, gps, accuracy):
    assert read_tags(shoot(tmp_path / "a.jpg", xmp=xmp, gps=gps)).fix.accuracy_m == accuracy


def sensor(pixels, said):
    """8.8 mm on 13.2 mm, so two thirds of the width, shot with `pixels` across."""
    resolution = {Base.FocalPlaneXResolution: pixels / 1.32, Base.FocalPlaneResolutionUnit: 3}
    return {Base.FocalLength: 8.8, Base.ExifImageWidth: said, **resolution}


@pytest.mark.parametrize(
    ("size", "lens", "focal"),
    [
        ((600, 400), sensor(600, 600), 400),
        ((600, 400), sensor(5472, 5472), 400),
        ((400, 600), sensor(5472, 5472), 400),
        ((600, 400), sensor(1200, 600) | {Base.FocalLengthIn35mmFilm: 24}, 400),
        ((600, 400), sensor(5472, 600), 0),
        ((600, 338), {Base.FocalLength: 8.8, Base.FocalLengthIn35mmFilm: 24}, 400),
        ((400, 300), PHONE, 400 * 4.5 / 6.49),
        ((400, 225), PHONE, 400 * 4.5 / 6.49),
        ((400, 300), {Base.FocalLength: 4.5, Base.FocalLengthIn35mmFilm: 0}, 0),
    ],
)
def test_the_focal_length_survives_resizing_and_cropping_or_is_unknown(tmp_path, size, lens, focal):
    start = starting_lens(read_tags(shoot(tmp_path / "a.jpg", size=size, lens=lens)), None)
    assert (start.lens.fx if start.source else 0) == approx(focal, rel=0.002)


@pytest.mark.parametrize(("flag", "expected"), [(0, (281, 201, -0.26)), (1, (280, 200, 0))])
def test_djis_calibration_is_scaled_to_a_resized_photo(tmp_path, flag, expected):
    xmp = (
        f'd:CalibratedFocalLength="2800" d:CalibratedOpticalCenterX="2000" d:DewarpFlag="{flag}" '
        'd:DewarpData=" 2020-01-02;2810,2805,10,-20,-0.26,0.11,0.001,0.002,-0.03">'
    )
    lens = starting_lens(read_tags(shoot(tmp_path / "a.jpg", xmp=xmp)), None).lens
    assert (lens.fx, lens.cx, lens.k1) == approx(expected)


def test_what_does_not_belong_is_left_out_with_its_cause(folder):
    shoot(folder / "b" / "0.jpg", 4)
    shoot(folder / "small.jpg", 5, size=(200, 150))
    shoot(folder / "upright.jpg", 6, size=(300, 400))
    shoot(folder / "thermal.jpg", 7, model="T2")
    shoot(folder / "wide.jpg", 8, size=(400, 225))
    shoot(folder / "zoomed.jpg", 9, lens={Base.FocalLength: 9})
    shoot(folder / "reduced" / "2.jpg", 2, size=(200, 150))
    shutil.copy(folder / "1.jpg", folder / "1 (copy).jpg")
    (folder / "broken.jpg").write_bytes(b"\xff\xd8 nothing")
    (folder / "._0.jpg").write_bytes(b"macOS")
    plan = planned(folder)
    assert plan.photos == (
        "0.jpg",
        "1.jpg",
        "2.jpg",
        "3.jpg",
        "b/0.jpg",
        "small.jpg",
        "upright.jpg",
    )
    assert {one.photo: " ".join(one.why.split()[:6]) for one in plan.left_out} == {
        "1 (copy).jpg": "it is a copy of 1.jpg",
        "reduced/2.jpg": "it is a copy of 2.jpg",
        "broken.jpg": "it is damaged or cut short.",
        "thermal.jpg": "it is from another camera (Acme",
        "wide.jpg": "it has another shape (400 x",
        "zoomed.jpg": "it has another focal length (9",
    }
    assert (str(plan.date), plan.with_gps, plan.refusal) == ("2026-07-08", 7, "")


def test_a_seasons_folder_is_refused(folder):
    shoot(folder / "later" / "0.jpg", 9, day=22)
    with pytest.raises(InputError, match="2026-07-22. Build each flight"):
        planned(folder)


def test_too_few_and_too_many_photos_are_refused(folder, monkeypatch):
    monkeypatch.setattr("cropviewer.core.limits.PHOTOS", 3)
    with pytest.raises(InputError, match="over 3 photos"):
        planned(folder)
    for count, cause in (2, "2 usable photos"), (0, "no JPEG"):
        for path in sorted(folder.iterdir())[count:]:
            path.unlink()
        with pytest.raises(InputError, match=cause):
            planned(folder)


def test_an_output_among_the_photos_neither_joins_nor_hides_them(folder):
    mark_as_output(folder / "survey")
    Image.new("RGB", (400, 300)).save(folder / "survey" / "ortho.tif")
    shoot(folder / "b" / "4.jpg", 4)
    assert len(find_photos(folder)) == 5
    for out in folder, folder / "b":
        with pytest.raises(InputError, match="photos"):
            plan_build(folder, out)


def test_what_is_missing_is_asked_for_before_any_work(tmp_path, cli):
    for step in range(3):
        shoot(tmp_path / "bare" / f"{step}.jpg", step, lens={}, gps=False)
    bare, lens = tmp_path / "bare", Lens(800, 600, 550, 550, 400, 300)
    assert planned(bare).needs == ("focal_length", "scale")
    assert planned(bare, flying_height_m=20).needs == ("focal_length",)
    assert planned(bare, calibration=lens).needs == ("scale",)
    assert not planned(bare, calibration=lens, distance=KnownDistance("0", "2", 9)).needs
    code, said = cli("photos", "build", bare, "--out", tmp_path / "out")
    assert code == 1 and "known distance" in said and said.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_disk_without_room_is_refused(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Disk", "free")(100_000))
    with pytest.raises(InputError, match="Free some space"):
        build_survey(folder, folder.parent / "out")


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        (Mark("9.jpg", 5, 5), "not in"),
        (Mark("1.jpg", 2000, 5), "outside"),
        (Mark("4.JPG", 5, 5), "could be a/4.jpg or b/4.jpg"),
    ],
)
def test_a_mark_that_cannot_be_found_is_refused_at_once(folder, mark, cause):
    shoot(folder / "a" / "4.jpg", 4)
    shoot(folder / "b" / "4.jpg", 5)
    with pytest.raises(InputError, match=cause):
        planned(folder, control=Control((ControlPoint("A", (500_000, 3_485_000, 0), (mark,)),)))


LENS = Lens(4000, 3000, 2800, 2800, 2010.5, 1490.5, -0.1, 0.05, 0.01, 0.001, 0.002)
MATRIX, BENDS = [2800, 0, 2010, 0, 2800, 1490, 0, 0, 1], [-0.1, 0.05, 0.001, 0.002, 0.01]
CALIBRATIONS = {
    "own.json": json.dumps(asdict(LENS), indent="\t"),
    "cv.json": json.dumps({"K": MATRIX, "dist_coeffs": [BENDS], "image_size": [4000, 3000]}),
    "cv.yml": "%YAML:1.0\n---\nimage_width: 4000\nimage_height: 3000\n"
    f"camera_matrix: !!opencv-matrix\n  rows: 3\n  data: {MATRIX}\n"
    f"distortion_coefficients: !!opencv-matrix\n  data: {BENDS}\n",
    "listed.json": json.dumps(dict([*asdict(LENS).items()][:6], distortion_coeffs=BENDS)),
    "cv.xml": "<opencv_storage><image_width>4000</image_width><image_height>3000</image_height>"
    "<camera_matrix><rows>3</rows><data>\n2800. 0. 2010. 0. 2800. 1490.\n0. 0. 1.</data>"
    "</camera_matrix><fisheye_model>0</fisheye_model><distortion_coefficients>"
    "<data>-0.1 0.05 1.e-03 2.e-03 0.01</data></distortion_coefficients></opencv_storage>",
    "agisoft.xml": "<calibration><projection>frame</projection><width>4000</width>"
    "<height>3000</height><f>2800</f><cx>10.5</cx><cy>-9.5</cy><k1>-0.1</k1><k2>0.05</k2>"
    "<k3>0.01</k3><p1>0.002</p1><p2>0.001</p2></calibration>",
}


@pytest.mark.parametrize("name", CALIBRATIONS)
def test_each_form_of_calibration_gives_one_lens_and_a_cut_one_is_refused(tmp_path, name):
    (tmp_path / name).write_text(CALIBRATIONS[name])
    assert read_calibration(tmp_path / name) == LENS
    (tmp_path / name).write_text(CALIBRATIONS[name][:70])
    with pytest.raises(InputError, match=name):
        read_calibration(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("plots.csv", "plot_id,x,y,width\n1,2,3,4\n", "plots.csv is not a calibration"),
        ("notes.txt", "24 mm", "notes.txt is not a calibration"),
        ("dsm.xml", "<PAMDataset/>", "dsm.xml is not a calibration"),
        ("cameras.csv", "photo,x,y,z,r11\na.jpg,1,2,3,1\n", "no column named r12"),
        ("fisheye.json", json.dumps(asdict(LENS) | {"k4": 0.02}), "fisheye, rational"),
    ],
)
def test_a_wrong_file_for_a_calibration_is_told_why(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_calibration(tmp_path / name)


def test_a_calibration_in_millimetres_or_of_another_shape_is_refused(folder, tmp_path):
    (tmp_path / "mm.json").write_text(json.dumps(asdict(LENS) | {"fx": 4.5, "fy": 4.5}))
    with pytest.raises(InputError, match="in pixels"):
        read_calibration(tmp_path / "mm.json")
    with pytest.raises(InputError, match="another shape"):
        planned(folder, calibration=LENS.resized(4000, 2250))
    assert planned(folder, calibration=LENS).focal_px == 280


CONTROL = Control(
    (
        ControlPoint(
            "007", (500000.5, 3485000, 12.25), (Mark("a 1.jpg", 10.5, 20), Mark("b.jpg", 3, 4))
        ),
    ),
    Frame("EPSG:32616"),
)


@pytest.mark.parametrize(
    "text",
    [
        "WGS84 UTM 16N\n# mine, checked\n500000.5 3485000 12.25 10.5 20 a 1.jpg 007\n\n"
        "500000.5\t3485000\t12.25\t3\t4\tb.jpg\t007 extra\n",
        "+proj=utm +zone=16 +datum=WGS84 +units=m +no_defs\n"
        "500000.5\t3485000\t12.25\t10.5\t20\ta 1.jpg\t007\n500000.5 3485000 12.25 3 4 b.jpg 007",
        "Targets\nGCP;Northing;Easting;Elevation;Image;Pixel X;Pixel Y;CRS\n"
        "007;3485000;500000,5;12,25;a 1.jpg;10,5;20;epsg:32616\n007;;;;b.jpg;3;4;\n",
        "Name,Easting (m),Northing (m),Height (m),Image,px,py,EPSG\n"
        "007,500000.5,3485000,12.25,a 1.jpg,10.5,20,32616\n007,,,,b.jpg,3,4,\n",
    ],
)
def test_control_points_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "gcp_list.txt").write_text(text)
    assert read_control(tmp_path / "gcp_list.txt") == CONTROL


def test_control_points_come_back_as_written_and_one_has_one_place(tmp_path, typed):
    control = Control((*CONTROL.points, ControlPoint("=new", (1, 2, -3))), CONTROL.frame)
    write_control(tmp_path / "control.csv", control)
    assert read_control(tmp_path / "control.csv") == control
    with pytest.raises(InputError, match="line 3: A has other coordinates"):
        read_control(typed("point,x,y,z\nA,1,2,3\nA,1,2,4\n"))


def test_control_points_in_degrees_keep_their_datum(typed):
    header = "point,Latitude (deg),Longitude (deg),Altitude (m),crs\n"
    for named, meant in ("EPSG:4267", "EPSG:4267"), ("EPSG:32616", "EPSG:4326"), ("", "EPSG:4326"):
        control = read_control(typed(f"{header}A,31.5,-87,40,{named}\n"))
        assert control == Control((ControlPoint("A", (-87, 31.5, 40)),), Frame.of(meant))
    with pytest.raises(InputError, match=r"no column named z\. "):
        read_control(typed("point,x,y\nA,1,2\n"))


@pytest.mark.parametrize(("name", "focal"), [("seneca", 1249), ("brighton", 936)])
def test_real_photos_give_their_makers_focal_length(real_data, tmp_path, name, focal):
    """Both sensors are 1/2.3 inch, about 6.2 mm wide, behind lenses of 4.3 and 3.61 mm."""
    plan = plan_build(real_data / "drone" / name / "images", tmp_path)
    assert plan.focal_px == approx(focal, rel=0.02)
    assert np.isclose(plan.recorded_height_m, {"seneca": 70, "brighton": 40}[name], rtol=0.1)


def test_a_focal_length_that_nothing_confirms_is_doubted_aloud(tmp_path):
    def notes(lens, calibration=None):
        tags = read_tags(shoot(tmp_path / "a.jpg", size=(600, 400), lens=lens))
        return " ".join(starting_lens(tags, calibration).notes)

    agreeing = sensor(600, 600) | {Base.FocalLengthIn35mmFilm: 24}
    assert notes(agreeing) == notes(agreeing, Lens(600, 400, 405, 405, 300, 200)) == ""
    assert "+25%" in notes(agreeing, Lens(600, 400, 500, 500, 300, 200))
    assert "two focal lengths" in notes(sensor(750, 600) | {Base.FocalLengthIn35mmFilm: 24})
    assert "Nothing checks" in notes(sensor(857, 600))


def test_metres_in_a_system_of_feet_are_refused(typed):
    with pytest.raises(InputError, match="elevation_m, but its coordinate system"):
        read_control(typed("point,x,y,elevation_m\nA,1000000,500000,200\n"), "EPSG:3435")


def test_a_build_does_not_replace_its_own_calibration(cli, folder, tmp_path):
    (own := tmp_path / "cameras.csv").write_text("photo")
    code, told = cli("photos", "build", folder, "--out", tmp_path, "--calibration", own)
    assert code == 1 and "also an input" in told
