"""A placed flight's report, which sets it beside every figure that was not used to make it."""

import math
from collections.abc import Iterator

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.builds import BuildReport, LeftOut
from cropviewer.core.errors import InputError
from cropviewer.photos.sfm.ground import flying_height
from cropviewer.photos.sfm.marks import length_in
from cropviewer.photos.sfm.optics import SENSOR, Start
from cropviewer.photos.sfm.solution import (
    CONTRADICTION,
    DISTANCE,
    HEIGHT,
    Givens,
    Solution,
)

_TAGS_ERROR = 0.05  # EXIF's focal length is seldom further off
_UNTIED = "it has too little overlap or detail to be tied to the others"


def report_of(givens: Givens, solution: Solution) -> BuildReport:
    roll, joined, block = givens.roll, givens.joined, solution.block
    height_m = flying_height(block)
    unplaced = (name for name in roll.tags if name not in block.photos)
    return BuildReport(
        placed=tuple(name for name in roll.tags if name in block.photos),
        left_out=(
            *roll.left_out,
            *(LeftOut(name, joined.left_out.get(name, _UNTIED)) for name in unplaced),
        ),
        crs=solution.frame.crs,
        date=roll.date,
        tie_points=len(block.points),
        reprojection_px=round(float(block.errors_px().mean()), 3),
        matched_px=block.lens.width,
        gps_horizontal_m=_rms(solution.gps_gaps[:, :2]),
        gps_vertical_m=_rms(solution.gps_gaps[:, 2:]),
        bad_fixes=tuple(sorted(joined.bad_fixes)),
        focal_px=round(block.lens.fx * roll.size[0] / block.lens.width, 1),
        focal_from=solution.focal_from,
        scale_from=solution.scale_from,
        heights_from=solution.heights_from,
        flying_height_m=round(height_m, 2),
        control=solution.anchors.residuals(block) if solution.anchors else (),
        parts=joined.parts,
        notes=(
            *solution.notes,
            *_of_flying_height(givens, solution, height_m),
            *_of_focal_length(givens.start, solution),
            *_of_position(givens, solution),
        ),
    )


def _of_flying_height(givens: Givens, solution: Solution, height_m: float) -> Iterator[str]:
    given, recorded = givens.options.flying_height_m, givens.roll.recorded_height_m
    if given and abs(height_m / given - 1) > 0.05:
        yield (
            f"You gave a flying height of {given:g} m, but by {solution.heights_from} it is "
            f"{height_m:.1f} m, and that was kept."
        )
    elif recorded and not given and abs(height_m / recorded - 1) > 0.1:
        both = (
            f"The flying height comes out at {height_m:.1f} m, and the drone recorded "
            f"{recorded:.1f} m above take-off."
        )
        apart = abs(math.log(height_m / recorded)) > math.log(CONTRADICTION)
        if apart and solution.focal_from == SENSOR and not givens.roll.usual.optics.equivalent_mm:
            raise InputError(
                f"{both} Resizing may have spoiled the photos' tags. Give a camera calibration "
                "or the flying height."
            )
        yield f"{both} If it took off level with the field, give that flying height."


def _of_focal_length(start: Start, solution: Solution) -> Iterator[str]:
    if solution.focal_from == start.source:
        yield from start.notes
    change = solution.block.lens.fx / start.lens.fx - 1
    if start.source and solution.focal_from == HEIGHT and abs(change) > _TAGS_ERROR:
        yield (
            f"Your flying height makes the focal length, and so every height, {change:+.0%} "
            "from what the photos' tags give. Check that it is above the soil, not take-off."
        )


def _of_position(givens: Givens, solution: Solution) -> Iterator[str]:
    distance, control = givens.options.distance, givens.options.control
    if distance and solution.scale_from != DISTANCE:
        yield (
            f"The known distance of {distance.metres:g} m measures "
            f"{length_in(solution.block, distance, givens.roll):.2f} m by {solution.scale_from}."
        )
    if givens.joined.parts > 1:
        yield (
            f"The flight fell into {givens.joined.parts} parts that share no points. Each is "
            "placed by its own GPS, so there may be a step where they meet."
        )
    if not solution.frame.crs:
        yield "The survey is in a frame of its own: it has no place on the map."
    if control and solution.anchors:
        for point in control.points:
            if point.name not in solution.anchors.names:
                yield f"Control point {point.name} is not marked in two placed photos."


def _rms(gaps: Floats) -> float | None:
    return round(float(np.sqrt((gaps**2).sum(axis=1).mean())), 3) if len(gaps) else None
