"""Settles what made a survey, and whether its gaps can be believed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cropviewer.core.capture import Vector
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.frames import Frame
from cropviewer.core.lai import Sensing
from cropviewer.lai.locating import correction
from cropviewer.lai.returns import CUT_M
from cropviewer.lai.signs import Signs
from cropviewer.lai.station import Echoes, Station
from cropviewer.plots.survey import Survey

_UNMISTAKABLE_FALL = 4
_FEW_STEEP = 0.02
_ANY_MISSING, _SOME_MISSING, _MOST_MISSING = 0.005, 0.05, 0.1
_FARTHEST_M = 10  # outside the survey's bounds
_LOCATING_POINTS = 1_000_000
_LOWEST_M, _HIGHEST_M = 0.1, 30
# What the models have learned from, with a little room.
_USUAL_M, _WIDEST_ABOVE_DEG, _WIDEST_BELOW_DEG = (0.4, 3.7), 40, 47


@dataclass(frozen=True)
class Sensed:
    sensor: str
    station: Station | None = None
    flags: tuple[str, ...] = ()  # of each of its plots
    problem: str = ""  # why none of them can have an LAI


def sense(survey: Survey, said: Sensing, frame: Frame) -> Sensed:
    """`frame` is the one that the survey's points were put into."""
    signs = Signs(survey)
    if survey.traces.raster:
        return Sensed("photos")
    sensor = "tripod" if said.position else said.sensor or _sensor_of(survey, signs)
    if sensor == "photos":
        return Sensed(sensor)
    try:
        if sensor == "tripod" and not said.position:
            raise UnmeasurableError(
                "no_scanner",
                "It is a tripod's scan, and LAI needs the scanner's position. Give that"
                + ("." if said.sensor else " or, if it was flown, set its sensor to airborne."),
            )
        flags = _check_returns(survey, signs)
        if not said.position:
            is_odd = said.sensor and _is_from_tripod(survey, signs)
            return Sensed(sensor, flags=flags + (("like_tripod",) if is_odd else ()))
        station = _station(
            survey, signs, _checked(survey, _in_metres(survey, said.position, frame))
        )
        return Sensed(sensor, station, flags + _check_view(survey, station))
    except UnmeasurableError as error:
        return Sensed(sensor, flags=(error.flag,), problem=str(error))


def _sensor_of(survey: Survey, signs: Signs) -> str:
    tally, traces = survey.tally, survey.traces
    if _is_from_tripod(survey, signs):
        return "tripod"
    # Intensity proves nothing: programs for photos fill it in from the colours.
    if tally.several or tally.angled or traces.timed:
        return "airborne"
    return "photos" if traces.colored or signs.is_surface else "airborne"


def _is_from_tripod(survey: Survey, signs: Signs) -> bool:
    if survey.tally.angled and signs.steep_share < _FEW_STEEP:
        return signs.fall >= _UNMISTAKABLE_FALL
    return signs.fall > 1 or signs.has_stations


def _check_returns(survey: Survey, signs: Signs) -> tuple[str, ...]:
    if voxel_m := signs.voxel_m:
        raise UnmeasurableError(
            "thinned",
            f"Its points lie in layers {100 * voxel_m:.0f} cm apart, as after thinning to voxels, "
            "which falsifies the gaps. Export every point.",
        )
    tally = survey.tally
    if tally.missing > _SOME_MISSING and tally.lacks_lasts:
        raise UnmeasurableError(
            "no_ground_returns",
            "Many pulses lack their last return, as when the soil's points are removed. "
            "Export every return.",
        )
    # Alleys and margins dilute a loss that falls wholly on the foliage.
    if tally.missing > (_ANY_MISSING if tally.lasts_only else _MOST_MISSING):
        raise UnmeasurableError(
            "returns_missing",
            f"By their return numbers, {tally.missing:.0%} of its returns are missing or "
            "misnumbered, as when only last returns are kept. Export every return.",
        )
    return ("returns_missing",) if tally.missing > _SOME_MISSING else ()


def _in_metres(survey: Survey, position: Vector, frame: Frame) -> Vector:
    header = survey.summary.header
    [[x, y]] = header.frame.convert(np.array([position[:2]], float), frame).tolist()
    return x, y, position[2] * header.vertical_m


def _checked(survey: Survey, position: Vector) -> Vector:
    x, y, z = position
    if not survey.summary.bounds.grown(_FARTHEST_M).contains((x, y)):
        header = survey.summary.header
        raise UnmeasurableError(
            "bad_scanner",
            "The scanner's position is far from the points, which are near "
            f"{header.near[0]:.9g}, {header.near[1]:.9g}. Give it in the survey's own coordinates.",
        )
    ground = _ground_at(survey, position)
    if not _LOWEST_M <= z - ground <= _HIGHEST_M:
        raise UnmeasurableError(
            "bad_scanner",
            f"The scanner would be {abs(z - ground):.1f} m {'above' if z > ground else 'under'} "
            f"the ground, whose z is {ground / survey.summary.header.vertical_m:z.2f} there. "
            "Give the scanner's z as the survey's points have theirs.",
        )
    return position


def _ground_at(survey: Survey, position: Vector) -> float:
    return float(survey.terrain.at(np.array(position[:1]), np.array(position[1:2]))[0])


def _check_view(survey: Survey, station: Station) -> tuple[str, ...]:
    above_deg, below_deg = station.blind_deg
    if above_deg > _WIDEST_ABOVE_DEG:
        raise UnmeasurableError(
            "not_upward",
            f"The scan ends {above_deg:.0f}° from straight up, among leaves, so those above were "
            f"never seen. Scan to within {_WIDEST_ABOVE_DEG}° of straight up.",
        )
    height_m = station.position[2] - _ground_at(survey, station.position)
    is_usual = _USUAL_M[0] <= height_m <= _USUAL_M[1] and below_deg <= _WIDEST_BELOW_DEG
    return () if is_usual else ("unusual_station",)


def _station(survey: Survey, signs: Signs, position: Vector) -> Station:
    points = survey.store.sample(_LOCATING_POINTS)
    offsets = np.column_stack([points.x, points.y, points.z]) - position
    x, y, z = (position + correction(offsets, survey.tally.shares(points.echoes))).tolist()
    position = x, y, z
    try:
        return Station.of(position, _echoes(survey, position))
    except UnmeasurableError as error:
        if _is_from_tripod(survey, signs):
            raise
        raise UnmeasurableError(
            error.flag,
            "A scanner's position was given, but the points do not crowd around any one spot as "
            "a tripod's do. If the survey was flown, give no position.",
        ) from error


def _echoes(survey: Survey, position: Vector) -> Iterator[Echoes]:
    for points in survey.store.within(survey.summary.bounds):
        offsets = (np.column_stack([points.x, points.y, points.z]) - position).astype(np.float32)
        leafy = points.z - survey.terrain.at(points.x, points.y) > CUT_M
        yield offsets, survey.tally.shares(points.echoes), leafy
