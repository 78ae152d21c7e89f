"""From blocks of no size or direction to one in metres, whose heights can be trusted."""

from dataclasses import dataclass

from cropviewer.core.arrays import Floats
from cropviewer.core.builds import BuildOptions, BuildReport
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, silent
from cropviewer.core.shots import Flight, Shot
from cropviewer.photos.sfm.block import Block
from cropviewer.photos.sfm.gps import read_fixes
from cropviewer.photos.sfm.joining import join
from cropviewer.photos.sfm.optics import LAYING_DOWN, Start, stood_up
from cropviewer.photos.sfm.reporting import report_of
from cropviewer.photos.sfm.roll import Roll, in_brief
from cropviewer.photos.sfm.solution import Givens, Solution
from cropviewer.photos.sfm.solving import solve


@dataclass(frozen=True, eq=False)
class Placement:
    flight: Flight
    ties: Floats  # (n, 3), in the flight's coordinates
    report: BuildReport


def place(
    parts: list[Block], roll: Roll, start: Start, options: BuildOptions, progress: Progress = silent
) -> Placement:
    """`parts` come largest first, and `start` is at their size."""
    fixes = read_fixes(roll.tags)
    if not (joined := join(parts, roll, fixes)):
        raise InputError(
            f"The {len(roll.tags)} photos overlap too little to be tied together, or show too "
            f"little detail.{in_brief(roll.left_out)} Fly with 75% overlap along the lines and 65% "
            "between them."
        )
    givens = Givens(joined, roll, fixes, start, options)
    solution = solve(givens, progress)
    report = report_of(givens, solution)
    shots = tuple(_shot(photo, roll, solution) for photo in report.placed)
    return Placement(Flight(shots, solution.frame), solution.block.points + solution.origin, report)


def _shot(photo: str, roll: Roll, solution: Solution) -> Shot:
    block, (width, height) = solution.block, roll.tags[photo].size
    index = block.photos.index(photo)
    lens, rotation = block.lens, block.rotations[index]
    if height > width:
        lens, rotation = stood_up(lens), LAYING_DOWN.T @ rotation
    center = block.centers[index] + solution.origin
    return Shot.of(photo, lens.resized(width, height), center, rotation)
