"""What a person marks in a capture, and what is measured from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from cropviewer.core.arrays import Floats
from cropviewer.core.capture import Intrinsics, Vector

Pixel = tuple[float, float]
Widen = Callable[[float], float]  # of the way from a size to an end of its interval, in logarithms

HUSKS = {"": "Husk not stated", "husked": "Husked", "in_husk": "In husk"}


@dataclass(frozen=True)
class Click:
    x: float
    y: float
    include: bool = True


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Stroke:
    path: tuple[Pixel, ...]
    radius_px: float
    include: bool  # the brush, or else the eraser


Mark = Click | Box | Stroke


@dataclass(frozen=True)
class Prompt:
    clicks: tuple[Click, ...] = ()
    box: Box | None = None

    def __bool__(self) -> bool:
        return self.box is not None or any(click.include for click in self.clicks)


@dataclass(frozen=True)
class Tie:
    """The plot and plant that a capture shows, as typed."""

    plot_id: str
    plant_id: str = ""


@dataclass(frozen=True)
class EarMeasurement:
    length_m: float
    width_m: float
    volume_m3: float
    length_range_m: tuple[float, float]  # a 90% interval
    width_range_m: tuple[float, float]
    center_m: Vector  # of the box
    rotation: tuple[Vector, Vector, Vector]  # rows; the first column is the axis
    box_m: Vector  # the box's sides along the rotation's columns
    pitch_deg: float
    orientation_deg: float
    angle_from_vertical_deg: float | None
    hidden_fraction: float
    outline: tuple[Pixel, ...]  # of the completion, in the photo

    def resized(self, along: float, across: float) -> "EarMeasurement":
        """Stretched by these factors. Its place, pose and outline stay."""
        (shortest, longest), (thinnest, widest) = self.length_range_m, self.width_range_m
        return replace(
            self,
            length_m=self.length_m * along,
            width_m=self.width_m * across,
            volume_m3=self.volume_m3 * along * across**2,
            length_range_m=(shortest * along, longest * along),
            width_range_m=(thinnest * across, widest * across),
            box_m=(self.box_m[0] * along, self.box_m[1] * across, self.box_m[2] * across),
        )

    def widened(self, length: Widen, width: Widen) -> "EarMeasurement":
        return replace(
            self,
            length_range_m=_widened(self.length_m, *self.length_range_m, length),
            width_range_m=_widened(self.width_m, *self.width_range_m, width),
        )


@dataclass(frozen=True)
class EarResult:
    measurement: EarMeasurement | None
    flags: tuple[str, ...]
    model: str
    problem: str = ""  # why there is no measurement
    camera: Intrinsics | None = None
    correction: str = ""  # what has been applied to the sizes; a stored result has none


@dataclass(frozen=True)
class EarView:
    """An ear as one capture shows it."""

    capture: str
    number: int | None  # None if the capture could not be read
    tie: Tie | None
    husk: str
    result: EarResult | None  # None until it has been measured

    @property
    def key(self) -> tuple[str, int | None]:
        return self.capture, self.number

    @property
    def ear(self) -> tuple[Tie | str, int | None]:
        """The same for views that share a plot, a plant and a number."""
        return self.tie if self.tie and self.tie.plant_id else self.capture, self.number


@dataclass(frozen=True)
class EarScene:
    """A result with the points behind it, in the camera's frame."""

    result: EarResult
    fragment: Floats | None = None  # (n, 3)
    rings: Floats | None = None  # (rings, sectors, 3)


def _widened(size: float, low: float, high: float, widen: Widen) -> tuple[float, float]:
    below, above = widen(math.log(size / low)), widen(math.log(high / size))
    return size / math.exp(below), size * math.exp(above)
