"""Recordings of many frames, written here as the RealSense SDK's source writes them."""

import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore

from cropviewer.core.capture import Intrinsics
from cropviewer.formats.captures import find_captures, read_capture

STORE = get_typestore(Stores.ROS1_NOETIC)
LENS = Intrinsics(40, 40, 31.5, 19.5, 64, 40)
MATRIX = np.array([[40, 0, 31.5], [0, 40, 19.5], [0, 0, 1]])
BENT = -0.056, 0.066, -0.0007, 0.0005, -0.021  # about a D455's colour lens
FRAME_NS = 33_400_000


def make(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header(version):
    return make("std_msgs/Header", 0, make("builtin_interfaces/Time", 0, 0), version)


def record(path, version, dropped=(), distortion=(0,) * 5):
    """75 frames. In frame N the photo's red is N, and a wall is 500 + N mm away."""
    writer, topics = Writer(path), {}
    writer.set_compression(Writer.CompressionFormat.LZ4)

    def write(topic, time, message, tail=b""):
        kind = message.__msgtype__
        if topic not in topics:
            topics[topic] = writer.add_connection(f"/device_0/{topic}", kind, typestore=STORE)
        writer.write(topics[topic], time, bytes(STORE.serialize_ros1(message, kind)) + tail)

    def image(stream, time, pixels, encoding, unit_m):
        data = pixels.view(np.uint8).ravel()
        fields = header(version), 40, 64, encoding, 0, len(data) // 40, data
        tail = struct.pack("<f", unit_m) * (version == "1")
        write(f"{stream}/image/data", time, make("sensor_msgs/Image", *fields), tail)

    with writer:
        depth, color = "sensor_0/Depth_0", "sensor_1/Color_0"
        unit = make("std_msgs/Float32", 0.001 if version == "1" else 0.0001)
        write("sensor_0/option/Depth Units/value", 1, unit)
        for stream, bent in ((depth, (0,) * 5), (color, distortion)):
            lens = "Inverse Brown Conrady", np.array(bent, float), MATRIX.ravel()
            roi = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
            fields = header(""), 40, 64, *lens, np.zeros(9), np.zeros(12), 0, 0, roi
            write(f"{stream}/info/camera_info", 1, make("sensor_msgs/CameraInfo", *fields))
            pose = (
                make("geometry_msgs/Vector3", 0, 0, 0),
                make("geometry_msgs/Quaternion", 0, 0, 0, 1),
            )
            write(f"{stream}/tf/0", 1, make("geometry_msgs/Transform", *pose))
        for frame in range(75):
            time = (frame + 1) * FRAME_NS
            image(color, time, np.full((40, 64, 3), (9, 9, frame), np.uint8), "bgr8", 0)
            if frame not in dropped:
                wall = np.full((40, 64), 5000 + 10 * frame, "<u2")
                image(depth, time + 3_000_000, wall, "mono16", 0.0001)
    return [read_capture(files) for files in find_captures(path)]


@pytest.mark.parametrize("version", ["0", "1"])
def test_each_second_gives_a_photo_with_its_own_depth(tmp_path, version):
    captures = record(tmp_path / "row.bag", version, dropped=(30, 31))
    assert [(c.name, c.color[0, 0, 0]) for c in captures] == [
        (f"row_{frame:06}", frame) for frame in (0, 32, 62)
    ]
    assert [c.frame.depth_m[20, 30] for c in captures] == pytest.approx([0.5, 0.532, 0.562])


def test_the_colour_lens_bends_rays_as_opencv_says(tmp_path):
    lens = record(tmp_path / "row.bag", "1", distortion=BENT)[0].frame.intrinsics
    assert replace(lens, distortion=()) == LENS
    points = np.random.default_rng(0).uniform((-0.7, -0.45, 1), (0.7, 0.45, 1.5), (200, 3))
    pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), MATRIX, np.array(BENT))[0][:, 0]
    np.testing.assert_allclose(lens.project(points), pixels, atol=1e-6)
    np.testing.assert_allclose(lens.lift(pixels, points[:, 2]), points, atol=1e-6)
    assert np.abs(LENS.lift(pixels, points[:, 2]) - points).max() > 0.005
