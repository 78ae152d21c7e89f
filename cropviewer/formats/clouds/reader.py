"""What the module of each format provides."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pyproj import CRS

from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds

CHUNK_POINTS = 2_000_000


@dataclass(frozen=True)
class Stated:
    """What a file says of itself. None is what it leaves unsaid."""

    points: int
    crs: CRS | None = None
    unreadable_crs: bool = False
    horizontal: str = ""  # a unit that it names apart from its CRS, which this outranks
    vertical: str = ""
    east_first: bool = True  # false for columns with no names
    float32: bool = False  # x and y are stored in single precision
    bounds: Bounds | None = None  # in its own units; headers lie, so nothing is measured by it
    flown_utc: datetime.datetime | None = None
    timed: bool = False  # its points have GPS times of their own


@dataclass(frozen=True)
class Request:
    size: int = CHUNK_POINTS  # of a chunk, at most
    colors: bool = True
    orthophoto: Path | None = None
    echoes: bool = False


class Reader(Protocol):
    def describe(self, path: Path) -> Stated:
        """Quick. Refuses a file that is shorter than its header says."""

    def chunks(self, path: Path, request: Request) -> Iterator[Cloud]:
        """Points as the file has them: in its units, with its NaNs, in new float64 arrays."""


class NotTilesError(InputError):
    """A folder's files are several surveys."""

    def __init__(self, cause: str, files: Sequence[Path]) -> None:
        super().__init__(f"{cause} Open the files themselves, or give each survey a folder.")
        self.files = files


def cut_off(path: Path, held: int, promised: int) -> InputError:
    return InputError(
        f"{path.name} is cut off: it holds {held:,} of its {promised:,} points. Copy it again."
    )


def miscounted(path: Path, held: str, promised: int) -> InputError:
    return InputError(
        f"{path.name} holds {held} points, but its header counts {promised:,}. Export it again."
    )


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path.name} is cut off or damaged ({cause}). Copy or export it again.")
