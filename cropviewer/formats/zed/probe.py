"""Prints the SDK's version and its cameras. `doctor` runs it in a process of its own."""

import sys

from cropviewer.formats.zed import ZedError, load_sdk

if __name__ == "__main__":
    try:
        camera = load_sdk().Camera
    except ZedError as error:
        sys.exit(str(error))
    print(f"{camera.get_sdk_version()}; cameras plugged in: {len(camera.get_device_list())}")
