"""A stand-in for Stereolabs' pyzed.sl, as its source documents versions 4 and 5.

It is as unforgiving as they are, or more: wrong calls raise, and each default that would spoil a
measurement does. tests/zed.py sets the scene, in the JSON file that FAKE_ZED names.
"""

import enum
import json
import os
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np


def _state():
    return json.loads(Path(os.environ["FAKE_ZED"]).read_text())


_VERSION = _state()["version"]
_NEW = _VERSION >= "5"
if _state().get("unloadable"):
    raise ValueError("numpy.dtype size changed, may indicate binary incompatibility")

_WARNINGS = ["POTENTIAL_CALIBRATION_ISSUE"] * _NEW
_WARNINGS += ["CONFIGURATION_FALLBACK", "CORRUPTED_FRAME", "CAMERA_REBOOTING"]
_FAILURES = """FAILURE NO_GPU_COMPATIBLE NOT_ENOUGH_GPU_MEMORY CAMERA_NOT_DETECTED
    SENSORS_NOT_AVAILABLE LOW_USB_BANDWIDTH CALIBRATION_FILE_NOT_AVAILABLE INVALID_SVO_FILE
    END_OF_SVOFILE_REACHED SVO_UNSUPPORTED_COMPRESSION CUDA_ERROR NVIDIA_DRIVER_OUT_OF_DATE
    INVALID_FUNCTION_CALL NO_GPU_DETECTED"""


class _Ordered(enum.Enum):
    def __gt__(self, other):
        return self.value > other.value


ERROR_CODE = (_Ordered if _NEW else enum.Enum)(
    "ERROR_CODE", [*_WARNINGS, "SUCCESS", *_FAILURES.split()], start=-len(_WARNINGS)
)
DEPTH_MODE = enum.Enum("DEPTH_MODE", "PERFORMANCE QUALITY ULTRA NEURAL" + " NEURAL_LIGHT" * _NEW)
UNIT = enum.Enum("UNIT", "MILLIMETER METER")
COORDINATE_SYSTEM = enum.Enum("COORDINATE_SYSTEM", "IMAGE")
RESOLUTION = enum.Enum("RESOLUTION", "HD1080 HD720 AUTO")
FLIP_MODE = enum.Enum("FLIP_MODE", "OFF ON AUTO")
VIEW = enum.Enum("VIEW", "LEFT")
MEASURE = enum.Enum("MEASURE", "DEPTH")
MEM = enum.Enum("MEM", "CPU")
TIME_REFERENCE = enum.Enum("TIME_REFERENCE", "IMAGE CURRENT")


class _Parameters:
    """Like a Cython class, it takes no new attribute and no value of another type."""

    def __init__(self, **values):
        for name, value in values.items():
            setattr(self, name, value)

    def __setattr__(self, name, value):
        if type(value) is not type(getattr(self, name)):
            raise TypeError(f"{name} is not of the right type.")
        super().__setattr__(name, value)


class InitParameters(_Parameters):
    camera_resolution, camera_fps = RESOLUTION.AUTO, 0
    depth_mode = DEPTH_MODE.NEURAL if _NEW else DEPTH_MODE.PERFORMANCE
    depth_stabilization = 30 if _NEW else 1
    depth_minimum_distance = -1.0
    coordinate_units, coordinate_system = UNIT.MILLIMETER, COORDINATE_SYSTEM.IMAGE
    camera_image_flip = FLIP_MODE.AUTO
    async_grab_camera_recovery = False
    _svo = ""
    if _VERSION >= "4.1":
        enable_image_validity_check = False

    def set_from_svo_file(self, svo_input_filename):
        self._svo = svo_input_filename


class RuntimeParameters(_Parameters):
    enable_fill_mode = False


class Mat:
    _memory = None

    def get_data(self, memory_type=MEM.CPU, deep_copy=False):
        return self._memory.copy() if deep_copy else self._memory

    def _fill(self, values):
        if self._memory is None:
            self._memory = np.empty_like(values)
        self._memory[:] = values


def _transform(rotation):
    matrix = np.eye(4)
    matrix[:3, :3] = rotation
    return SimpleNamespace(m=matrix)


class SensorsData:
    _available, _attitude, _acceleration = False, np.eye(3), np.zeros(3)

    def get_imu_data(self):
        return SimpleNamespace(
            is_available=self._available,
            get_pose=lambda: _transform(self._attitude),
            get_linear_acceleration=self._acceleration.tolist,
        )


