"""A ZED camera or one of its recordings, through SDK 4 or 5."""

from pathlib import Path
from typing import Any

import numpy as np

from cropviewer.core.capture import Capture, DepthFrame, Intrinsics, Vector
from cropviewer.core.errors import InputError
from cropviewer.formats.zed.gravity import gravity_from
from cropviewer.formats.zed.sdk import ZedError, checked, load_sdk


class Zed:
    """It runs the SDK's native code, which can crash: keep it out of the window's process."""

    def __init__(self, recording: Path | None = None) -> None:
        if recording and not recording.is_file():
            raise InputError(f"{recording} is missing.")
        self.recording = recording
        self._sl = sl = load_sdk()
        self._camera, self._photo, self._depth = sl.Camera(), sl.Mat(), sl.Mat()
        self._runtime = sl.RuntimeParameters()
        self._runtime.enable_fill_mode = False  # it invents depth
        self._next = 0
        try:
            self._opening_warning = checked(self._camera.open(_settings(sl, recording)))
            self.frames: int = self._camera.get_svo_number_of_frames() if recording else 0
            if recording and self.frames < 1:
                raise ZedError(f"{recording.name} has no frames. Record it again.")
        except ZedError:
            self.close()
            raise
        self.warning = self._opening_warning  # of the last frame

    def close(self) -> None:
        self._camera.close()

    def grab(self, name: str = "", frame: int = 0) -> Capture:
        """That frame of the recording, or what the camera sees now."""
        sl, camera = self._sl, self._camera
        if self.recording and frame != self._next:  # a seek decodes from the last key frame
            camera.set_svo_position(frame)
        self._next = -1
        self.warning = checked(camera.grab(self._runtime)) or self._opening_warning
        self._next = frame + 1
        checked(camera.retrieve_image(self._photo, sl.VIEW.LEFT))
        checked(camera.retrieve_measure(self._depth, sl.MEASURE.DEPTH))
        # Both are copied here, for the SDK writes the next frame into the same memory.
        color = np.ascontiguousarray(self._photo.get_data()[..., 2::-1])
        depth_m = self._depth.get_data()
        depth_m = np.where(np.isfinite(depth_m) & (depth_m > 0), depth_m, np.float32(np.nan))
        # Self-calibration moves the lens's figures whenever the camera starts or recovers.
        about = camera.get_camera_information()
        size = about.camera_configuration.resolution
        if not color.shape[:2] == depth_m.shape == (size.height, size.width):
            raise ZedError("The ZED SDK gave a frame of another size than its calibration's.")
        lens = about.camera_configuration.calibration_parameters.left_cam
        intrinsics = Intrinsics(lens.fx, lens.fy, lens.cx, lens.cy, size.width, size.height)
        return Capture(name, color, DepthFrame(depth_m, intrinsics, self._gravity(about)))

    def _gravity(self, about: Any) -> Vector | None:
        sensors = self._sl.SensorsData()
        code = self._camera.get_sensors_data(sensors, self._sl.TIME_REFERENCE.IMAGE)
        imu = sensors.get_imu_data()
        if code.name != "SUCCESS" or not imu.is_available:
            return None
        return gravity_from(
            np.array(imu.get_pose().m)[:3, :3],
            np.array(imu.get_linear_acceleration()),
            np.array(about.sensors_configuration.camera_imu_transform.m)[:3, :3],
        )


def _settings(sl: Any, recording: Path | None) -> Any:
    # Without this check a damaged frame passes as a good one. The first 4.x releases lack it.
    check = "enable_image_validity_check"
    settings = sl.InitParameters(**({check: True} if hasattr(sl.InitParameters, check) else {}))
    settings.coordinate_units = sl.UNIT.METER
    settings.coordinate_system = sl.COORDINATE_SYSTEM.IMAGE
    # SDK 5 is built around NEURAL. In 4 that needs a download, which a field may not allow.
    modes = sl.DEPTH_MODE
    settings.depth_mode = modes.NEURAL if hasattr(modes, "NEURAL_LIGHT") else modes.ULTRA
    settings.depth_minimum_distance = 0.3
    settings.depth_stabilization = 0  # it blends in earlier frames, when the ear was elsewhere
    settings.camera_image_flip = sl.FLIP_MODE.OFF  # the photo stays in the sensor's frame
    if recording:
        settings.set_from_svo_file(str(recording))
    else:
        settings.camera_resolution, settings.camera_fps = sl.RESOLUTION.HD1080, 15
        settings.async_grab_camera_recovery = True  # or an unplugged camera blocks for ever
    return settings
