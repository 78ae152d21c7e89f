"""Puts the fake ZED SDK on the path, and an ear of known size and lean before its camera."""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from tests.foreign import CAMERA, ForeignEar, see

SDK = Path(__file__).with_name("fake_sdk")
FRAMES, LEAN_DEG = 40, 35
# In the world y is down. The camera faces any way, looks 15 degrees down and is rolled by 20.
_TILT = Rotation.from_euler("XZ", (-15, 20), degrees=True)
_HEADING = Rotation.from_euler("Y", 70, degrees=True)
_PITCH, _ROLL, _LEAN = np.radians((15, 20, LEAN_DEG))
DOWN = np.cos(_PITCH) * np.sin(_ROLL), np.cos(_PITCH) * np.cos(_ROLL), np.sin(_PITCH)
EAR = ForeignEar(0.2, 0.05, axis=tuple(_TILT.inv().apply((-np.sin(_LEAN), -np.cos(_LEAN), 0))))


@cache
def scene():
    frame, mask = see(EAR, np.random.default_rng(0))
    depth_m = frame.depth_m.copy()
    depth_m[0, :5] = np.nan, np.inf, -np.inf, 12.3456, 19
    return {
        "color": np.where(mask[..., None], (240, 190, 50), (40, 90, 30)).astype(np.uint8),
        "depth_m": depth_m,
        "mask": mask,
        "lens": (CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy),
        "camera_to_world": (_HEADING * _TILT).as_matrix(),
        "imu_to_camera": Rotation.from_rotvec((0.1, 0, 0.15)).as_matrix(),  # a real one's is less
        "frames": FRAMES,
    }


class FakeZed:
    def __init__(self, folder, monkeypatch, version="5.0.7"):
        self.svo, self._file = folder / "rang é.SVO2", folder / "zed.json"
        with self.svo.open("wb") as file:
            np.savez(file, **scene())
        self._state = {"version": version, "scene": str(self.svo)}
        self.set()
        monkeypatch.setenv("FAKE_ZED", str(self._file))
        monkeypatch.setenv("PYTHONPATH", str(SDK), prepend=";" if sys.platform == "win32" else ":")
        monkeypatch.syspath_prepend(SDK)
        for name in ("pyzed", "pyzed.sl"):  # absent now, and again after the test
            monkeypatch.setitem(sys.modules, name, None)
            del sys.modules[name]

    def set(self, **state):
        """Takes effect at once, in a worker too."""
        self._state |= state
        draft = self._file.with_suffix(".new")
        draft.write_text(json.dumps(self._state))
        draft.replace(self._file)
