"""Stereolabs' ZED cameras and SVO recordings. Their SDK is loaded only when one is opened."""

from cropviewer.formats.zed.camera import Zed
from cropviewer.formats.zed.sdk import HOW_TO_GET, NoFrameError, ZedError, has_sdk, load_sdk

__all__ = ["HOW_TO_GET", "NoFrameError", "Zed", "ZedError", "has_sdk", "load_sdk"]
