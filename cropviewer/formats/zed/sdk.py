"""Finds Stereolabs' SDK, and puts its codes into words."""

import importlib
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any

from cropviewer.core.errors import CropviewerError

_SCRIPT_FOLDER = r"C:\Program Files (x86)\ZED SDK" if sys.platform == "win32" else "/usr/local/zed"
_BINDING = f"run get_python_api.py, from {_SCRIPT_FOLDER}, with {sys.executable}"
HOW_TO_GET = (
    "ZED cameras and SVO files need Stereolabs' ZED SDK 4 or 5, and an NVIDIA GPU. Install it from "
    f"stereolabs.com/developers, then {_BINDING}. The pyzed on PyPI is an unrelated package."
)
_REPLUG = "Plug it straight into a USB 3 port, and close other programs that use it."
_ADVICE = {
    "CAMERA_NOT_DETECTED": f"No ZED camera was found. {_REPLUG}",
    "CAMERA_DETECTION_ISSUE": f"The camera cannot be opened. {_REPLUG}",
    "CAMERA_FAILED_TO_SETUP": f"The camera cannot be opened. {_REPLUG}",
    "CANNOT_START_CAMERA_STREAM": f"The camera is busy. {_REPLUG}",
    "CAMERA_REBOOTING": "The camera is unplugged or restarting. Check its cable.",
    "LOW_USB_BANDWIDTH": "The USB connection is too slow. Use a USB 3 port, with no hub.",
    "NO_GPU_DETECTED": "No NVIDIA GPU was found. Install its driver and restart the computer.",
    "NO_GPU_COMPATIBLE": "The ZED SDK cannot use this GPU. It needs a recent one from NVIDIA.",
    "NOT_ENOUGH_GPU_MEMORY": "The GPU is short of memory. Stop training and other programs.",
    "NVIDIA_DRIVER_OUT_OF_DATE": "The NVIDIA driver is too old for the ZED SDK. Update it.",
    "CALIBRATION_FILE_NOT_AVAILABLE": (
        "The camera's calibration is not on this computer. Open it once with the internet on."
    ),
    "POTENTIAL_CALIBRATION_ISSUE": (
        "The camera may be out of calibration, and sizes wrong. Clean its lenses, and measure "
        "something of known size."
    ),
    "CONFIGURATION_FALLBACK": "The camera is using other settings than those asked for.",
    "CORRUPTED_FRAME": "The frame is damaged, or a lens is covered or in the dark.",
    "INVALID_SVO_FILE": (
        "The recording is damaged, or newer than this SDK. Copy it again, or update the SDK."
    ),
    "SVO_UNSUPPORTED_COMPRESSION": (
        "This GPU cannot decode the recording. Update its driver, or use another computer."
    ),
    "END_OF_SVOFILE_REACHED": "The recording ends before this frame.",
}
_NO_FRAME = "CORRUPTED_FRAME", "CAMERA_REBOOTING", "END_OF_SVOFILE_REACHED"


class ZedError(CropviewerError):
    """The SDK, the camera or the recording cannot be used."""


class NoFrameError(ZedError):
    """This frame cannot be used, but another may be."""


def has_sdk() -> bool:
    """Imports nothing, so the window may ask. PyPI's pyzed is one file, with no `sl`."""
    package = find_spec("pyzed")
    folders = package.submodule_search_locations if package else None
    return bool(folders and PathFinder.find_spec("pyzed.sl", folders))


def load_sdk() -> Any:
    if not has_sdk():
        raise ZedError(HOW_TO_GET)
    try:
        sl = importlib.import_module("pyzed.sl")
    except (ImportError, ValueError) as error:  # a build for NumPy 1 raises the second
        raise ZedError(
            f"The ZED SDK cannot be loaded ({error}). Install its newest version, then {_BINDING}."
        ) from error
    if int((version := sl.Camera.get_sdk_version()).split(".")[0]) < 4:
        raise ZedError(f"ZED SDK {version} is too old. Install version 4 or 5, then {_BINDING}.")
    return sl


def checked(code: Any) -> str:
    """Raises the failure that an ERROR_CODE stands for. Returns its warning, if it is one."""
    if code.name == "SUCCESS":
        return ""
    advice = _ADVICE.get(code.name, "The ZED SDK has a problem. Its ZED Diagnostic may say why.")
    words = f"{advice} ({code.name})"
    if code.name in _NO_FRAME:
        raise NoFrameError(words)
    if code.value > type(code).SUCCESS.value:  # SDK 4's codes have no order of their own
        raise ZedError(words)
    return words
