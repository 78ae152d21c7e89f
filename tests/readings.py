"""Made-up measured ears and caliper readings."""

import math

import numpy as np

from cropviewer.core.ears import EarMeasurement, EarResult, EarView
from cropviewer.ears.correction import Pair
from tests.foreign import CAMERA


def view(capture, length_m=0.2, number=1, tie=None, husk="", camera=CAMERA, margin=1.03):
    """A cylinder 50 mm wide."""
    ranges = [(size / margin, size * margin) for size in (length_m, 0.05)]
    volume = math.pi * 0.025**2 * length_m
    pose = (0.1, 0, 0.7), ((1, 0, 0), (0, 1, 0), (0, 0, 1)), (length_m, 0.05, 0.05), 0, 0, None
    ear = EarMeasurement(length_m, 0.05, volume, *ranges, *pose, 0, ())
    return EarView(capture, number, tie, husk, EarResult(ear, (), "model", camera=camera))


def read_as(factors):
    """Ears measured rightly to ±3%, whose readings are these multiples of their sizes."""
    sizes = enumerate(zip(np.linspace(0.15, 0.25, len(factors)).tolist(), factors, strict=True))
    return tuple(Pair(n, size, size / 1.03, size * 1.03, size * by) for n, (size, by) in sizes)
