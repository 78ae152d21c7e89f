"""The spots that a user marks in photos: control points, or the ends of a known distance."""

import math
from pathlib import Path

from cropviewer.core.control import Control, ControlPoint, Mark
from cropviewer.formats.control_points import write_control
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column
from cropviewer.project import mark_edits
from cropviewer.project.photo_sets import End
from cropviewer.workflows.photo_marking import Guide, Lead, write_ends
from cropviewer.workflows.rows import Row

_PHOTOS = Column("photos", "Photos", number="d", meaning="That it is marked in. It needs two.")
_OFF = "How far the last build put it from its coordinates, "


class Spots:
    title: str
    file_name: str
    columns: tuple[Column, ...]

    def __init__(self, session: Session, key: str, guide: Guide) -> None:
        self.session, self.key, self.guide = session, key, guide

    @property
    def marks(self) -> dict[str, tuple[Mark, ...]]:
        """By each spot's name."""
        raise NotImplementedError

    def put(self, name: str, marks: tuple[Mark, ...]) -> None:
        raise NotImplementedError

    def leads(self, name: str) -> list[Lead]:
        raise NotImplementedError

    def write(self, path: Path) -> None:
        """As the command line takes them."""
        raise NotImplementedError

    def row(self, name: str) -> Row:
        return {"spot": name, "photos": len(self.marks[name])}


class ControlSpots(Spots):
    title, file_name = "Mark control points", "control.csv"
    columns = (
        Column("spot", "Point"),
        _PHOTOS,
        Column("aside_m", "Aside (m)", number=".3f", meaning=f"{_OFF}along the ground."),
        Column("up_m", "Up (m)", number="+z.3f", meaning=f"{_OFF}in height."),
    )

    @property
    def control(self) -> Control:
        return mark_edits.marks_of(self.session.project, self.key).control

    @property
    def points(self) -> dict[str, ControlPoint]:
        return {point.name: point for point in self.control.points}

    @property
    def marks(self) -> dict[str, tuple[Mark, ...]]:
        return {point.name: point.marks for point in self.control.points}

    def put(self, name: str, marks: tuple[Mark, ...]) -> None:
        self.session.do(mark_edits.mark_point(self.session.project, self.key, name, marks))

    def leads(self, name: str) -> list[Lead]:
        return self.guide.leads_to_point(self.points[name], self.control)

    def write(self, path: Path) -> None:
        write_control(path, self.control)

    def row(self, name: str) -> Row:
        if not (off := self.guide.residual(self.points[name], self.control.frame)):
            return super().row(name)
        return super().row(name) | {
            "aside_m": math.hypot(off.east_m, off.north_m),
            "up_m": off.up_m,
        }


class DistanceSpots(Spots):
    title, file_name = "Mark the ends of the known distance", "ends.csv"
    columns = Column("spot", "Spot"), _PHOTOS, Column("camera", "Or the camera of", 120)
    _NAMES = "Start", "End"

    @property
    def marks(self) -> dict[str, tuple[Mark, ...]]:
        return {name: () if isinstance(end, str) else end for name, end in self._ends.items()}

    def put(self, name: str, marks: End) -> None:
        which = self._NAMES.index(name)
        self.session.do(mark_edits.mark_end(self.session.project, self.key, which, marks))

    def leads(self, name: str) -> list[Lead]:
        return self.guide.leads_to_marks(self.marks[name])

    def write(self, path: Path) -> None:
        write_ends(path, self.marks)

    def row(self, name: str) -> Row:
        end = self._ends[name]
        return {"spot": name, "camera": end} if isinstance(end, str) else super().row(name)

    @property
    def _ends(self) -> dict[str, End]:
        ends = mark_edits.marks_of(self.session.project, self.key).ends
        return dict(zip(self._NAMES, ends, strict=True))
