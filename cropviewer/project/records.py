"""What a project keeps beside the values in `core`. Each record is stored as JSON."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.capture import CaptureFiles
from cropviewer.core.marking import Marking
from cropviewer.core.plots import GROUND_CUT_M
from cropviewer.project.sources import Source


@dataclass(frozen=True)
class CaptureRecord:
    name: str
    root: str  # the folder that was opened, as a source's path
    stem: str  # from the root to the capture's files, less their endings
    color: Source | None
    depth: Source | None
    camera: Source | None

    @property
    def subfolder(self) -> str:
        return self.stem.rpartition("/")[0]

    @property
    def photo_digest(self) -> str:
        return self.color.digest if self.color else ""

    @property
    def digest(self) -> str:
        return ":".join(s.digest[:16] if s else "" for s in (self.color, self.depth, self.camera))

    def files(self, project: Path) -> CaptureFiles:
        sources = self.color, self.depth, self.camera
        return CaptureFiles(self.name, *(s.locate(project) if s else None for s in sources))


@dataclass(frozen=True)
class Ear:
    capture: str
    number: int
    marking: Marking
    photo_digest: str  # of the photo that it was marked on


@dataclass(frozen=True)
class SurveyRecord:
    name: str
    source: Source
    date: datetime.date | None = None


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
    plot_width_m: float = 1.5
    ground_cut_m: float = GROUND_CUT_M
    bare_soil: str = ""  # the survey that serves as ground
    last_capture: str = ""
