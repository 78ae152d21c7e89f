"""The ZED, against a fake of its SDK. No camera was tried."""

import errno
import json
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from cropviewer.core.errors import InputError
from cropviewer.formats.captures import add_capture, find_captures, read_capture
from cropviewer.formats.zed import Zed, ZedError, has_sdk
from cropviewer.workflows import doctor
from cropviewer.workflows.zed import extract_frames
from tests.foreign import CAMERA
from tests.zed import DOWN, FRAMES, FakeZed, scene


@pytest.fixture
def zed(tmp_path, monkeypatch):
    return FakeZed(tmp_path, monkeypatch)


def saved(folder):
    return [read_capture(files) for files in find_captures(folder)]


def frames_in(folder):
    return [capture.color[0, 0, 0] for capture in saved(folder)]


@pytest.mark.parametrize("version", ["4.0.8", "4.2.5", "5.0.7"])
def test_saved_frames_hold_what_the_camera_saw(zed, tmp_path, version):
    zed.set(version=version)
    report = extract_frames(zed.svo, tmp_path / "out", frames=[FRAMES - 1, 7, 8])
    assert (frames_in(tmp_path / "out"), report.problems) == ([7, 8, FRAMES - 1], [])
    capture, truth = saved(tmp_path / "out")[0], scene()
    assert (capture.name, capture.frame.intrinsics) == ("rang é_000007", CAMERA)
    assert np.array_equal(capture.color[1:], truth["color"][1:])
    assert capture.frame.gravity == pytest.approx(DOWN, abs=1e-6)
    depth_m = capture.frame.depth_m
    np.testing.assert_allclose(depth_m[1:], truth["depth_m"][1:], rtol=0, atol=1.01e-4)
    np.testing.assert_allclose(depth_m[0, :5], [np.nan] * 3 + [12.3456, np.nan], atol=1.01e-4)


def test_a_frame_outlives_the_next_grab(zed):
    camera = Zed()
    first, _ = camera.grab(), camera.grab()
    assert first.color[0, 0, 0] == 0
    assert not np.shares_memory(first.frame.depth_m, camera.grab().frame.depth_m)


@pytest.mark.parametrize(
    ("state", "known"),
    [
        ({"shaken": (1.5, 1, 0)}, True),  # the accelerometer alone would be 10 degrees off
        ({"shaken": (6, 0, 0)}, False),
        ({"shaken": (0, 2 * 9.81, 0)}, False),  # as if its sign were the other way
        ({"imu": "attitude"}, True),
        ({"imu": "empty"}, False),
        ({"imu": "none"}, False),
    ],
)
def test_gravity_is_right_or_absent(zed, state, known):
    zed.set(**state)
    assert Zed().grab().frame.gravity == (pytest.approx(DOWN, abs=1e-6) if known else None)


def test_each_capture_keeps_its_own_lens_and_gravity_and_none_is_replaced(zed, tmp_path):
    camera, out = Zed(), tmp_path / "out"
    add_capture(out, first := camera.grab("a"))
    zed.set(recalibrated=1.01, imu="none")
    assert [add_capture(out, one).name for one in (camera.grab("a"), first)] == ["a-2", "a"]
    found = {c.name: (c.frame.intrinsics.fx, c.frame.gravity is None) for c in saved(out)}
    assert found == {"a": (700, False), "a-2": (707, True)}


def test_one_camera_file_cannot_replace_the_gravity_of_each_capture(zed, tmp_path):
    extract_frames(zed.svo, tmp_path / "out", frames=[0])
    [own] = (tmp_path / "out").glob("*/intrinsics.json")
    given = tmp_path / "mended.json"
    given.write_text(json.dumps(json.loads(own.read_text()) | {"fx": 710}))
    assert find_captures(tmp_path / "out", given)[0].camera == given
    for fault in ({"gravity": (1, 0, 0)}, {"depth_unit_m": 0.001}):
        given.write_text(json.dumps(json.loads(own.read_text()) | fault))
        with pytest.raises(InputError, match="its own gravity or depth unit"):
            find_captures(tmp_path / "out", given)


