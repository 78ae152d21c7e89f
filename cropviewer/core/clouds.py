"""Survey files, and the points that they hold."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.frames import Frame, Site, Units


@dataclass(frozen=True)
class Cloud:
    x: Floats
    y: Floats
    z: Floats
    colors: Ints | None = None  # (n, 3), on a scale of 8 or of 16 bits

    def only(self, which: Mask | Ints) -> "Cloud":
        colors = None if self.colors is None else self.colors[which]
        return Cloud(self.x[which], self.y[which], self.z[which], colors)


@dataclass(frozen=True)
class CloudFiles:
    """One survey on disk."""

    tiles: tuple[Path, ...]  # usually one
    orthophoto: Path | None = None  # colours a surface model
    units: Units = Units()


@dataclass(frozen=True)
class CloudHeader:
    """What is known of a survey without reading all its points."""

    points: int  # an estimate for text; rasters, PCD and E57 count their empty cells too
    frame: Frame
    vertical_m: float  # in one unit of z
    near: tuple[float, float]  # one of its points, in `frame`
    notes: tuple[str, ...] = ()  # what was assumed or converted, as sentences for the user
    flown: datetime.date | None = None  # by the points' GPS time

    @property
    def site(self) -> Site:
        return Site.of(self.frame, self.near)
