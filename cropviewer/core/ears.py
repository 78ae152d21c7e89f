"""What a person marks in a capture, and what is measured from it."""

from dataclasses import dataclass

from cropviewer.core.arrays import Floats
from cropviewer.core.capture import Vector

Pixel = tuple[float, float]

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


@dataclass(frozen=True)
class EarResult:
    measurement: EarMeasurement | None
    flags: tuple[str, ...]
    model: str
    problem: str = ""  # why there is no measurement


@dataclass(frozen=True)
class EarScene:
    """A result with the points behind it, in the camera's frame."""

    result: EarResult
    fragment: Floats | None = None  # (n, 3)
    rings: Floats | None = None  # (rings, sectors, 3)