def test_a_full_disk_leaves_no_half_capture(zed, tmp_path):
    full = OSError(errno.ENOSPC, "No space left on device")
    with (
        mock.patch("cropviewer.formats.captures.writing.write_camera", side_effect=full),
        pytest.raises(OSError, match="No space"),
    ):
        extract_frames(zed.svo, tmp_path / "out", frames=[0])
    assert list((tmp_path / "out").iterdir()) == []


def test_a_warning_is_passed_on_and_a_damaged_frame_is_left_out(zed, tmp_path):
    codes = {"10": "CORRUPTED_FRAME", "20": "POTENTIAL_CALIBRATION_ISSUE"}
    zed.set(open="CONFIGURATION_FALLBACK", frames=codes | {"30": "END_OF_SVOFILE_REACHED"})
    problems = " ".join(extract_frames(zed.svo, tmp_path / "out", every=10).problems)
    assert frames_in(tmp_path / "out") == [0, 20]
    for words in ("other settings", "Frame 10 was not", "out of calibration", "ends before"):
        assert words in problems


@pytest.mark.parametrize("version", ["4.2.5", "5.0.7"])
@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("CAMERA_NOT_DETECTED", "No ZED camera was found"),
        ("NO_GPU_DETECTED", "No NVIDIA GPU"),
        ("NO_GPU_COMPATIBLE", "cannot use this GPU"),
        ("NOT_ENOUGH_GPU_MEMORY", "short of memory"),
        ("LOW_USB_BANDWIDTH", "USB 3"),
        ("CALIBRATION_FILE_NOT_AVAILABLE", "internet"),
        ("INVALID_SVO_FILE", "recording is damaged"),
        ("SVO_UNSUPPORTED_COMPRESSION", "cannot decode"),
        ("NVIDIA_DRIVER_OUT_OF_DATE", "driver is too old"),
        ("CUDA_ERROR", "ZED Diagnostic"),
    ],
)
def test_a_failure_is_explained(zed, version, code, advice):
    zed.set(version=version, open=code)
    with pytest.raises(ZedError, match=f"{advice}.*{code}"):
        Zed()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either --every"),
        ({"every": 2, "frames": [1]}, "either --every"),
        ({"every": 0}, "1 or more"),
        ({"frames": [1, FRAMES]}, "no frame 40. Choose from 0 to 39"),
    ],
)
def test_a_wrong_choice_of_frames_saves_nothing(zed, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        extract_frames(zed.svo, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_command_outlives_a_crash_in_the_sdk(zed, cli, tmp_path):
    extract = "ears", "extract", zed.svo, "--out", tmp_path / "out", "--frames"
    assert "has 5-3" in cli(*extract, "5-3")[1]
    zed.set(frames={"9": "crash"})
    code, said = cli(*extract, "1, 3 - 4;9")
    assert (code, "SDK crashed" in said, frames_in(tmp_path / "out")) == (1, True, [1, 3, 4])
    zed.set(frames={})
    assert (cli(*extract, "3-4,9"), frames_in(tmp_path / "out")) == ((0, ""), [1, 3, 4, 9])


def test_measuring_a_recording_says_how_to_get_captures(zed, cli, tmp_path):
    Image.new("L", (8, 6)).save(tmp_path / "mask.png")
    for source in (zed.svo, zed.svo.parent):
        code, said = cli("ears", "measure", source, "--masks", tmp_path, "--out", tmp_path / "x")
        assert (code, "cropviewer ears extract" in said) == (1, True)


def test_the_pyzed_of_pypi_is_not_the_sdk(zed, tmp_path, monkeypatch):
    (tmp_path / "pyzed.py").write_text("raise AssertionError('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    assert not has_sdk()
    with pytest.raises(ZedError, match="get_python_api.py"):
        Zed()


def test_doctor_reports_the_sdk(zed, monkeypatch):
    monkeypatch.setattr(doctor, "_CHECKS", {"ZED SDK": doctor._CHECKS["ZED SDK"]})
    [found] = doctor.diagnose()
    assert (found.verdict, found.detail) == ("ok", "5.0.7; cameras plugged in: 1")
    zed.set(unloadable=True)
    [found] = doctor.diagnose()
    assert (found.verdict, "cannot be loaded (numpy.dtype" in found.detail) == ("problem", True)
