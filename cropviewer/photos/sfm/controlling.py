"""Control points in a block: where they are, how to move onto them, and whether they agree."""

from dataclasses import dataclass, replace

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.builds import ControlResidual
from cropviewer.core.control import Control
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.photos.sfm.adjusting import Pull
from cropviewer.photos.sfm.block import Block
from cropviewer.photos.sfm.gps import Fixes, onto
from cropviewer.photos.sfm.ground import flying_height, ground_normal
from cropviewer.photos.sfm.marks import spots_in
from cropviewer.photos.sfm.roll import Roll

SURVEYED_M = 0.02
_FARTHEST_M = 2000  # beyond the photos' fixes
_WRONG_M, _WRONG_PIXELS = 0.1, 4
_STEEPEST = np.radians(35)


@dataclass(frozen=True, eq=False)
class Surveyed:
    """Control in the survey's frame. Places are relative to `origin`."""

    frame: Frame
    origin: Floats
    places: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Anchors:
    """The control points that are marked in two placed photos."""

    names: list[str]
    places: Floats
    marks: Block

    @classmethod
    def of(cls, control: Control, surveyed: Surveyed, block: Block, roll: Roll) -> "Anchors":
        names, marks = spots_in(block, {point.name: point.marks for point in control.points}, roll)
        if not names:
            raise InputError("No control point is marked in two placed photos. Mark them in more.")
        return cls(names, np.array([surveyed.places[name] for name in names]), marks)

    def found_in(self, block: Block) -> Floats:
        return self.marks.seen_as(block).points

    def pull(self, first: int = 0) -> Pull:
        which = first + np.arange(len(self.names))
        return Pull(which, self.places, np.full_like(self.places, SURVEYED_M))

    def offset(self, block: Block) -> Floats:
        return np.median(self.places - self.found_in(block), axis=0)

    def span(self, block: Block) -> bool:
        """Whether they are far enough apart to give a scale and a heading."""
        extent = np.ptp(self.found_in(block)[:, :2], axis=0).max()
        return bool(extent > 0.2 * flying_height(block))

    def carry(self, block: Block, up_sigma: float) -> Block:
        if not self.span(block):
            return block.moved(shift=self.offset(block))
        moved = onto(block, self.found_in(block), self.pull(), up_sigma)
        if not (np.ptp(self.places, axis=0).any() and ground_normal(moved)[2] > np.cos(_STEEPEST)):
            raise InputError(
                f"The control points would tip the field over. {self._suspect(block)}"
                "Check that x is east and y is north, and that each has its own coordinates."
            )
        return moved

    def residuals(self, block: Block) -> tuple[ControlResidual, ...]:
        gaps, marks = self.found_in(block) - self.places, np.bincount(self.marks.point).tolist()
        rows = zip(self.names, marks, np.round(gaps, 4).tolist(), strict=True)
        return tuple(ControlResidual(name, count, *gap) for name, count, gap in rows)

    def check(self, block: Block, before: Block) -> None:
        """`block` was adjusted to them, and `before` was not."""
        worst = np.linalg.norm(self.found_in(block) - self.places, axis=1).max()
        if not worst < max(_WRONG_M, _WRONG_PIXELS * flying_height(block) / block.lens.fx):
            raise InputError(
                f"The control points disagree with the photos by up to {worst:.2f} m. "
                f"{self._suspect(before)}Check the coordinates and marks, or leave the point out."
            )

    def _suspect(self, block: Block) -> str:
        """Names the point without which the others fit best, if there are enough to tell."""
        if len(self.names) < 4:
            return ""
        spots = replace(block, points=self.found_in(block))

        def misfit(without: int) -> float:
            rest = np.delete(np.arange(len(self.names)), without)
            pull = Pull(rest, self.places[rest], np.ones((len(rest), 3)))
            fitted = onto(spots, spots.points[rest], pull, np.radians(5)).points
            return float(((fitted[rest] - pull.to) ** 2).sum())

        return f"The likeliest fault is in {self.names[min(range(len(self.names)), key=misfit)]}. "


def survey_control(control: Control, fixes: Fixes) -> Surveyed:
    given = np.array([point.position for point in control.points], float).reshape(-1, 3)
    if not len(given):
        raise InputError("There are no control points. Add some, or build without them.")
    frame = fixes.frame if fixes.places else control.frame.metric((given[0, 0], given[0, 1]))
    level = control.frame.convert(given[:, :2], frame)
    places = np.column_stack([level, given[:, 2] * control.frame.unit_m])
    origin = fixes.origin if fixes.places else np.round(np.median(places, axis=0))
    names = [point.name for point in control.points]
    surveyed = Surveyed(frame, origin, dict(zip(names, places - origin, strict=True)))
    flown = np.array([*fixes.places.values()])
    for name, place in surveyed.places.items() if fixes.places else ():
        if not (away := np.linalg.norm(flown[:, :2] - place[:2], axis=1).min()) < _FARTHEST_M:
            raise InputError(
                f"Control point {name} is {away / 1000:,.0f} km from the photos, which are in "
                f"{frame.name}. Give the points' coordinate system, and check that x is east."
            )
    return surveyed
