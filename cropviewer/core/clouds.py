"""Survey files, and the points that they hold."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.frames import Frame, Site, Units


@dataclass(frozen=True)
class Echoes:
    """What a laser scanner recorded of each point. 0 is what it left unsaid."""

    number: Ints  # 1 for its pulse's first return
    returns: Ints  # of its pulse
    angle_deg: Floats  # from straight down, to either side

    def only(self, which: Mask | Ints) -> "Echoes":
        return Echoes(self.number[which], self.returns[which], self.angle_deg[which])


@dataclass(frozen=True)
class Cloud:
    x: Floats
    y: Floats
    z: Floats
    colors: Ints | None = None  # (n, 3), on a scale of 8 or of 16 bits
    echoes: Echoes | None = None

    def only(self, which: Mask | Ints) -> "Cloud":
        colors = None if self.colors is None else self.colors[which]
        echoes = self.echoes and self.echoes.only(which)
        return Cloud(self.x[which], self.y[which], self.z[which], colors, echoes)


@dataclass(frozen=True)
class Traces:
    """What a survey's file shows of how it was made, apart from its echoes."""

    raster: bool = False
    colored: bool = False
    timed: bool = False  # its points have GPS times of their own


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
