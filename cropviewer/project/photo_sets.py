"""What a project keeps of the flights that it builds surveys from."""

import datetime
from dataclasses import dataclass

from cropviewer.core.builds import BuildOptions
from cropviewer.core.control import Control, Mark

End = tuple[Mark, ...] | str  # as a `KnownDistance` has it


@dataclass(frozen=True)
class BuildOrder:
    name: str  # of the survey
    date: datetime.date | None
    options: BuildOptions
    calibration_file: str = ""  # only its name, to show
    # With the land under them, from the survey that it replaces. None if the user was not asked.
    moves_plots: bool | None = None


@dataclass(frozen=True)
class PhotoSet:
    """A flight is known by its content, since a memory card shows every flight at one path."""

    photos: str  # their folder, as a source's path
    digests: dict[str, str]  # by photo
    orders: tuple[BuildOrder, ...] = ()  # each build that was begun
    unfinished: bool = False  # the last of those


@dataclass(frozen=True)
class PhotoMarks:
    """What was typed and clicked. A build uses it only if its order says so."""

    control: Control = Control(())
    ends: tuple[End, End] = (), ()  # of a known distance