class Camera:
    _scene, _frame, _next = None, None, 0

    @staticmethod
    def get_sdk_version():
        return _VERSION

    @staticmethod
    def get_device_list():
        return [SimpleNamespace(serial_number=1)]

    def open(self, py_init):
        self._settings, state = py_init, _state()
        code = ERROR_CODE[state.get("open", "SUCCESS")]
        if code.value <= 0:
            try:
                with np.load(py_init._svo or state["scene"]) as scene:
                    self._scene = dict(scene)
            except ValueError:
                return ERROR_CODE.INVALID_SVO_FILE
        return code

    def close(self):
        self._scene = None

    def get_svo_number_of_frames(self):
        return int(self._scene["frames"]) if self._settings._svo else -1

    def set_svo_position(self, frame_number):
        self._next = frame_number
        return ERROR_CODE.SUCCESS if _NEW else None

    def grab(self, py_runtime):
        self._frame, self._runtime, state = None, py_runtime, _state()
        number, self._next = self._next, self._next + 1
        if self._settings._svo and number >= self.get_svo_number_of_frames():
            return ERROR_CODE.END_OF_SVOFILE_REACHED
        code = state.get("frames", {}).get(str(number), state.get("grab", "SUCCESS"))
        if code == "crash":
            os.kill(os.getpid(), signal.SIGTERM)
        while code == "hang" or (
            code == "CAMERA_REBOOTING" and not self._settings.async_grab_camera_recovery
        ):
            time.sleep(1)
        if code == "CORRUPTED_FRAME" and not self._settings.enable_image_validity_check:
            code = "SUCCESS"
        if ERROR_CODE[code].value <= 0 and code != "CAMERA_REBOOTING":
            self._frame = number
        return ERROR_CODE[code]

    def retrieve_image(self, py_mat, view=VIEW.LEFT, **memory):
        rgb = self._scene["color"]
        bgra = np.dstack([rgb[..., ::-1], np.full(rgb.shape[:2], 255, np.uint8)])
        bgra[0, 0, 2] = (self._frame or 0) % 256  # the first pixel's red tells the frames apart
        return self._retrieve(py_mat, bgra, memory)

    def retrieve_measure(self, py_mat, measure=MEASURE.DEPTH, **memory):
        depth = self._scene["depth_m"].astype(np.float32)
        if self._runtime.enable_fill_mode:
            depth[~np.isfinite(depth)] = 1
        if self._settings.depth_stabilization or self._settings.depth_mode.name == "PERFORMANCE":
            depth = (depth + np.roll(depth, 2, axis=1)) / 2
        per_metre = 1 if self._settings.coordinate_units is UNIT.METER else 1000
        return self._retrieve(py_mat, depth * per_metre, memory)

    def _retrieve(self, mat, values, memory):
        if memory.keys() - {"mem_type" if _NEW else "type"}:
            raise TypeError("got an unexpected keyword argument")
        if self._frame is None:
            return ERROR_CODE.INVALID_FUNCTION_CALL
        mat._fill(values)
        return ERROR_CODE.SUCCESS

    def get_camera_information(self):
        def calibration(scale):
            fx, fy, cx, cy = (scale * self._scene["lens"]).tolist()
            return SimpleNamespace(left_cam=SimpleNamespace(fx=fx, fy=fy, cx=cx, cy=cy))

        height, width = self._scene["depth_m"].shape
        return SimpleNamespace(
            camera_configuration=SimpleNamespace(
                resolution=SimpleNamespace(width=width, height=height),
                calibration_parameters=calibration(_state().get("recalibrated", 1)),
                calibration_parameters_raw=calibration(1.046),
            ),
            sensors_configuration=SimpleNamespace(
                camera_imu_transform=_transform(self._scene["imu_to_camera"])
            ),
        )

    def get_sensors_data(self, py_sensor_data, time_reference=TIME_REFERENCE.CURRENT):
        state = _state()
        if self._settings._svo and time_reference is not TIME_REFERENCE.IMAGE:
            return ERROR_CODE.INVALID_FUNCTION_CALL
        if (imu := state.get("imu", "whole")) == "none":
            return ERROR_CODE.SENSORS_NOT_AVAILABLE
        to_world = self._scene["camera_to_world"] @ self._scene["imu_to_camera"]
        py_sensor_data._available = True
        if imu != "empty":
            py_sensor_data._attitude = to_world
        if imu == "whole":  # an SVO of the first kind keeps only the attitude
            felt = np.array(state.get("shaken", (0, 0, 0))) - (0, 9.81, 0)
            py_sensor_data._acceleration = to_world.T @ felt
        return ERROR_CODE.SUCCESS
