"""What goes into building a survey from photos, and what is told of it. All of it is plain data."""

import datetime
from dataclasses import dataclass
from typing import Literal

from cropviewer.core.control import Control, KnownDistance
from cropviewer.core.errors import InputError
from cropviewer.core.shots import Lens

Quality = Literal["quick", "full"]
Need = Literal["focal_length", "scale"]

CLOUD, ORTHO, SURFACE, CAMERAS = "cloud.laz", "ortho.tif", "surface.tif", "cameras.csv"
REPORT, REPORT_TEXT = "report.json", "report.txt"
OUTPUTS = CLOUD, ORTHO, SURFACE, CAMERAS, REPORT, REPORT_TEXT


@dataclass(frozen=True)
class BuildOptions:
    quality: Quality = "full"
    calibration: Lens | None = None
    flying_height_m: float | None = None  # the cameras' usual height above the soil
    control: Control | None = None
    distance: KnownDistance | None = None

    def __post_init__(self) -> None:
        if self.quality not in ("quick", "full"):
            raise InputError(f"'{self.quality}' is not a quality. Choose quick or full.")
        if self.flying_height_m is not None and not 0.5 <= self.flying_height_m <= 1000:
            raise InputError("The flying height must be from 0.5 to 1,000 m. Give it in metres.")
        if self.distance and not 0.05 <= self.distance.metres <= 10_000:
            raise InputError("The known distance must be from 0.05 to 10,000 m. Give it in metres.")


@dataclass(frozen=True)
class LeftOut:
    photo: str
    why: str  # a phrase, as in "it is a copy of a/1.jpg"


@dataclass(frozen=True)
class BuildPlan:
    """What the photos' tags say, and what a build will take. No photo has been decoded."""

    photos: tuple[str, ...]  # those that will be used
    left_out: tuple[LeftOut, ...]
    camera: str
    size: tuple[int, int]
    with_gps: int  # photos
    with_rtk: int
    focal_px: float | None  # at `size`
    focal_from: str
    recorded_height_m: float | None  # above take-off, as the drone noted it
    date: datetime.date | None  # a proposal: a camera's clock may be wrong
    seconds: float  # roughly, on this computer, from nothing
    disk_bytes: int
    free_bytes: int
    needs: tuple[Need, ...] = ()  # what the options must still give
    refusal: str = ""  # why the build cannot start, and what to do
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ControlResidual:
    """Where the photos put a control point, less where it was said to be."""

    name: str
    marks: int
    east_m: float
    north_m: float
    up_m: float


@dataclass(frozen=True)
class BuildReport:
    placed: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    crs: str  # empty for a local frame
    date: datetime.date | None  # a proposal
    tie_points: int
    reprojection_px: float  # the mean, in pixels of the photos as they were matched
    matched_px: int  # their longer side, then
    gps_horizontal_m: float | None  # RMS, less any offset that control points show
    gps_vertical_m: float | None
    bad_fixes: tuple[str, ...]  # placed photos whose GPS was ignored
    focal_px: float  # at the photos' full size
    focal_from: str
    scale_from: str  # what fixed distances along the ground
    heights_from: str  # what fixed the scale of heights
    flying_height_m: float
    control: tuple[ControlResidual, ...] = ()
    parts: int = 1
    cloud_points: int = 0
    notes: tuple[str, ...] = ()  # warnings, each a sentence or two
