"""Which way is down, from a ZED's motion sensor."""

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.capture import Vector

_AGREE_DEG = 15


def gravity_from(attitude: Floats, acceleration: Floats, imu_to_camera: Floats) -> Vector | None:
    """Down in the camera's frame, or None if the sensor's readings leave it in doubt.

    `attitude` (3, 3) turns the sensor's frame into a level one whose y is down. The SDK fuses it
    with the gyroscope, so it holds while the camera sways; the accelerometer only checks it.
    """
    if np.array_equal(attitude, np.eye(3)):  # never filled in: no real camera is exactly level
        return None
    down = attitude[1]
    # An accelerometer at rest feels the push that holds it up. An old SVO has no reading.
    felt_down = -acceleration
    if felt_down @ down < np.linalg.norm(felt_down) * np.cos(np.radians(_AGREE_DEG)):
        return None
    x, y, z = seen = imu_to_camera @ down
    return (float(x), float(y), float(z)) if abs(np.linalg.norm(seen) - 1) < 0.01 else None
