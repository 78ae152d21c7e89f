"""Recordings by the RealSense SDK, which are ROS bags with topics of its own."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag1 import Reader
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from cropviewer.core import limits
from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.capture import DepthFrame, Intrinsics
from cropviewer.core.errors import CropviewerError, InputError
from cropviewer.core.registration import register_depth
from cropviewer.formats.pictures import check_pixels

_APART_NS = 1_000_000_000  # between the frames that become captures
_TOGETHER_NS = 100_000_000  # at most, between a photo and its depth
# Newer SDKs put "1" in an image's frame_id, and its depth unit after the message as declared.
_HAS_UNIT = slice(12, 17), b"\x01\x00\x00\x001"
# Not the definitions in the file, from which the library would generate code and run it.
_TYPES = get_typestore(Stores.ROS1_NOETIC)
_TO_RGB = {
    "bgr8": cv2.COLOR_BGR2RGB,
    "rgba8": cv2.COLOR_RGBA2RGB,
    "bgra8": cv2.COLOR_BGRA2RGB,
    "yuyv": cv2.COLOR_YUV2RGB_YUYV,
}


def moments_in(path: Path) -> dict[int, int]:
    """The number and time of one photo in each second, among those that have depth."""
    with _open(path) as bag:
        depths, moments, last = np.array(bag.times("Depth")), {}, -_APART_NS
        # Where depth was dropped, its neighbour shows the ear somewhere else.
        usual_ns = np.median(np.diff(depths)) if len(depths) > 1 else np.inf
        together_ns = min(_TOGETHER_NS, 0.75 * usual_ns)
        for frame, time in enumerate(bag.times("Color")):
            if time - last >= _APART_NS and np.abs(depths - time).min() <= together_ns:
                moments[frame] = last = time
    if not moments:
        raise InputError(f"{path.name} has no photo with depth from the same moment.")
    return moments


def recorded_color(path: Path, moment: int) -> Picture:
    with _open(path) as bag:
        image, _ = bag.image("Color", moment)
        pixels = image.data.reshape(image.height, image.width, -1)
        if (encoding := image.encoding.lower()) == "rgb8":
            return np.array(pixels)
        if encoding not in _TO_RGB:
            raise InputError(f"{path.name} has colour as {image.encoding}. Record it as RGB8.")
        return np.asarray(cv2.cvtColor(pixels, _TO_RGB[encoding]), np.uint8)


def recorded_frame(path: Path, moment: int) -> DepthFrame:
    """The depth, as the colour camera would have seen it."""
    with _open(path) as bag:
        image, unit_m = bag.image("Depth", moment)
        unit_m = unit_m or bag.first("option/Depth.Units/value").data
        counts = image.data.view("<u2").reshape(image.height, image.width)
        depth_m = np.where((counts > 0) & (counts < 65535), counts * np.float32(unit_m), np.nan)
        seen = DepthFrame(depth_m, bag.intrinsics("Depth"))
        if (seen.intrinsics.height, seen.intrinsics.width) != depth_m.shape:
            raise InputError(f"{path.name} has depth of another size than its camera's.")
        depth_to_color = bag.pose("Color") @ np.linalg.inv(bag.pose("Depth"))
        return register_depth(seen, depth_to_color, bag.intrinsics("Color"))


@dataclass(frozen=True)
class _Bag:
    path: Path
    reader: Reader

    def times(self, stream: str) -> list[int]:
        topic = self._topic(rf"{stream}_\d/image/data")
        return [entry.time for entry in self.reader.indexes[topic.id]]

    def image(self, stream: str, moment: int) -> tuple[Any, float]:
        """The one nearest in time, and its depth unit, which is 0 if it gives none."""
        nearest = min(self.times(stream), key=lambda time: abs(time - moment))
        if abs(nearest - moment) > _TOGETHER_NS:
            raise InputError(f"{self.path.name} has no photo with depth from the same moment.")
        topic = self._topic(rf"{stream}_\d/image/data")
        (_, _, raw), unit_m = next(self.reader.messages([topic], nearest)), 0.0
        if raw[_HAS_UNIT[0]] == _HAS_UNIT[1]:
            raw, (unit_m,) = raw[:-4], struct.unpack("<f", raw[-4:])
        return _TYPES.deserialize_ros1(raw, topic.msgtype), unit_m

    def first(self, pattern: str) -> Any:
        topic, _, raw = next(self.reader.messages([self._topic(pattern)]))
        return _TYPES.deserialize_ros1(raw, topic.msgtype)

    def intrinsics(self, stream: str) -> Intrinsics:
        info = self.first(rf"{stream}_\d/info/camera_info")
        check_pixels(self.path, info.width * info.height, limits.CAPTURE_MEGAPIXELS)
        fx, _, cx, _, fy, cy = info.K[:6].tolist()
        # The SDK projects through all three of its "Brown Conrady" models in the same direction.
        distortion = tuple(info.D.tolist()) if info.D.any() else ()
        if distortion and "brown" not in info.distortion_model.lower():
            raise InputError(
                f"{self.path.name} has a lens ({info.distortion_model}) that cannot be corrected."
            )
        return Intrinsics(fx, fy, cx, cy, info.width, info.height, distortion)

    def pose(self, stream: str) -> Floats:
        """The matrix (4, 4) from the device's frame to the stream's."""
        transform, pose = self.first(rf"{stream}_\d/tf/\d+"), np.eye(4)
        turn, step = transform.rotation, transform.translation
        pose[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
        pose[:3, 3] = step.x, step.y, step.z
        return pose

    def _topic(self, pattern: str) -> Connection:
        for topic in self.reader.connections:
            if topic.msgcount and re.fullmatch(rf"/device_0/sensor_\d+/{pattern}", topic.topic):
                return topic
        raise InputError(
            f"{self.path.name} is not a RealSense recording of both colour and depth. "
            "Record both streams in the RealSense Viewer."
        )


@contextmanager
def _open(path: Path) -> Iterator[_Bag]:
    try:
        with Reader(path) as reader:
            yield _Bag(path, reader)
    except (CropviewerError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise InputError(
            f"{path} is missing. If it was moved, open it in its new place."
        ) from error
    except Exception as error:  # the reader and its decoders have no one family of errors
        raise InputError(
            f"{path.name} is cut off or damaged, or its recording was never stopped ({error})."
        ) from error
