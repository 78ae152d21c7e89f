"""What a user knows of the land in a flight's photos."""

from dataclasses import dataclass

from cropviewer.core.frames import Frame
from cropviewer.core.shots import Triple


@dataclass(frozen=True)
class Mark:
    """A spot in a photo as stored, at its full size. Its top left corner is at (0, 0)."""

    photo: str
    x: float
    y: float


@dataclass(frozen=True)
class ControlPoint:
    name: str
    position: Triple  # east, north and up, in the control's frame
    marks: tuple[Mark, ...] = ()  # it is used once it is marked in two placed photos


@dataclass(frozen=True)
class Control:
    """With no CRS, the points are in the photos' UTM zone or, without GPS, in a local frame."""

    points: tuple[ControlPoint, ...]
    frame: Frame = Frame()


@dataclass(frozen=True)
class KnownDistance:
    """Each end is a spot marked in two or more photos, or a photo, for where it was taken."""

    start: tuple[Mark, ...] | str
    end: tuple[Mark, ...] | str
    metres: float
