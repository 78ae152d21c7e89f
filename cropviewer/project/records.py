"""What a project keeps beside the values in `core`. Each record is stored as JSON."""

import datetime
import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cropviewer.core.capture import CaptureFiles
from cropviewer.core.clouds import CloudFiles
from cropviewer.core.frames import Frame, Site, Units
from cropviewer.core.lai import Sensing
from cropviewer.core.marking import Marking
from cropviewer.core.photo_rule import Rule
from cropviewer.core.plots import GROUND_CUT_M, VOXEL_M
from cropviewer.core.shots import Flight
from cropviewer.project.sources import Originals, Source


@dataclass(frozen=True)
class CaptureRecord:
    name: str
    root: str  # the folder that was opened, as a source's path
    stem: str  # from the root to the capture's files, less their endings
    color: Source | None
    depth: Source | None
    camera: Source | None
    moment: int | None = None  # in a recording
    last_seen: str = ""  # the root's whole path, for when the project moves without it

    @property
    def subfolder(self) -> str:
        return self.stem.rpartition("/")[0]

    @property
    def photo_digest(self) -> str:
        return self._when + self.color.digest if self.color else ""

    @cached_property
    def digest(self) -> str:
        sources = self.color, self.depth, self.camera
        return self._when + ":".join(source.digest[:16] if source else "" for source in sources)

    @property
    def _when(self) -> str:
        return "" if self.moment is None else f"{self.moment}-"

    def files(self, project: Path) -> CaptureFiles:
        color, depth, camera = (
            source.locate(project) if source else None
            for source in (self.color, self.depth, self.camera)
        )
        return CaptureFiles(self.name, color, depth, camera, self.stem, self.moment)

    def originals(self, project: Path) -> Originals:
        return Originals((self.color, self.depth, self.camera), project)


@dataclass(frozen=True)
class Ear:
    capture: str
    number: int
    marking: Marking
    photo_digest: str  # of the photo that it was marked on
    husk: str = ""  # a key of HUSKS


@dataclass(frozen=True)
class Ball:
    """A reference ball. It is marked as an ear is, but is none."""

    marked: Ear
    diameter_m: float
    applied: bool = False  # the user wants its camera's sizes corrected by it


@dataclass(frozen=True)
class Coordinates:
    """How a survey's numbers are understood."""

    units: Units = Units()  # as the user gave them
    site: Site = Site()  # from those and the files
    vertical_m: float = 1.0


@dataclass(frozen=True)
class SurveyRecord:
    name: str
    place: str  # the file or folder that was opened, as a source's path
    tiles: tuple[Source, ...]
    coordinates: Coordinates = Coordinates()
    orthophoto: Source | None = None
    date: datetime.date | None = None
    sensing: Sensing = Sensing()
    last_seen: str = ""  # the place's whole path, for when the project moves without it

    @property
    def site(self) -> Site:
        return self.coordinates.site

    @cached_property
    def digest(self) -> str:
        """Names its points."""
        return _digest(sorted(tile.digest for tile in self.tiles))

    def key(self, frame: Frame) -> str:
        """Names its points as they lie in a frame."""
        return _digest((self.digest, self.site.native, self.coordinates.vertical_m, frame))

    @property
    def own_key(self) -> str:
        return self.key(self.site.metric)

    def files(self, project: Path) -> CloudFiles:
        orthophoto = self.orthophoto.locate(project) if self.orthophoto else None
        return CloudFiles(
            tuple(t.locate(project) for t in self.tiles), orthophoto, self.coordinates.units
        )

    def originals(self, project: Path) -> Originals:
        return Originals((*self.tiles, self.orthophoto), project)


@dataclass(frozen=True)
class FlightRecord:
    """A survey's cameras, which lie as its points do before they are aligned."""

    flight: Flight
    photos: str  # their folder, as a source's path
    survey_key: str  # the survey's own, when the cameras were found to fit it


@dataclass(frozen=True)
class Truth:
    """The known sizes of one simulated ear or plot, for the results measured near `place`."""

    seen_in: str  # a capture or a survey
    place: tuple[float, ...]
    values: dict[str, float]


@dataclass(frozen=True)
class Settings:
    shape: str = "maize"
    model: str = ""  # a file in models/, in place of the shipped model for the shape
    sam_checkpoint: str = ""  # an original checkpoint, in place of SAM 2.1
    husk: str = ""  # of the ears that are accepted from now on
    plot_width_m: float = 1.5
    ground_cut_m: float = GROUND_CUT_M
    voxel_m: float = VOXEL_M
    bare_soil: str = ""  # the survey that serves as ground
    last_capture: str = ""
    lai_crop: str = ""  # LAI is off until the user says that this is maize
    # Files in models/, in place of the shipped models. There is no shipped one for photos.
    lai_airborne_model: str = ""
    lai_tripod_model: str = ""
    lai_photos_model: str = ""
    biomass_model: str = ""  # a file in models/; none is shipped
    photo_rule: str = "{}"  # a `Rule`'s fields, as JSON

    @property
    def rule_for_photos(self) -> Rule:
        return Rule(**json.loads(self.photo_rule))

    def lai_model(self, sensor: str) -> str:
        return str(getattr(self, f"lai_{sensor}_model"))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]
