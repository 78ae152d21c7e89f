"""Captures as cameras and their tools save them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rosbags.highlevel import AnyReader
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cropviewer.core.capture import DepthFrame, Intrinsics
from cropviewer.core.errors import InputError
from cropviewer.core.registration import register_depth
from cropviewer.formats.captures import (
    CameraFile,
    Patterns,
    capture_name,
    check_typed,
    find_captures,
    pair_files,
    read_capture,
    read_frame,
)
from tests.conftest import read_csv

LENS = {"fx": 700, "fy": 701, "cx": 3.5, "cy": 2.5, "width": 8, "height": 6}
DEPTH_M = np.linspace(0.5, 0.97, 48, dtype=np.float32).reshape(6, 8)
K, P = [700, 0, 3.5, 0, 701, 2.5, 0, 0, 1], [700, 0, 3.5, 0, 0, 701, 2.5, 0, 0, 0, 1, 0]
PRINTED = f"height: 6\nwidth: 8\nD: [0, 0, 0, 0, 0]\nK: {K}\nP: {P}\n---\n"
CALIBRATED = (
    f"image_width: 8\nimage_height: 6\ncamera_matrix:\n  data: {K}\n"
    f"distortion_coefficients:\n  data: [0, 0, 0, 0, 0]\nprojection_matrix:\n  data: {P}\n"
)


def paired(*names, patterns=None):
    pairs = pair_files([Path(name) for name in names], patterns)
    return {
        stem.as_posix(): tuple(pair.get(kind, Path()).name for kind in ("color", "depth"))
        for stem, pair in pairs.items()
    }


def test_names_that_cameras_give_are_paired():
    assert paired("left000012.png", "right000012.png", "depth000012.png", "left000013.png") == {
        "000012": ("left000012.png", "depth000012.png"),
        "000013": ("left000013.png", ""),
    }
    assert paired("ZED_1/IMAGE/170.png", "ZED_1/DEPTH/170.png") == {"ZED_1/170": ("170.png",) * 2}
    ros = "left_image_0.png", "right_image_0.png", "depth_0.png", "depth_0.npy", "depth_view_0.png"
    assert paired(*ros) == {"0": ("left_image_0.png", "depth_0.npy")}
    assert paired("image1.png", "leftover.png", "notes.txt") == {}
    assert [capture_name(name) for name in ("left000012.png", "left 3", "a_color.jpg")] == [
        "000012",
        "left 3",
        "a",
    ]


def test_depth_viewers_files_are_paired_by_time():
    photos = [
        f"DepthViewer_Left_77_720_01-02-2026-10-{time}.png"
        for time in ("00-58", "01-09", "01-20", "09-00")
    ]
    depths = [f"depth_PNG_77_720_01-02-2026-10-{time}.png" for time in ("01-02", "01-23")]
    assert list(paired(*photos, *depths).values()) == list(
        zip(photos, [depths[0], "", depths[1], ""], strict=True)
    )


@pytest.mark.parametrize(
    ("photo", "depth", "others"),
    [
        ("a_color.png", "a_depth.npy", []),
        ("a_rgb.png", "a_depth.png", []),
        ("a_color.png", "a_depth.png", ["a_depth.npy", "a_left.png"]),
        ("left_3.png", "left_depth_3.png", []),
        ("color_3.png", "aligned_depth_3.png", ["depth_3.npy"]),
        ("aligned_color_3.png", "aligned_depth_3.png", []),
        ("color_3.png", "depth_3.png", ["color_depth_3.png"]),
        ("rgb/3.png", "aligned_depth_to_color/3.tif", ["depth/3.npy"]),
    ],
)
def test_a_photo_gets_the_depth_that_is_meant_for_it(photo, depth, others):
    assert list(paired(*others, depth, photo).values()) == [(Path(photo).name, Path(depth).name)]


@pytest.mark.parametrize(
    ("depth_times", "expected"), [((14, 20, 26), [0, 1, 2]), ((13, 25), [None, None, 1])]
)
def test_a_quick_series_from_depth_viewer_is_not_paired_one_off(depth_times, expected):
    photos = [f"DepthViewer_Left_7_720_01-02-2026-10-00-{time}.png" for time in (10, 16, 22)]
    depths = [f"depth_PNG_7_720_01-02-2026-10-00-{time}.png" for time in depth_times]
    found = [depth for _, depth in paired(*photos, *depths).values()]
    assert found == ["" if index is None else depths[index] for index in expected]


def test_the_users_own_names_are_paired():
    found = paired("p/7.png", "p/7_z.png", patterns=Patterns("*.png", "*_Z.png"))
    assert found == {"p/7": ("7.png", "7_z.png")}
    assert paired("a/1.jpg", "b/1.png", patterns=Patterns("a/*.jpg", "b/*.png")) == {
        "1": ("1.jpg", "1.png")
    }


@pytest.fixture
def folder(tmp_path):
    Image.new("RGB", (8, 6)).save(tmp_path / "left1.png")
    return tmp_path


def frame_in(folder):
    return read_frame(*find_captures(folder))


def test_float_depth_keeps_its_rows_and_loses_its_infinities(folder):
    depth_mm = 1000 * DEPTH_M
    depth_mm[0, :3] = np.nan, np.inf, -np.inf
    (folder / "depth1.pfm").write_bytes(b"Pf\n8 6\n-1.0\n" + depth_mm[::-1].astype("<f4").tobytes())
    (folder / "intrinsics.json").write_text(json.dumps(LENS | {"depth_unit_m": 0.001}))
    depth_m = frame_in(folder).depth_m
    assert np.isnan(depth_m[0, :3]).all()
    assert depth_m[1:] == pytest.approx(DEPTH_M[1:])


@pytest.mark.parametrize("text", [PRINTED, CALIBRATED, "binning_x: '0'\n" + PRINTED])
@pytest.mark.parametrize("depth", [DEPTH_M, np.rint(1000 * DEPTH_M).astype(np.uint16)])
def test_ros_gives_metres_as_floats_and_millimetres_as_whole_numbers(folder, text, depth):
    np.save(folder / "depth1.npy", depth)
    (folder / "camera_info.yaml").write_text(text)
    frame = frame_in(folder)
    assert frame.intrinsics == Intrinsics(**LENS)
    assert frame.depth_m == pytest.approx(DEPTH_M)


@pytest.mark.parametrize(
    ("name", "text", "depth", "cause"),
    [
        ("SN123.conf", "[LEFT_CAM_HD]\nfx=699.6\n", DEPTH_M, "raw lens's calibration"),
        ("camera_info.yaml", PRINTED.replace("D: [0,", "D: [-0.17,"), DEPTH_M, "raw lens"),
        ("camera_info.yaml", "fx: 700", DEPTH_M, "not a ROS camera_info"),
        ("camera_info.yaml", PRINTED, 1000 * DEPTH_M, "would be about 7\\d\\d m away"),
        ("camera_info.yaml", PRINTED, np.array([{}]), "cannot be read as an array"),
        (
            "intrinsics.json",
            json.dumps(LENS | {"depth_unit_m": 0.001}),
            DEPTH_M,
            "right depth_unit_m",
        ),
    ],
)
def test_a_camera_that_would_give_wrong_sizes_is_refused(folder, name, text, depth, cause):
    np.save(folder / "depth1.npy", depth)
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        frame_in(folder)


def test_depth_from_another_camera_than_the_photos_is_refused(folder):
    np.save(folder / "depth1.npy", DEPTH_M)
    (folder / "color_camera_info.yaml").write_text(PRINTED)
    (folder / "depth_camera_info.yaml").write_text(PRINTED.replace("700", "390"))
    with pytest.raises(InputError, match="does not line up"):
        frame_in(folder)
    (folder / "aligned_depth_camera_info.yaml").write_text(PRINTED)
    assert frame_in(folder).intrinsics.fx == 700


def test_a_folder_with_two_cameras_does_not_borrow_a_third(folder):
    np.save(folder / "depth1.npy", DEPTH_M)
    for name in ("a_camera_info.yaml", "b_camera_info.yaml"):
        (folder / name).write_text(PRINTED)
    root = folder.with_name(f"{folder.name}-all")
    shutil.copytree(folder, root / "day2")
    (root / "camera_info.yaml").write_text(PRINTED)
    assert [files.camera for files in find_captures(root)] == [None]


def test_a_faulty_camera_file_is_blamed_for_the_names_that_it_should_have_given(folder):
    (folder / "intrinsics.json").write_text(json.dumps(LENS | {"color_files": "l*.png"}))
    with pytest.raises(InputError, match="depth_unit_m"):
        find_captures(folder)


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"fx": 1400, "fy": 1400, "cx": 960, "cy": 540}, "far from the middle"),
        ({"fy": 66.88}, "nearly equal"),
        ({"fx": 699.6, "fy": 699.6, "cx": 657.3}, "raw lens's figures from SN1.conf"),
    ],
)
def test_slips_in_typed_intrinsics_are_refused(tmp_path, slip, cause):
    (tmp_path / "SN1.conf").write_text("[LEFT_CAM_HD]\nfx=699.62\nfy=699.62\ncx=657.29\n")
    lens = {"fx": 668.8, "fy": 668.8, "cx": 657.3, "cy": 371, "width": 1280, "height": 720}
    check_typed(CameraFile(**lens, depth_unit_m=0.001), tmp_path)
    with pytest.raises(InputError, match=cause):
        check_typed(CameraFile(**lens | slip, depth_unit_m=0.001), tmp_path)


def test_the_command_takes_names_and_lens_from_a_camera_file(cli, ears):
    root, out = ears / "captures", ears / "out.csv"
    assert cli("ears", "measure", root, "--masks", ears / "masks", "--out", out)[0] == 0
    expected, camera = read_csv(out), json.loads((root / "intrinsics.json").read_text())
    (root / "intrinsics.json").unlink()
    for name in "ab":
        (root / f"{name}_color.png").rename(root / f"cam-{name}.png")
        (root / f"{name}_depth.png").rename(root / f"z-{name}.png")
    (ears / "mine.json").write_text(
        json.dumps(camera | {"color_files": "cam-*.png", "depth_files": "z-*.png"})
    )
    assert (
        cli(
            "ears",
            "measure",
            root,
            "--masks",
            ears / "masks",
            "--out",
            out,
            "--camera",
            ears / "mine.json",
        )[0]
        == 0
    )
    assert read_csv(out) == expected


def test_registered_depth_puts_a_near_card_where_the_colour_camera_sees_it():
    depth_m = np.full((60, 80), 2.0)
    depth_m[20:40, 30:50] = 0.5  # 0.1 m square
    pose = np.eye(4)
    pose[0, 3] = 0.05
    into = Intrinsics(200, 200, 79.5, 59.5, 160, 120)
    seen = register_depth(DepthFrame(depth_m, Intrinsics(100, 100, 39.5, 29.5, 80, 60)), pose, into)
    rows, columns = np.nonzero(seen.depth_m == 0.5)
    assert (rows.min(), rows.max(), columns.min(), columns.max(), len(rows)) == (
        40,
        79,
        80,
        119,
        1600,
    )
    assert np.isnan(
        seen.depth_m[60, 66:79]
    ).all()  # the wall that the card hid from the other camera


def lifted(frame):
    rows, columns = np.nonzero(np.isfinite(frame.depth_m))
    return frame.intrinsics.lift(np.column_stack([columns, rows]), frame.depth_m[rows, columns])


def pinhole(depth_m, fx, fy, cx, cy):
    v, u = np.nonzero(depth_m > 0)
    z = depth_m[v, u]
    return np.column_stack([(u - cx) * z / fx, (v - cy) * z / fy, z])


def test_a_zed_saved_through_ros_opens_as_it_is(real_data):
    folder = real_data / "captures/zed2i"
    capture = read_capture(*find_captures(folder))
    expected = pinhole(np.load(folder / "depth_0.npy"), 534.62653, 534.62653, 478.08463, 260.99435)
    np.testing.assert_allclose(lifted(capture.frame), expected, atol=1e-5)
    assert capture.color.shape == (540, 960, 3)


def test_a_realsense_recording_opens_as_it_is(real_data):
    [bag] = (real_data / "captures/realsense").glob("*.bag")
    assert find_captures(bag) == find_captures(bag.parent)
    capture = read_capture(*find_captures(bag))
    with AnyReader([bag]) as reader:
        topic, _, raw = next(
            reader.messages(
                [c for c in reader.connections if c.topic.endswith("Depth_0/image/data")]
            )
        )
        depth_m = reader.deserialize(raw, topic.msgtype).data.view("<u2").reshape(480, 640) / 1000
    # The lens and the pose are as the RealSense SDK reports them for this file.
    turn = Rotation.from_rotvec([-0.000106, 0.012927, 0.010310])
    expected = turn.apply(pinhole(depth_m, 390.4315, 390.4315, 331.3879, 242.1873)) + (
        0.01431,
        0.0006,
        0.00061,
    )
    ours = lifted(capture.frame)
    assert (len(ours) > 0.95 * 640 * 480, capture.color.shape) == (True, (480, 640, 3))
    apart = (
        KDTree(expected).query(ours[::50])[0] / ours[::50, 2] * 390
    )  # in the depth camera's pixels
    assert apart.max() < 0.9


def test_a_cut_off_recording_says_so(real_data, tmp_path):
    [bag] = (real_data / "captures/realsense").glob("*.bag")
    with Path(shutil.copyfile(bag, tmp_path / "half.bag")).open("r+b") as file:
        file.truncate(500_000)
    with pytest.raises(InputError, match="half.bag is cut off"):
        read_capture(*find_captures(tmp_path))
